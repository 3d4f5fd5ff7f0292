// Runs a collector's rules on a workload's survival curves. What is born between two collections is one cohort, of
// which the curves say how much is alive at any later time; so a run costs the same whatever the heap's size.
#pragma once

#include "model/prediction/heap_geometry.h"
#include "model/prediction/workload.h"

namespace tenure::model {

// One way in which the truth may differ from the estimate.
struct Variation {
  Reading reading = Reading::likely;
  double amount = 1;
  double lifetime = 1;
};

// Totals for the workload's whole allocation.
struct Outcome {
  double young_collections = 0;
  double old_collections = 0;  // because it filled
  double forced_collections = 0;
  double copied_bytes = 0;
  double promoted_bytes = 0;  // as the JVM would count it: with waste, and without what full GCs move
  double pause_seconds = 0;
  double young_pause_seconds = 0;
  double seconds_between_old_collections = 0;  // infinite if old does not fill
  double live_bytes = 0;
  double mean_eden = 0;
  double mean_survivor = 0;
  double mean_threshold = 0;
  std::array<double, kPromotionCauses> by_cause{};
  std::array<double, kMaxAge> age_bytes{};  // at a mean collection
  std::vector<double> by_site;              // in the order of `Workload::sites`, if asked for

  [[nodiscard]] double swept_bytes() const { return by_cause.at(index_of(PromotionCause::full_gc)); }
};

Outcome simulate_heap(const Workload& workload, const GcSettings& settings, const Variation& variation = {},
                      bool by_site = false);

}  // namespace tenure::model
