#include "model/prediction/fixed_lifetime.h"

#include <cmath>

#include "model/lifetime_bins.h"
#include "model/units.h"

namespace tenure::model {

std::vector<SurvivalCurve::Step> with_sharp_cliffs(const SurvivalCurve& curve) {
  const double bin = std::exp2(1.0 / kBinsPerDoubling) * 1.001;
  constexpr double kSharp = 1.015;
  const auto dying = [&](double from, double to) { return curve.surviving(from) - curve.surviving(to); };
  std::vector<SurvivalCurve::Step> steps = curve.steps();
  for (size_t i = 0; i < steps.size();) {
    const double low = steps[i].low;
    const double high = low * bin * bin;
    const double share = dying(low, high);
    const bool alone = share > curve.surviving(low) / 2 && share > 0.9 * dying(low / 1.5, high * 1.5);
    const bool begins_here = steps[i].high <= low * bin && steps[i].share >= dying(high, high * bin);
    if (!alone || !begins_here) {
      ++i;
      continue;
    }
    size_t end = i;
    double sum = 0;
    double weight = 0;
    for (; end < steps.size() && steps[end].high <= high; ++end) {
      sum += steps[end].share * std::sqrt(steps[end].low * steps[end].high);
      weight += steps[end].share;
    }
    for (; i < end; ++i) steps[i] = {ratio(sum, weight) / kSharp, ratio(sum, weight) * kSharp, steps[i].share};
  }
  return steps;
}

}  // namespace tenure::model
