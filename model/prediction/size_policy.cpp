#include "model/prediction/size_policy.h"

#include <algorithm>
#include <cmath>

#include "model/analysis/old_collections.h"

namespace tenure::model {
namespace {

constexpr double kTimeWeight = 0.25;
constexpr double kSizeWeight = 0.1;

uint64_t whole(double value) { return static_cast<uint64_t>(std::max(value, 0.0)); }

}  // namespace

void SizePolicy::Average::add(double sample, double least_weight) {
  const double weight = std::max(least_weight, 1 / ++count);
  value += weight * (sample - value);
  deviation += weight * (std::abs(sample - value) - deviation);
}

SizePolicy::SizePolicy(const HeapGeometry& geometry, double young_bytes, bool old_has_been_costly)
    : geometry_(geometry),
      old_capacity_(real(excess(geometry.initial_heap, geometry.initial_young))),
      threshold_(geometry.rules.first_threshold) {
  resize(young_bytes);
  if (old_has_been_costly) major_cost_.value = 1;  // the first real figure replaces it
}

void SizePolicy::resize(double young_bytes) {
  const uint64_t young =
      std::max(std::min(align_down(whole(young_bytes), geometry_.alignment), geometry_.max_young), geometry_.min_young);
  young_ = real(young);
  survivor_ = real(geometry_.survivor_in(young));
  eden_ = std::max(real(geometry_.eden_in(young)), real(geometry_.alignment));
}

double SizePolicy::old_limit() const {
  const Collector collector = geometry_.rules.collector;
  // Serial and Parallel collect old before they let it grow.
  const bool grows_first = collector == Collector::cms || collector == Collector::g1;
  const double capacity = grows_first ? real(geometry_.max_heap) - young_ : old_capacity_;
  return std::min(capacity, acting_level(collector, capacity, young_, geometry_.occupancy_percent));
}

void SizePolicy::adapt_parallel(const YoungCollection& collection) {
  survived_.add(collection.survived + (collection.overflow ? collection.promoted : 0), kSizeWeight);
  minor_cost_.add(ratio(collection.pause_seconds, collection.pause_seconds + collection.since_last_seconds),
                  kTimeWeight);
  // Eden doubles at first, then grows by a fifth, for as long as GC takes over 1% of the time.
  constexpr double kCostGoal = 0.01;
  constexpr double kEagerCollections = 16;
  const double growth = minor_cost_.value > kCostGoal ? eden_ * (survived_.count <= kEagerCollections ? 1 : 0.2) : 0;

  constexpr double kCollectionsBeforeAdapting = 5;
  const double unit = real(geometry_.alignment);
  if (survived_.count >= kCollectionsBeforeAdapting) {
    const double limit =
        std::max(unit, real(align_down(geometry_.max_young / geometry_.min_young_per_survivor, geometry_.alignment)));
    const double wanted = std::max(unit, std::ceil((survived_.value + 3 * survived_.deviation) / unit) * unit);
    survivor_ = std::min(wanted, limit);

    constexpr double kTolerance = 1.1;
    const bool crowded = collection.overflow || wanted > limit;
    if (crowded || minor_cost_.value > major_cost_.value * kTolerance) {
      pressure_ = crowded ? ThresholdPressure::survivors : ThresholdPressure::gc_cost;
      if (threshold_ > 1) --threshold_;
    } else if (major_cost_.value > minor_cost_.value * kTolerance && threshold_ < geometry_.rules.max_threshold) {
      ++threshold_;
    }
  }
  young_ = std::clamp(eden_ + growth + 2 * survivor_, young_, std::max(young_, real(geometry_.max_young)));
  eden_ = std::max(unit, young_ - 2 * survivor_);
}

// G1 takes the largest young generation that meets its pause goal and leaves a tenth of the heap in reserve.
void SizePolicy::adapt_g1(const YoungCollection& collection) {
  const double for_goal = young_ * std::min(ratio(real(geometry_.pause_goal_ms) / 1000, collection.pause_seconds), 8.0);
  const double room = 0.9 * real(geometry_.max_heap) - collection.old_bytes - collection.survived;
  resize(std::min(for_goal, room));
  const double region = real(geometry_.alignment);
  eden_ = std::max(region, young_ - std::ceil(collection.survived / region) * region);
}

void SizePolicy::after_young(const YoungCollection& collection) {
  if (geometry_.rules.collector == Collector::g1) adapt_g1(collection);
  if (const auto next = geometry_.rules.next_threshold(collection.ages, whole(survivor_))) {
    threshold_ = *next;
  } else {
    adapt_parallel(collection);
  }
}

void SizePolicy::after_old(double live_bytes, double pause_seconds, double since_last_seconds) {
  major_cost_.add(ratio(pause_seconds, pause_seconds + since_last_seconds), kTimeWeight);
  // Old grows to keep 40% free; Parallel's also grows with every collection.
  constexpr double kMostUsed = 0.6;
  const double wanted = std::max(live_bytes / kMostUsed, old_capacity_ * (geometry_.rules.adaptive ? 1.4 : 1));
  old_capacity_ = std::min(wanted, real(excess(geometry_.max_heap, geometry_.max_young)));
  if (geometry_.rules.collector == Collector::serial)
    resize(std::max(young_, old_capacity_ / real(geometry_.new_ratio)));
}

}  // namespace tenure::model
