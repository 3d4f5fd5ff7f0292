#pragma once

#include <string>

#include "model/prediction/heap_simulation.h"

namespace tenure::model {

// The likely outcome, and the least and most of each figure over the ways in which the evidence may be off.
struct Prediction {
  GcSettings settings;
  HeapGeometry geometry;
  Outcome likely;
  Outcome low;
  Outcome high;
  // Much of the interval comes from objects that were promoted and never looked at again.
  bool needs_old_collection = false;
};

// Throws `InvalidFlags`.
Prediction predict(const Workload& workload, const GcSettings& settings, bool by_site = true);

// A sentence for each of the `changed` flags that will do nothing, and for a setting that the JVM would not survive.
std::vector<std::string> remarks_on(const Workload& workload, const GcSettings& settings,
                                    std::vector<std::string> changed);

// How large Eden must be for that share of a site's bytes to die before their first GC. Empty if no size will do.
std::optional<double> eden_to_die_young(const Workload& workload, const Workload::Site& site, double share);

}  // namespace tenure::model
