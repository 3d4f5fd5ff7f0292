#include "model/shadow_heap.h"

#include <algorithm>

namespace tenure::model {
namespace {

bool is_young(Space space) { return space == Space::eden || space == Space::survivor; }

}  // namespace

void ShadowHeap::place(SampleId id, const ShadowObject& object, Placement placement) {
  if (slots_.size() <= index_of(id)) slots_.resize(index_of(id) + 1);
  remove(id);
  slots_[index_of(id)].object = object;
  move(id, placement);
}

void ShadowHeap::move(SampleId id, Placement placement) {
  Slot& slot = slots_[index_of(id)];
  if (slot.placement.space == Space::tenured) tenured_bytes_ -= slot.bytes();
  if (placement.space == Space::tenured) tenured_bytes_ += slot.bytes();
  slot.placement = placement;
  if (is_young(placement.space) && !slot.listed) {
    slot.listed = true;
    young_.push_back(id);
  }
}

void ShadowHeap::reweigh(SampleId id, double weight) {
  ShadowObject object = slots_[index_of(id)].object;
  object.weight = weight;
  place(id, object, placement(id));
}

void ShadowHeap::prune_young() {
  std::erase_if(young_, [this](SampleId id) {
    Slot& slot = slots_[index_of(id)];
    slot.listed = is_young(slot.placement.space);
    return !slot.listed;
  });
}

Estimate ShadowHeap::survivor_demand(uint32_t threshold) {
  prune_young();
  Estimate demand;
  for (const SampleId id : young_) {
    const Slot& slot = slots_[index_of(id)];
    if (!TenuringRules::promotes(slot.placement.age, threshold)) demand.add(slot.object.weight, slot.object.size);
  }
  return demand;
}

ShadowHeap::YoungOutcome ShadowHeap::collect_young(uint32_t threshold, uint64_t survivor_capacity) {
  YoungOutcome outcome{.overflow = survivor_demand(threshold).bytes > static_cast<double>(survivor_capacity)};
  if (outcome.overflow) {
    std::ranges::sort(young_, {}, [this](SampleId id) { return slots_[index_of(id)].object.copy_order; });
  }

  uint64_t room = survivor_capacity;
  outcome.age_variance.resize(kMaxAge);
  for (const SampleId id : young_) {
    const Slot& slot = slots_[index_of(id)];
    const uint8_t age = slot.placement.age;
    if (TenuringRules::promotes(age, threshold) || slot.bytes() > room) {
      outcome.promoted_bytes += slot.bytes();
      move(id, {Space::tenured, age});
      continue;
    }
    const auto older = static_cast<uint8_t>(std::min(age + 1U, kMaxAge));
    room -= slot.bytes();
    add_at_age(outcome.age_bytes, older, slot.bytes());
    Estimate estimate;
    estimate.add(slot.object.weight, slot.object.size);
    outcome.age_variance[older - 1] += estimate.variance;
    move(id, {Space::survivor, older});
  }
  occupied_survivor_ ^= 1U;
  return outcome;
}

uint64_t ShadowHeap::collect_full(uint64_t tenured_capacity) {
  prune_young();
  const uint64_t before = tenured_bytes_;
  for (const SampleId id : young_) {
    const Slot& slot = slots_[index_of(id)];
    const bool fits = tenured_bytes_ + slot.bytes() <= tenured_capacity;
    // What does not fit is compacted into Eden.
    move(id, fits ? Placement{Space::tenured, slot.placement.age} : Placement{Space::eden, 0});
  }
  return tenured_bytes_ - before;
}

}  // namespace tenure::model
