#include "model/prediction/lifetime_table.h"

#include <algorithm>
#include <cmath>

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
    for (size_t i = 0; i < kPoints; ++i) all.at(i) = kFirstAge * std::exp2(static_cast<double>(i) / kPointsPerDoubling);
    return all;
  }();
  return ages.at(point);
}

void LifetimeTable::add(std::span<const SurvivalCurve::Step> steps, double scale, Reading reading, double ageless_from,
                        double unseen_part) {
  constexpr double kNegligible = 1e-7;
  // Outside a step its part is in proportion to the age, or constant. Those parts are summed once.
  std::array<double, kPoints> whole_below{};
  std::array<double, kPoints> ended_at{};
  for (const SurvivalCurve::Step& step : steps) {
    if (step.share < kNegligible || (std::isinf(step.high) && step.low >= ageless_from)) continue;
    const double share = scale * step.share * (std::isinf(step.high) ? unseen_part : 1);
    size_t i = step.low > kFirstAge ? point_below(step.low) : 0;
    whole_below.at(i) += share;
    for (; i < kPoints && age_at(i) < step.high; ++i) alive_.at(i) += share * lived(step, reading, age_at(i));
    if (i < kPoints) ended_at.at(i) += share * lived(step, reading, age_at(i));
  }
  double whole = 0;
  for (size_t i = kPoints; i-- > 0;) {
    alive_.at(i) += whole * age_at(i);
    whole += whole_below.at(i);
  }
  double ended = 0;
  for (size_t i = 0; i < kPoints; ++i) {
    ended += ended_at.at(i);
    alive_.at(i) += ended;
  }
}

void LifetimeTable::add(const LifetimeTable& other, double scale) {
  for (size_t i = 0; i < kPoints; ++i) alive_.at(i) += scale * other.alive_.at(i);
}

size_t LifetimeTable::point_below(double age) {
  return std::min(static_cast<size_t>(std::log2(static_cast<float>(age / kFirstAge)) * kPointsPerDoubling),
                  kPoints - 2);
}

double LifetimeTable::alive_up_to(double age) const {
  if (age <= kFirstAge) return alive_[0] * std::max(age, 0.0) / kFirstAge;
  const size_t below = point_below(age);
  const double along = (age - age_at(below)) / (age_at(below + 1) - age_at(below));
  return alive_.at(below) + along * (alive_.at(below + 1) - alive_.at(below));
}

double LifetimeTable::alive_at(double age) const {
  if (age <= kFirstAge) return alive_[0] / kFirstAge;
  const size_t below = point_below(age);
  return (alive_.at(below + 1) - alive_.at(below)) / (age_at(below + 1) - age_at(below));
}

}  // namespace tenure::model
