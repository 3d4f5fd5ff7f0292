#pragma once

#include <array>
#include <functional>

#include "agent/hotspot/heap.h"

namespace tenure::agent::hotspot {

// The heap's virtual functions. It changes their table in place, as tools like `jmap -heap` know the heap by that
// table's address.
class HeapVtable {
 public:
  // Every heap has more than this many.
  static constexpr size_t kSlots = 40;

  explicit HeapVtable(const Heap& heap);

  template <class Function>
  [[nodiscard]] Function original(size_t slot) const {
    return reinterpret_cast<Function>(originals_.at(slot));
  }
  template <class Function>
  void replace(size_t slot, Function function) const {
    write(slot, reinterpret_cast<void*>(function));
  }
  void restore(size_t slot) const { write(slot, original<void*>(slot)); }

 private:
  void write(size_t slot, void* function) const;

  void** table_;
  std::array<void*, kSlots> originals_{};
};

// A thread's TLAB descriptor.
struct TlabFields {
  TlabFields(const VmStructs& structs, const ReleaseTraits& traits);
  Offset start, top, end, desired_words, refills, retired_bytes;
  // From JDK 11 another profiler may lower `end`, and this is where the TLAB really ends. Before, it is `end`.
  Offset allocation_end;
};

// The three functions that HotSpot calls when an object does not fit its thread's TLAB.
struct SlowPath {
  static constexpr size_t kNewTlab = 0;  // `allocate_new_tlab` comes first in every release
  size_t room = 0;                       // `unsafe_max_tlab_alloc`
  size_t allocate = 0;                   // `mem_allocate`
  size_t reserve_bytes = 0;              // between a TLAB's end and the end of its memory
};

// Finds them by cause and effect, in the calling thread's first allocations while `attach` makes it a Java thread.
// Empty if the evidence was not all there, as when a GC came between.
std::optional<SlowPath> find_slow_path(const HeapVtable& vtable, const Threads& threads, const TlabFields& tlab,
                                       const ReleaseTraits& traits, const std::function<void()>& attach);

}  // namespace tenure::agent::hotspot
