// Each collector's rules for ageing and promotion. The live shadow heap, `predict` and `simulate` share them.
#pragma once

#include <optional>

#include "model/collection.h"
#include "model/jvm_info.h"

namespace tenure::model {

// The first age at which the bytes of that age and younger exceed `desired_bytes`, at most `max_threshold`.
uint32_t threshold_from_ages(const AgeTable& ages, uint64_t desired_bytes, uint32_t max_threshold);

struct AllocationRequest {
  uint64_t bytes = 0;
  bool outside_tlab = false;
  uint64_t eden_free = 0;
  uint64_t eden_capacity = 0;
};

struct TenuringRules {
  Collector collector = Collector::serial;
  uint32_t max_threshold = kMaxAge;
  uint32_t first_threshold = kMaxAge;
  uint32_t target_survivor_percent = 50;
  bool adaptive = false;         // Parallel's time-driven policy
  uint64_t pretenure_bytes = 0;  // 0 is off
  uint64_t region_bytes = 0;     // G1

  static TenuringRules of(const JvmInfo& jvm);

  // `age` is the object's age before this collection.
  static bool promotes(uint32_t age, uint32_t threshold) { return age >= threshold; }

  // Empty where the rule needs more than allocation data.
  [[nodiscard]] std::optional<uint32_t> next_threshold(const AgeTable& ages, uint64_t survivor_capacity) const;

  [[nodiscard]] bool is_humongous(uint64_t bytes) const {
    return collector == Collector::g1 && bytes > region_bytes / 2;
  }
  [[nodiscard]] bool allocates_in_old(const AllocationRequest& request) const;

  // Why an object of `age` left the young generation in a young collection.
  [[nodiscard]] PromotionCause cause(uint32_t age, uint32_t threshold, ThresholdPressure pressure) const;
};

}  // namespace tenure::model
