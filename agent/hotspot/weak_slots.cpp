#include "agent/hotspot/weak_slots.h"

#include <algorithm>
#include <span>

#include "agent/jvmti/environment.h"

namespace tenure::agent::hotspot {

WeakSlots::WeakSlots(const VmStructs& structs, jvmtiEnv* jvmti, JNIEnv* jni, size_t count) : jvmti_(jvmti), jni_(jni) {
  if (structs.has("JNIHandles::_deleted_handle")) {
    blocks_ = Blocks{.first = structs.address("JNIHandles::_weak_global_handles"),
                     .deleted = structs.address("JNIHandles::_deleted_handle"),
                     .handles = structs.offset("JNIHandleBlock::_handles"),
                     .used = structs.offset("JNIHandleBlock::_top"),
                     .next = structs.offset("JNIHandleBlock::_next")};
  }
  // Clearing a new handle from here would race with a GC. Its referent is garbage, so the next GC does it.
  jobject placeholder = jni->NewIntArray(0);
  for (handles_.reserve(count); handles_.size() < count && placeholder != nullptr;) {
    jweak handle = jni->NewWeakGlobalRef(placeholder);
    if (handle == nullptr) break;
    handles_.push_back(handle);
  }
  jni->ExceptionClear();
  jni->DeleteLocalRef(placeholder);
}

WeakSlots::~WeakSlots() {
  for (jweak handle : handles_) jni_->DeleteWeakGlobalRef(handle);
  if (blocks_) at_safepoint(jvmti_, [this] { blocks_->set_aside_deleted(); });
}

// HotSpot allows empty blocks after the one that it is filling: a GC stops before them, and new handles reuse them.
void WeakSlots::Blocks::set_aside_deleted() const {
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
