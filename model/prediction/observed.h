#pragma once

#include "model/prediction/heap_simulation.h"

namespace tenure::model {

// The recording's own figures, in the shape of a prediction.
Outcome observed_outcome(const Recording& recording, const Workload& workload);

}  // namespace tenure::model
