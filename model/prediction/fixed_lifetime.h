// The objects of a queue or a session store all die at one age. Lifetime bins spread that over two steps, which matters
// when a GC comes at about that age.
#pragma once

#include "model/analysis/survival_curve.h"

namespace tenure::model {

// The steps of `curve`, with each cliff that is no wider than the bins make it narrowed to its mean.
std::vector<SurvivalCurve::Step> with_sharp_cliffs(const SurvivalCurve& curve);

}  // namespace tenure::model
