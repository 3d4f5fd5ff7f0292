// Only old collections show how long promoted objects live. They are few, so a curve is rough just where a larger young
// generation needs it. But if objects die at a constant rate, as in many caches, the young deaths tell of every age.
#pragma once

#include <optional>

#include "model/analysis/survival_curve.h"

namespace tenure::model {

// The steps of `curve` with a constant rate of death. Empty unless `cells`, which it was fitted to, bear that out.
// The `ageless` share of the bytes is taken never to die.
std::optional<std::vector<SurvivalCurve::Step>> with_constant_hazard(const SurvivalCurve& curve,
                                                                     std::span<const LifetimeCell> cells,
                                                                     double ageless = 0);

}  // namespace tenure::model
