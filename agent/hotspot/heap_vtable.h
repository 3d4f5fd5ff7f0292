#pragma once

#include <array>
#include <functional>

#include "agent/hotspot/heap.h"

namespace tenure::agent::hotspot {

// The three virtual functions of the heap that HotSpot calls when an object does not fit its thread's TLAB.
// The numbers hold for every collector from 8u112 to 8u472.
enum class HeapSlot : uint8_t { allocate_new_tlab = 0, mem_allocate = 18, unsafe_max_tlab_alloc = 27 };

// Changes the table in place, as tools like `jmap -heap` know the heap by its table's address.
class HeapVtable {
 public:
  explicit HeapVtable(const Heap& heap);

  template <class Function>
  [[nodiscard]] Function original(HeapSlot slot) const {
    return reinterpret_cast<Function>(originals_.at(model::index_of(slot)));
  }
  template <class Function>
  void replace(HeapSlot slot, Function function) const {
    write(slot, reinterpret_cast<void*>(function));
  }
  void restore(HeapSlot slot) const { write(slot, original<void*>(slot)); }

 private:
  void write(HeapSlot slot, void* function) const;

  void** table_;
  std::array<void*, model::index_of(HeapSlot::unsafe_max_tlab_alloc) + 1> originals_{};
};

// A thread's TLAB descriptor.
struct TlabFields {
  explicit TlabFields(const VmStructs& structs);
  Offset start, top, end, desired_words, refills, retired_bytes;
};

// Proves that the three slots are the functions that we take them for, by watching the calling thread's first
// allocations while `attach` makes it a Java thread. Returns the bytes that HotSpot keeps back at the end of a
// TLAB, or nothing if the evidence was not all there, as when a GC came between.
std::optional<size_t> confirm_slots(const HeapVtable& vtable, const Threads& threads, const TlabFields& tlab,
                                    const std::function<void()>& attach);

}  // namespace tenure::agent::hotspot
