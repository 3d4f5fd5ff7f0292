#include "agent/hotspot/heap_vtable.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "model/units.h"

namespace tenure::agent::hotspot {
namespace {

// Both registers that can hold a result, and all that can hold an argument.
struct AnyResult {
  uintptr_t first;
  uintptr_t second;
};
using AnyFunction = AnyResult (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

// The chain of evidence: a call is given our thread, and we plant a TLAB size in it. Slot 0 is then asked for that
// size and a small object; we decline. The very next call asks for just that object, and gets an address. Next time
// we answer the first call with little room, and slot 0 gives the thread a TLAB of just that size. A nested call
// may find the thread in a stale register, but its caller returns later and takes its place.
struct Evidence {
  static constexpr uintptr_t kPlantedWords = 2048;
  static constexpr uintptr_t kSmallObjectWords = 256;
  static constexpr uintptr_t kLittleRoomWords = 1600;

  const Threads* threads = nullptr;
  const TlabFields* tlab = nullptr;
  bool size_comes_second = false;
  std::optional<size_t> given_thread;  // the last slot that was
  uintptr_t declined_words = 0;
  SlowPath path;
  uintptr_t tlab_start = 0;
};

// Other threads may run the watchers at any later time, so these outlive them all.
std::array<std::atomic<AnyFunction>, HeapVtable::kSlots> originals{};
std::atomic<void*> watched_thread{nullptr};
Evidence evidence;  // the watched thread's alone

[[gnu::noinline]] AnyResult watch_call(size_t slot, const std::array<uintptr_t, 6>& arguments) {
  const uintptr_t declined_words = std::exchange(evidence.declined_words, 0);
  const uintptr_t tlab_words = slot == SlowPath::kNewTlab ? arguments.at(evidence.size_comes_second ? 2 : 1) : 0;
  const bool found = evidence.path.allocate != 0;
  if (!found && evidence.given_thread && tlab_words - Evidence::kPlantedWords - 1 < Evidence::kSmallObjectWords) {
    evidence.path.room = *evidence.given_thread;
    evidence.declined_words = tlab_words - Evidence::kPlantedWords;
    return {};
  }

  AnyResult result = std::apply(originals.at(slot).load(), arguments);
  Address thread = evidence.threads->current();
  if (found && tlab_words == Evidence::kLittleRoomWords) {
    evidence.tlab_start = result.first;
  } else if (declined_words != 0 && arguments[1] == declined_words && result.first != 0) {
    evidence.path.allocate = slot;
  } else if (thread != nullptr && std::bit_cast<Address>(arguments[1]) == thread &&
             result.first > Evidence::kPlantedWords * kWordBytes) {
    evidence.given_thread = slot;
    store(thread, evidence.tlab->desired_words, Evidence::kPlantedWords);
    if (found && slot == evidence.path.room) result.first = Evidence::kLittleRoomWords * kWordBytes;
  }
  return result;
}

template <size_t kSlot>
[[gnu::noinline]] AnyResult on_watched_thread(uintptr_t heap, uintptr_t first, uintptr_t second, uintptr_t third,
                                              uintptr_t fourth, uintptr_t fifth) {
  return watch_call(kSlot, {heap, first, second, third, fourth, fifth});
}

// For any other thread this is a compare and a jump, and so is harmless whatever the slot's signature.
template <size_t kSlot>
AnyResult watcher(uintptr_t heap, uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t fourth,
                  uintptr_t fifth) {
  const AnyFunction next =
      watched_thread == __builtin_thread_pointer() ? &on_watched_thread<kSlot> : std::get<kSlot>(originals).load();
  return next(heap, first, second, third, fourth, fifth);
}

template <size_t... kSlots>
void run_watched(const HeapVtable& vtable, const std::function<void()>& attach,
                 std::index_sequence<kSlots...> /*slots*/) {
  ((std::get<kSlots>(originals) = vtable.original<AnyFunction>(kSlots)), ...);
  watched_thread = __builtin_thread_pointer();
  (vtable.replace(kSlots, &watcher<kSlots>), ...);
  attach();
  (vtable.restore(kSlots), ...);
  watched_thread = nullptr;
}

Offset tlab_field(const VmStructs& structs, const std::string& name) {
  return structs.offset("Thread::_tlab") + structs.offset("ThreadLocalAllocBuffer::" + name);
}

}  // namespace

HeapVtable::HeapVtable(const Heap& heap) : table_(load<void**>(heap.address())) {
  std::copy_n(table_, originals_.size(), originals_.begin());
  // The pages stay writable: they can hold other data that is, and their first protection cannot be read back.
  constexpr uintptr_t kPage = 4 * kKiB;
  const uintptr_t first = align_down(std::bit_cast<uintptr_t>(table_), kPage);
  const size_t bytes = std::bit_cast<uintptr_t>(table_ + originals_.size()) - first;
  self_check(::mprotect(std::bit_cast<void*>(first), bytes, PROT_READ | PROT_WRITE) == 0,
             "the heap's table of functions cannot be made writable");
}

void HeapVtable::write(size_t slot, void* function) const { std::atomic_ref(table_[slot]).store(function); }

TlabFields::TlabFields(const VmStructs& structs, const ReleaseTraits& traits)
    : start(tlab_field(structs, "_start")),
      top(tlab_field(structs, "_top")),
      end(tlab_field(structs, "_end")),
      desired_words(tlab_field(structs, "_desired_size")),
      refills(tlab_field(structs, "_number_of_refills")),
      retired_bytes(structs.offset("Thread::_allocated_bytes")),
      allocation_end(traits.refill_reports_size ? end + Offset{kWordBytes} : end) {}

std::optional<SlowPath> find_slow_path(const HeapVtable& vtable, const Threads& threads, const TlabFields& tlab,
                                       const ReleaseTraits& traits, const std::function<void()>& attach) {
  evidence = {.threads = &threads, .tlab = &tlab, .size_comes_second = traits.refill_reports_size};
  run_watched(vtable, attach, std::make_index_sequence<HeapVtable::kSlots>());

  const char* thread = threads.current();
  if (thread == nullptr || evidence.tlab_start == 0 || load<uintptr_t>(thread, tlab.start) != evidence.tlab_start)
    return std::nullopt;
  const size_t reserve =
      evidence.tlab_start + Evidence::kLittleRoomWords * kWordBytes - load<uintptr_t>(thread, tlab.allocation_end);
  evidence.path.reserve_bytes = reserve;
  return reserve > 0 && reserve < Evidence::kLittleRoomWords * kWordBytes ? std::optional(evidence.path) : std::nullopt;
}

}  // namespace tenure::agent::hotspot
