#include "agent/hotspot/heap_vtable.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>

#include "model/units.h"

namespace tenure::agent::hotspot {
namespace {

// Passes on every register that can hold an argument, so it is harmless in a slot of any other meaning.
using AnyFunction = uintptr_t (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

// Other threads may run the watchers at any later time, so this outlives them all.
struct Watch {
  std::array<std::atomic<AnyFunction>, model::index_of(HeapSlot::unsafe_max_tlab_alloc) + 1> originals{};
  std::atomic<pthread_t> watched{};

  // The watched thread's alone.
  const Threads* threads = nullptr;
  const TlabFields* tlab = nullptr;
  uintptr_t available_bytes = 0;  // from the call just before
  uintptr_t declined_object_words = 0;
  bool saw_outside_allocation = false;
  uintptr_t tlab_start = 0;
  uintptr_t tlab_words = 0;
};
Watch watch;

// A first refill is declined, which sends its object to mem_allocate. The next one goes through.
bool declines_refill(uintptr_t words) {
  if (watch.saw_outside_allocation || watch.available_bytes <= words * kWordBytes) return false;
  constexpr uintptr_t kSmallObjectWords = 256;
  const uintptr_t object_words = words - load<uintptr_t>(watch.threads->current(), watch.tlab->desired_words);
  watch.declined_object_words = object_words < kSmallObjectWords ? object_words : 0;
  return watch.declined_object_words != 0;
}

template <HeapSlot kSlot>
uintptr_t watcher(uintptr_t heap, uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t fourth, uintptr_t fifth) {
  const AnyFunction original = std::get<model::index_of(kSlot)>(watch.originals).load();
  if (watch.watched.load() != ::pthread_self()) return original(heap, first, second, third, fourth, fifth);

  if (kSlot == HeapSlot::allocate_new_tlab && declines_refill(first)) return 0;
  const uintptr_t result = original(heap, first, second, third, fourth, fifth);
  if (kSlot == HeapSlot::unsafe_max_tlab_alloc) {
    Address thread = watch.threads->current();
    watch.available_bytes = std::bit_cast<Address>(first) == thread ? result : 0;
    // A request that is clipped to the room would hide the object's size. Our own thread needs little anyway.
    constexpr uintptr_t kOwnTlabWords = 2048;
    if (watch.available_bytes != 0) store(thread, watch.tlab->desired_words, kOwnTlabWords);
  } else if (kSlot == HeapSlot::mem_allocate) {
    watch.saw_outside_allocation |= result != 0 && first == watch.declined_object_words;
  } else if (watch.available_bytes >= first * kWordBytes) {
    watch.tlab_start = result;
    watch.tlab_words = first;
  }
  return result;
}

template <HeapSlot... kSlots>
void run_watched(const HeapVtable& vtable, const std::function<void()>& attach) {
  ((std::get<model::index_of(kSlots)>(watch.originals) = vtable.original<AnyFunction>(kSlots)), ...);
  watch.watched = ::pthread_self();
  (vtable.replace(kSlots, &watcher<kSlots>), ...);
  attach();
  (vtable.restore(kSlots), ...);
  watch.watched = {};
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

void HeapVtable::write(HeapSlot slot, void* function) const {
  std::atomic_ref(table_[model::index_of(slot)]).store(function);
}

TlabFields::TlabFields(const VmStructs& structs)
    : start(structs.offset("Thread::_tlab") + structs.offset("ThreadLocalAllocBuffer::_start")),
      top(structs.offset("Thread::_tlab") + structs.offset("ThreadLocalAllocBuffer::_top")),
      end(structs.offset("Thread::_tlab") + structs.offset("ThreadLocalAllocBuffer::_end")),
      desired_words(structs.offset("Thread::_tlab") + structs.offset("ThreadLocalAllocBuffer::_desired_size")),
      refills(structs.offset("Thread::_tlab") + structs.offset("ThreadLocalAllocBuffer::_number_of_refills")),
      retired_bytes(structs.offset("Thread::_allocated_bytes")) {}

std::optional<size_t> confirm_slots(const HeapVtable& vtable, const Threads& threads, const TlabFields& tlab,
                                    const std::function<void()>& attach) {
  watch.threads = &threads;
  watch.tlab = &tlab;
  watch.available_bytes = watch.declined_object_words = watch.tlab_start = 0;
  watch.saw_outside_allocation = false;
  run_watched<HeapSlot::allocate_new_tlab, HeapSlot::mem_allocate, HeapSlot::unsafe_max_tlab_alloc>(vtable, attach);

  const char* thread = threads.current();
  if (thread == nullptr || !watch.saw_outside_allocation || watch.tlab_start == 0) return std::nullopt;
  const size_t reserve = watch.tlab_start + watch.tlab_words * kWordBytes - load<uintptr_t>(thread, tlab.end);
  constexpr size_t kMostReserve = 64 * kKiB;
  if (load<uintptr_t>(thread, tlab.start) != watch.tlab_start || reserve == 0 || reserve > kMostReserve) return std::nullopt;
  return reserve;
}

}  // namespace tenure::agent::hotspot
