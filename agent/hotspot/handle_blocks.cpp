#include "agent/hotspot/handle_blocks.h"

#include <algorithm>
#include <span>

namespace tenure::agent::hotspot {

std::optional<HandleBlocks> HandleBlocks::find(const VmStructs& structs) {
  if (!structs.has("JNIHandles::_deleted_handle")) return std::nullopt;
  return HandleBlocks{.first = structs.address("JNIHandles::_weak_global_handles"),
                      .deleted = structs.address("JNIHandles::_deleted_handle"),
                      .handles = structs.offset("JNIHandleBlock::_handles"),
                      .used = structs.offset("JNIHandleBlock::_top"),
                      .next = structs.offset("JNIHandleBlock::_next")};
}

void HandleBlocks::set_aside_deleted() const {
  const auto is_empty = [this](const char* block) { return block == nullptr || load<int32_t>(block, used) == 0; };
  const auto is_deleted = [this](const char* block) {
    const std::span slots(reinterpret_cast<const Address*>(block + handles), load<uint32_t>(block, used));
    return std::ranges::all_of(slots, [this](const char* value) { return value == pointer_at(deleted); });
  };
  // The first block and the one being filled stay, as HotSpot points at them.
  Address spare = nullptr;
  Address kept = pointer_at(first);
  while (Address block = pointer_at(kept, next)) {
    if (is_empty(pointer_at(block, next)) || !is_deleted(block)) {
      kept = block;
      continue;
    }
    store(kept, next, pointer_at(block, next));
    store<int32_t>(block, used, 0);
    store(block, next, spare);
    spare = block;
  }
  store(kept, next, spare);
}

}  // namespace tenure::agent::hotspot
