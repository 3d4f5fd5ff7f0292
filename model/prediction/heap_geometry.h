#pragma once

#include "model/prediction/gc_settings.h"
#include "model/tenuring_rules.h"

namespace tenure::model {

// The sizes and rules that HotSpot derives from its flags.
struct HeapGeometry {
  // Throws `InvalidFlags` where HotSpot would not start.
  static HeapGeometry of(const GcSettings& settings);

  // One survivor space in a young generation of that size. For G1 it is the limit.
  [[nodiscard]] uint64_t survivor_in(uint64_t young) const;
  [[nodiscard]] uint64_t eden_in(uint64_t young) const {
    return rules.collector == Collector::g1 ? young : young - 2 * survivor_in(young);
  }

  TenuringRules rules;
  uint64_t initial_heap = 0;
  uint64_t max_heap = 0;
  uint64_t min_young = 0;
  uint64_t initial_young = 0;
  uint64_t max_young = 0;
  uint64_t alignment = 0;               // of each space; G1's region
  uint64_t young_per_survivor = 0;      // a survivor space is young divided by this
  uint64_t min_young_per_survivor = 0;  // how far adaptive Parallel may grow one
  uint64_t new_ratio = 2;
  uint64_t occupancy_percent = 100;
  uint64_t pause_goal_ms = 200;
};

}  // namespace tenure::model
