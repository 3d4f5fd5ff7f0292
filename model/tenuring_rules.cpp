#include "model/tenuring_rules.h"

#include <algorithm>

namespace tenure::model {

uint32_t threshold_from_ages(const AgeTable& ages, uint64_t desired_bytes, uint32_t max_threshold) {
  uint64_t sum = 0;
  for (uint32_t age = 1; age <= ages.size() && age < max_threshold; ++age) {
    sum += ages[age - 1];
    if (sum > desired_bytes) return age;
  }
  return max_threshold;
}

TenuringRules TenuringRules::of(const JvmInfo& jvm) {
  TenuringRules rules{
      .collector = jvm.collector,
      .max_threshold = static_cast<uint32_t>(jvm.number("MaxTenuringThreshold", kMaxAge)),
      .target_survivor_percent = static_cast<uint32_t>(jvm.number("TargetSurvivorRatio", 50)),
      .adaptive = jvm.collector == Collector::parallel && jvm.number("UseAdaptiveSizePolicy") != 0,
      .pretenure_bytes = jvm.number("PretenureSizeThreshold"),
      .region_bytes = jvm.number("G1HeapRegionSize"),
  };
  // On JDK 8 only Parallel obeys both switches, and ParNew one. Later releases fold them into the maximum.
  const bool parallel = jvm.collector == Collector::parallel;
  const bool always = jvm.number("AlwaysTenure") != 0 && (parallel || jvm.collector == Collector::cms);
  const bool never = jvm.number("NeverTenure") != 0 && parallel;
  if (always || never) {
    rules.max_threshold = always ? 0 : kMaxAge + 1;
    rules.adaptive = false;
  }
  rules.first_threshold =
      rules.adaptive ? static_cast<uint32_t>(jvm.number("InitialTenuringThreshold", 7)) : rules.max_threshold;
  return rules;
}

std::optional<uint32_t> TenuringRules::next_threshold(const AgeTable& ages, uint64_t survivor_capacity) const {
  if (collector == Collector::parallel) return adaptive ? std::nullopt : std::optional(max_threshold);
  return threshold_from_ages(ages, survivor_capacity * target_survivor_percent / 100, max_threshold);
}

bool TenuringRules::allocates_in_old(const AllocationRequest& request) const {
  if (collector == Collector::g1) return is_humongous(request.bytes);
  if (collector == Collector::parallel) {
    return request.bytes > request.eden_free && request.bytes >= request.eden_capacity / 2;
  }
  // The threshold is only tested on the VM's slow path: what fits a TLAB stays in Eden.
  const bool pretenured = pretenure_bytes != 0 && request.outside_tlab && request.bytes >= pretenure_bytes;
  return pretenured || request.bytes > request.eden_capacity;
}

PromotionCause TenuringRules::cause(uint32_t age, uint32_t threshold, ThresholdPressure pressure) const {
  if (!promotes(age, threshold)) return PromotionCause::survivor_overflow;
  if (promotes(age, max_threshold)) return PromotionCause::maximum_age;
  if (adaptive && pressure != ThresholdPressure::survivors) return PromotionCause::gc_cost_rule;
  return PromotionCause::survivor_target;
}

}  // namespace tenure::model
