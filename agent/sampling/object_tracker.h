#pragma once

#include <atomic>
#include <optional>
#include <span>

#include "agent/hotspot/vm.h"
#include "agent/hotspot/weak_slots.h"
#include "model/observations.h"
#include "model/random.h"

namespace tenure::agent {

// Follows sampled objects to their deaths through weak slots. Hooks call the first group of functions, from
// any number of threads; the second group is for a pause, when no hook is running.
class ObjectTracker {
 public:
  // HotSpot visits every weak handle in every GC, so old samples beyond this are thinned.
  static constexpr size_t kMaxOld = 8192;

  ObjectTracker(const hotspot::Vm& vm, hotspot::WeakSlots& slots);

  // Empty when no slot is free. `size` may be 0 if the object is in a TLAB.
  std::optional<model::SampleId> track(hotspot::Address object, uint64_t size);
  // Null once the object is dead.
  [[nodiscard]] hotspot::Address address(model::SampleId id) const;
  // Until one of these two is called, a sample has no fate.
  void announce(model::SampleId id, float weight, bool in_old);
  void abandon(model::SampleId id);
  void note_placed(const char* object, uint64_t size);
  // The share of this GC cycle's slots that is free.
  [[nodiscard]] double room() const;

  // Those tracked since the last `observe`.
  [[nodiscard]] std::span<const model::SampleId> fresh() const;
  [[nodiscard]] bool is_undecided(model::SampleId id) const { return states_[model::index_of(id)] == State::undecided; }
  // Without `read_headers` it reads nothing in the heap, and so is safe outside a pause. After a pause that
  // was `only_young`, it passes over the old samples that cannot have died.
  std::vector<model::Fate> observe(bool read_headers, bool only_young);

 private:
  enum class State : uint8_t { free, undecided, young, old };
  struct Humongous {
    hotspot::Address address = nullptr;
    uint32_t tenant = 0;
  };

  [[nodiscard]] size_t region_of(const char* address) const;
  void find_dead(std::vector<model::SampleId>& among, std::vector<model::Fate>& fates);
  [[nodiscard]] bool is_humongous(model::SampleId id) const {
    return !humongous_.empty() && humongous_[model::index_of(id)].address != nullptr;
  }
  void thin_old(std::vector<model::Fate>& fates);
  void line_up_old();
  void release(model::SampleId id);

  const hotspot::Vm& vm_;
  hotspot::WeakSlots& slots_;
  std::vector<State> states_;
  std::vector<float> weights_;
  std::vector<model::SampleId> free_;  // hooks take from the back
  std::vector<model::SampleId> young_;
  std::vector<model::SampleId> old_;  // in the order of promotion
  size_t lined_up_ = 0;
  std::vector<model::SampleId> old_humongous_;  // G1 frees these in young pauses too
  model::Random random_;

  // A humongous object never moves. It lives while its region is humongous and has had no later tenant.
  std::vector<Humongous> humongous_;
  std::vector<uint32_t> tenants_;
  uint64_t region_bytes_;

  alignas(64) std::atomic<size_t> taken_{0};
};

}  // namespace tenure::agent
