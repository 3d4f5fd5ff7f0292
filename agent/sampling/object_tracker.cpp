#include "agent/sampling/object_tracker.h"

#include <algorithm>
#include <bit>

#include "agent/clock.h"

namespace tenure::agent {

using hotspot::Address;
using model::Fate;
using model::index_of;
using model::SampleId;

ObjectTracker::ObjectTracker(const hotspot::Vm& vm, hotspot::WeakSlots& slots)
    : vm_(vm),
      slots_(slots),
      states_(slots.size()),
      weights_(slots.size()),
      random_{now_ns()},
      region_bytes_(vm.flags.number("G1HeapRegionSize")) {
  for (auto id = static_cast<uint32_t>(slots.size()); id-- > 0;) free_.push_back(SampleId{id});
  young_.reserve(slots.size());
  old_.reserve(slots.size());
  if (vm.collector == model::Collector::g1) {
    humongous_.resize(slots.size());
    old_humongous_.reserve(slots.size());
    tenants_.resize(vm.flags.number("MaxHeapSize") / region_bytes_ + 1);
  }
}

size_t ObjectTracker::region_of(const char* address) const {
  return std::bit_cast<uintptr_t>(address) / region_bytes_ % tenants_.size();
}

void ObjectTracker::note_placed(const char* object, uint64_t size) {
  if (vm_.heap->is_humongous(size)) ++tenants_[region_of(object)];
}

std::optional<SampleId> ObjectTracker::track(Address object, uint64_t size) {
  const size_t taken = taken_.fetch_add(1, std::memory_order_relaxed);
  if (taken >= free_.size()) return std::nullopt;
  const SampleId id = free_[free_.size() - 1 - taken];
  states_[index_of(id)] = State::undecided;
  const bool humongous = vm_.heap->is_humongous(size);
  slots_[id] = humongous ? nullptr : object;
  if (!humongous_.empty())
    humongous_[index_of(id)] = humongous ? Humongous{object, tenants_[region_of(object)]} : Humongous{};
  return id;
}

Address ObjectTracker::address(SampleId id) const {
  if (slots_[id] != nullptr || humongous_.empty()) return slots_[id];
  const auto [object, tenant] = humongous_[index_of(id)];
  return object != nullptr && tenants_[region_of(object)] == tenant && vm_.heap->starts_humongous(object) ? object
                                                                                                          : nullptr;
}

void ObjectTracker::announce(SampleId id, float weight, bool in_old) {
  weights_[index_of(id)] = weight;
  states_[index_of(id)] = in_old ? State::old : State::young;
}

void ObjectTracker::abandon(SampleId id) { states_[index_of(id)] = State::free; }

double ObjectTracker::room() const {
  return 1 - static_cast<double>(taken_.load(std::memory_order_relaxed) + 1) / static_cast<double>(free_.size() + 1);
}

std::span<const SampleId> ObjectTracker::fresh() const {
  return std::span(free_).last(std::min(taken_.load(std::memory_order_relaxed), free_.size()));
}

// The slot is left as it is: HotSpot clears it when the object dies, unless a new sample takes it first.
void ObjectTracker::release(SampleId id) {
  states_[index_of(id)] = State::free;
  free_.push_back(id);
}

void ObjectTracker::find_dead(std::vector<SampleId>& among, std::vector<Fate>& fates) {
  std::erase_if(among, [&](SampleId id) {
    if (address(id) != nullptr) return false;
    fates.push_back({id, Fate::Kind::dead});
    release(id);
    return true;
  });
}

// Each light sample is kept with a chance in proportion to its weight, and made heavier to match.
void ObjectTracker::thin_old(std::vector<Fate>& fates) {
  double total = 0;
  for (const SampleId id : old_) total += weights_[index_of(id)];
  constexpr size_t kKept = kMaxOld * 3 / 4;
  const auto floor = static_cast<float>(total / kKept);
  std::erase_if(old_, [&](SampleId id) {
    float& weight = weights_[index_of(id)];
    if (weight >= floor) return false;
    if (random_.uniform() * floor < weight) {
      weight = floor;
      fates.push_back({id, Fate::Kind::reweighed, {}, weight});
      return false;
    }
    fates.push_back({id, Fate::Kind::thinned_out});
    slots_[id] = nullptr;
    release(id);
    return true;
  });
}

// HotSpot's walk is faster when the handles in use lie together, and when G1 meets its regions one after another.
void ObjectTracker::line_up_old() {
  constexpr size_t kMostPerPause = 128;
  for (const size_t end = std::min(old_.size(), lined_up_ + kMostPerPause); lined_up_ < end; ++lined_up_)
    slots_.move_to(lined_up_, old_[lined_up_]);
}

std::vector<Fate> ObjectTracker::observe(bool read_headers, bool only_young) {
  const std::span<const SampleId> born = fresh();
  young_.append_range(born);
  free_.resize(free_.size() - born.size());
  taken_.store(0, std::memory_order_relaxed);

  std::vector<Fate> fates;
  fates.reserve(young_.size());
  std::erase_if(young_, [&](SampleId id) {
    State& state = states_[index_of(id)];
    const char* object = slots_[id];
    if (state == State::young && object != nullptr) {
      const model::Space space = vm_.heap->space_of(object);
      const bool aged = read_headers && space == model::Space::survivor;
      fates.push_back({id, Fate::Kind::alive, {space, aged ? vm_.objects.age(object) : uint8_t{0}}});
      if (space != model::Space::tenured) return false;
      state = State::old;
    }
    if (state == State::young) fates.push_back({id, Fate::Kind::dead});
    if (state == State::old) {
      (is_humongous(id) ? old_humongous_ : old_).push_back(id);
    } else {
      release(id);
    }
    return true;
  });
  find_dead(old_humongous_, fates);
  const size_t old_before = old_.size();
  if (!only_young) find_dead(old_, fates);
  if (read_headers && old_.size() > kMaxOld) thin_old(fates);
  if (old_.size() < old_before) lined_up_ = 0;
  if (read_headers) line_up_old();
  return fates;
}

}  // namespace tenure::agent
