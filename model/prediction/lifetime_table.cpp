#include "model/prediction/lifetime_table.h"

#include <algorithm>
#include <cmath>

#include "model/lifetime_bins.h"

namespace tenure::model {
namespace {

// The mean of min(lifetime, age) over one step, which is the integral of its survival.
double lived(const SurvivalCurve::Step& step, Reading reading, double age) {
  if (age <= step.low) return age;
  if (reading != Reading::likely) return std::min(age, reading == Reading::shortest ? step.low : step.high);
  // Nothing is known beyond the last sight. Lifetimes tend to spread over orders of magnitude.
  if (std::isinf(step.high)) return step.low * (1 + std::log(age / std::max(step.low, 1.0)));
  const double into = std::min(age, step.high) - step.low;
  return step.low + into - into * into / (2 * (step.high - step.low));
}

double endless_share(const SurvivalCurve& curve, bool ageless, double ageless_from) {
  if (curve.steps().empty()) return 0;
  const SurvivalCurve::Step& last = curve.steps().back();
  return std::isinf(last.high) && (last.low >= ageless_from) == ageless ? last.share : 0;
}

}  // namespace

double ageless_share(const SurvivalCurve& curve, double ageless_from) {
  return endless_share(curve, true, ageless_from);
}
double unseen_share(const SurvivalCurve& curve, double ageless_from) {
  return endless_share(curve, false, ageless_from);
}

double LifetimeTable::age_at(size_t point) {
  static const auto ages = [] {
    std::array<double, kPoints> all{};
    for (size_t i = 0; i < kPoints; ++i) all.at(i) = kFirstAge * std::exp2(static_cast<double>(i) / kBinsPerDoubling);
    return all;
  }();
  return ages.at(point);
}

void LifetimeTable::add(std::span<const SurvivalCurve::Step> steps, double scale, Reading reading, double ageless_from,
                        double unseen_part) {
  constexpr double kNegligible = 1e-7;
  for (const SurvivalCurve::Step& step : steps) {
    if (step.share < kNegligible || (std::isinf(step.high) && step.low >= ageless_from)) continue;
    const double share = step.share * (std::isinf(step.high) ? unseen_part : 1);
    for (size_t i = 0; i < kPoints; ++i) alive_.at(i) += scale * share * lived(step, reading, age_at(i));
  }
}

void LifetimeTable::add(const LifetimeTable& other, double scale) {
  for (size_t i = 0; i < kPoints; ++i) alive_.at(i) += scale * other.alive_.at(i);
}

double LifetimeTable::alive_up_to(double age) const {
  if (age <= kFirstAge) return alive_[0] * std::max(age, 0.0) / kFirstAge;
  const size_t below =
      std::min(static_cast<size_t>(std::log2(static_cast<float>(age / kFirstAge)) * kBinsPerDoubling), kPoints - 2);
  const double along = (age - age_at(below)) / (age_at(below + 1) - age_at(below));
  return alive_.at(below) + along * (alive_.at(below + 1) - alive_.at(below));
}

}  // namespace tenure::model
