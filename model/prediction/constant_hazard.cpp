#include "model/prediction/constant_hazard.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "model/lifetime_bins.h"
#include "model/units.h"

namespace tenure::model {
namespace {

using Step = SurvivalCurve::Step;
using Steps = std::vector<Step>;

// Younger deaths are those of a site's temporaries.
constexpr double kTailAge = 4.0 * kMiB;

// Where a function with one dip is least, and its value there, by golden sections.
template <class Function>
std::pair<double, double> least_between(double near, double far, Function function) {
  constexpr double kPrecision = 0.01;
  double best = std::lerp(far, near, 1 / std::numbers::phi);
  double least = function(best);
  while (std::abs(far - near) > kPrecision) {
    const double other = std::lerp(near, far, 1 / std::numbers::phi);
    if (const double value = function(other); value < least) {
      near = std::exchange(best, other);
      least = value;
    } else {
      far = std::exchange(near, other);
    }
  }
  return {best, least};
}

// The part of a curve beyond `kTailAge`, as the share that is alive at each lifetime bin.
class Tail {
 public:
  Tail(const SurvivalCurve& curve, std::span<const LifetimeCell> cells)
      : curve_(curve), undying_(std::isinf(curve.steps().back().high) ? curve.steps().back().share : 0) {
    size_t bins = first_ + 1;
    for (const LifetimeCell& cell : cells) {
      if (cell.key.dead_bin == 0 || cell.key.dead_bin > first_) cells_.push_back(cell);
      bins = std::max({bins, cell.key.alive_bin + size_t{1}, cell.key.dead_bin + size_t{1}});
    }
    while (ages_.size() < bins) ages_.push_back(lifetime_of_bin(static_cast<uint16_t>(ages_.size())));
    for (const double age : ages_) seen_.push_back(curve.surviving(age));
  }

  // Empty unless a constant rate of death fits about as well as the curve does, and better than one that rises or
  // falls.
  [[nodiscard]] std::optional<double> mean_life() const {
    const auto [mean, misfit] = fit(1);
    const auto free_steps = std::ranges::count_if(curve_.steps(), [&](const Step& step) {
      return step.high > kTailAge && step.share * real(curve_.samples()) > 1;
    });
    // Each step that the curve is free to choose gains it about one; samples of unequal weight add to that.
    const bool fits = mean > 2 * kTailAge && misfit - misfit_of(seen_) < 2 * static_cast<double>(free_steps);
    constexpr double kOtherShape = 1.4;
    return fits && misfit < fit(kOtherShape).second && misfit < fit(1 / kOtherShape).second ? std::optional(mean)
                                                                                            : std::nullopt;
  }

  [[nodiscard]] Steps with_constant_rate(double mean) const {
    Steps steps;
    for (const auto [low, high, share] : curve_.steps()) {
      if (low < kTailAge && !std::isinf(high))
        steps.push_back({low, std::min(high, kTailAge), share * std::min(1.0, (kTailAge - low) / (high - low))});
    }
    constexpr double kMeansToTheEnd = 16;
    for (uint16_t bin = first_; lifetime_of_bin(bin) < kMeansToTheEnd * mean; ++bin) {
      const double low = lifetime_of_bin(bin);
      const double high = lifetime_of_bin(bin + 1);
      steps.push_back({low, high, weibull(low, mean, 1) - weibull(high, mean, 1)});
    }
    if (undying_ > 0) steps.push_back(curve_.steps().back());
    return steps;
  }

 private:
  [[nodiscard]] double weibull(double age, double scale, double shape) const {
    return undying_ +
           (seen_[first_] - undying_) * std::exp(std::pow(kTailAge / scale, shape) - std::pow(age / scale, shape));
  }

  // The negative log-likelihood, in samples of the mean weight.
  [[nodiscard]] double misfit_of(const std::vector<double>& alive) const {
    constexpr double kNever = 1e-12;
    double sum = 0;
    for (const auto& [key, samples, bytes] : cells_)
      sum -= real(bytes) *
             std::log(std::max(kNever, alive[key.alive_bin] - (key.dead_bin == 0 ? 0 : alive[key.dead_bin])));
    return sum * real(curve_.samples()) / curve_.bytes();
  }

  // The best scale for that shape, and its misfit.
  [[nodiscard]] std::pair<double, double> fit(double shape) const {
    std::vector<double> alive = seen_;
    const auto misfit_at = [&](double log_scale) {
      for (size_t bin = first_; bin < alive.size(); ++bin) alive[bin] = weibull(ages_[bin], std::exp(log_scale), shape);
      return misfit_of(alive);
    };
    const auto [log_scale, misfit] = least_between(std::log(kTailAge), std::log(ages_.back()) + 1, misfit_at);
    return {std::exp(log_scale), misfit};
  }

  const SurvivalCurve& curve_;
  double undying_;
  uint16_t first_ = lifetime_bin(static_cast<uint64_t>(kTailAge));
  std::vector<LifetimeCell> cells_;
  std::vector<double> ages_;
  std::vector<double> seen_;
};

}  // namespace

std::optional<Steps> with_constant_hazard(const SurvivalCurve& curve, std::span<const LifetimeCell> cells) {
  constexpr double kFewestSamples = 300;
  if (curve.surviving(kTailAge) * real(curve.samples()) < kFewestSamples) return std::nullopt;
  const Tail tail(curve, cells);
  const std::optional<double> mean = tail.mean_life();
  return mean ? std::optional(tail.with_constant_rate(*mean)) : std::nullopt;
}

}  // namespace tenure::model
