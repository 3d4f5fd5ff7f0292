#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace tenure::agent {

// Many threads push, one pops, and nobody waits. Events come out in the order in which pushes began.
template <class Event>
class EventQueue {
 public:
  explicit EventQueue(size_t capacity) : cells_(capacity) {}

  // Fails unless `spare` cells would still be free.
  bool push(Event event, size_t spare = 0) {
    uint64_t position = pushed_.load(std::memory_order_relaxed);
    do {
      if (position + spare >= popped_.load(std::memory_order_acquire) + cells_.size()) return false;
    } while (!pushed_.compare_exchange_weak(position, position + 1, std::memory_order_relaxed));
    Cell& cell = cells_[position % cells_.size()];
    cell.event = std::move(event);
    cell.ready.store(true, std::memory_order_release);
    return true;
  }

  // Takes what is there now; what comes meanwhile waits for the next call.
  template <class Consume>
  void drain(Consume consume) {
    const uint64_t last = pushed_.load(std::memory_order_relaxed);
    for (uint64_t position = popped_.load(std::memory_order_relaxed); position < last; ++position) {
      Cell& cell = cells_[position % cells_.size()];
      if (!cell.ready.load(std::memory_order_acquire)) return;
      Event event = std::move(cell.event);
      cell.ready.store(false, std::memory_order_relaxed);
      popped_.store(position + 1, std::memory_order_release);
      consume(event);
    }
  }

  [[nodiscard]] size_t capacity() const { return cells_.size(); }
  [[nodiscard]] size_t size() const {
    const uint64_t popped = popped_.load(std::memory_order_relaxed);
    return pushed_.load(std::memory_order_relaxed) - popped;
  }

 private:
  struct Cell {
    Event event;
    std::atomic<bool> ready{false};
  };

  std::vector<Cell> cells_;
  alignas(64) std::atomic<uint64_t> pushed_{0};
  alignas(64) std::atomic<uint64_t> popped_{0};
};

}  // namespace tenure::agent
