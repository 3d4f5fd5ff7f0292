// What hooks and GC callbacks hand to the agent's thread. Names travel once, in a definition; from then on a
// 64-bit key stands for them.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "agent/hotspot/objects.h"
#include "agent/sampling/event_queue.h"
#include "model/observations.h"

namespace tenure::agent {

struct BirthEvent {
  uint64_t stack_key = 0;
  uint64_t class_key = 0;
  uint64_t size = 0;
  uint64_t allocated_bytes = 0;
  uint64_t at_ns = 0;
  uint32_t thread_key = 0;
  float weight = 0;
  model::SampleId id{};
  uint16_t cost_ns = 0;
  bool in_old = false;
  bool outside_tlab = false;
};

struct FrameDefinition {
  uint64_t key = 0;
  std::vector<hotspot::SourceFrame> frames;
};

struct StackDefinition {
  uint64_t key = 0;
  bool cut = false;
  std::vector<uint64_t> frame_keys;
  std::vector<FrameDefinition> new_frames;
};

struct ClassDefinition {
  uint64_t key = 0;
  hotspot::ClassDescription description;
};

struct ThreadDefinition {
  uint32_t key = 0;
  std::u16string name;
};

// Which keys lose their meaning at this point in the queue.
enum class Forget : uint8_t { nothing, stacks, everything };

struct PauseEvent {
  model::Measured measured;
  std::vector<model::Fate> fates;
  uint64_t requester_key = 0;
  uint64_t cost_ns = 0;
  Forget forget{};
};

using RareEvent = std::variant<StackDefinition, ClassDefinition, ThreadDefinition, PauseEvent>;

struct BoxedEvent {
  std::unique_ptr<RareEvent> event;
  size_t bytes = 0;
};

// The queue, with a bound on the memory behind its events too.
class Journal {
 public:
  bool add(const BirthEvent& birth) { return queue_.push(birth, kCellsForPauses); }

  bool add(RareEvent event, size_t bytes) {
    const bool pause = std::holds_alternative<PauseEvent>(event);
    if (!pause && boxed_bytes_.load(std::memory_order_relaxed) > kDefinitionBytes) return false;
    BoxedEvent boxed{std::make_unique<RareEvent>(std::move(event)), bytes};
    boxed_bytes_.fetch_add(bytes, std::memory_order_relaxed);
    if (queue_.push(std::move(boxed), pause ? 0 : kCellsForPauses)) return true;
    boxed_bytes_.fetch_sub(bytes, std::memory_order_relaxed);
    return false;
  }

  // Only meaningful during a pause, when nobody else adds.
  [[nodiscard]] bool has_room_for_pause() const {
    return queue_.size() + 2 < kCells && boxed_bytes_.load(std::memory_order_relaxed) < kAllBytes;
  }

  [[nodiscard]] size_t size() const { return queue_.size(); }

  // The share of the room for samples that is free.
  [[nodiscard]] double room() const {
    const double cells = static_cast<double>(queue_.size()) / (kCells - kCellsForPauses);
    return 1 - std::max(cells, static_cast<double>(boxed_bytes_.load(std::memory_order_relaxed)) / kDefinitionBytes);
  }

  template <class Reader>
  void drain(Reader& reader) {
    queue_.drain([&](Event& event) {
      if (auto* boxed = std::get_if<BoxedEvent>(&event)) {
        std::visit([&](auto& rare) { reader.read(rare); }, *boxed->event);
        boxed_bytes_.fetch_sub(boxed->bytes, std::memory_order_relaxed);
      } else {
        reader.read(std::get<BirthEvent>(event));
      }
    });
  }

 private:
  using Event = std::variant<BirthEvent, BoxedEvent>;
  static constexpr size_t kCells = 16384;
  static constexpr size_t kCellsForPauses = 512;
  static constexpr size_t kDefinitionBytes = size_t{2} << 20U;
  static constexpr size_t kAllBytes = 2 * kDefinitionBytes;

  EventQueue<Event> queue_{kCells};
  std::atomic<size_t> boxed_bytes_{0};
};

}  // namespace tenure::agent
