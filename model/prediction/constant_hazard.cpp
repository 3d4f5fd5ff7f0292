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

// Where a function with one dip is least, by golden sections.
template <class Function>
double least_between(double near, double far, Function function) {
  constexpr double kPrecision = 0.005;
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
  return best;
}

// Beyond `kTailAge`, a Weibull distribution. With a shape of 1 its rate of death is constant, and `scale` is its mean.
struct Decay {
  double alive = 0;  // at `kTailAge`
  double undying = 0;
  double scale = 0;
  double shape = 1;

  [[nodiscard]] double alive_at(double age) const {
    return undying + (alive - undying) * std::exp(std::pow(kTailAge / scale, shape) - std::pow(age / scale, shape));
  }
};

// The evidence beyond `kTailAge`.
class Tail {
 public:
  Tail(const SurvivalCurve& curve, std::span<const LifetimeCell> cells) : curve_(curve), cells_(cells) {
    size_t bins = first_ + 1;
    double bytes = 0;
    for (const LifetimeCell& cell : cells) {
      bins = std::max({bins, cell.key.alive_bin + size_t{1}, cell.key.dead_bin + size_t{1}});
      if (cell.key.alive_bin < first_) continue;
      bytes += real(cell.bytes);
      sample_bytes_ += ratio(real(cell.bytes) * real(cell.bytes), real(cell.samples));
    }
    sample_bytes_ = ratio(sample_bytes_, bytes);
    while (ages_.size() < bins) ages_.push_back(lifetime_of_bin(static_cast<uint16_t>(ages_.size())));
    for (const double age : ages_) seen_.push_back(curve.surviving(age));
  }

  // Empty unless a constant rate of death fits about as well as the curve does, and as one that rises or falls.
  [[nodiscard]] std::optional<Decay> constant_decay(double undying) const {
    // Few samples are looked at so young, so the curve's own value there is only a start.
    Decay decay = with_best_scale({seen_[first_], undying});
    const auto misfit_with = [&](double factor) { return misfit({factor * decay.alive, undying, decay.scale}); };
    decay.alive *= least_between(std::max(0.7, undying / decay.alive), std::min(1.3, 1 / decay.alive), misfit_with);
    decay = with_best_scale(decay);
    const double own = misfit(decay);
    const auto free_steps = std::ranges::count_if(curve_.steps(), [&](const Step& step) {
      return step.high > kTailAge && step.share * real(curve_.samples()) > 1;
    });
    if (!std::isfinite(own)) return std::nullopt;
    // Each step that the curve is free to choose gains it about one; samples of unequal weight add to that.
    if (decay.scale < 2 * kTailAge || own - misfit_of(seen_) > 2 * static_cast<double>(free_steps)) return std::nullopt;
    constexpr double kOtherShape = 1.4;
    constexpr double kByChance = 1.5;
    for (const double shape : {kOtherShape, 1 / kOtherShape}) {
      if (misfit(with_best_scale({decay.alive, undying, 0, shape})) < own - kByChance) return std::nullopt;
    }
    return decay;
  }

  [[nodiscard]] Steps steps_with(const Decay& decay) const {
    Steps steps;
    double left = 1 - decay.alive;
    for (const auto [low, high, share] : curve_.steps()) {
      if (low >= kTailAge || std::isinf(high)) break;
      steps.push_back(
          {low, std::min(high, kTailAge), std::min(left, share * std::min(1.0, (kTailAge - low) / (high - low)))});
      left -= steps.back().share;
    }
    steps.push_back({0, kTailAge, left});
    constexpr double kMeansToTheEnd = 16;
    for (uint16_t bin = first_; lifetime_of_bin(bin) < kMeansToTheEnd * decay.scale; ++bin) {
      const double low = lifetime_of_bin(bin);
      const double high = lifetime_of_bin(bin + 1);
      steps.push_back({low, high, decay.alive_at(low) - decay.alive_at(high)});
    }
    return steps;
  }

 private:
  // Of the deaths before `kTailAge`, those up to an age at which the curve has that share `alive`.
  [[nodiscard]] double share_of_early_deaths(double age, double alive) const {
    constexpr double kNone = 1e-6;
    return seen_[first_] < 1 - kNone ? (1 - alive) / (1 - seen_[first_]) : age / kTailAge;
  }

  // The negative log-likelihood, in samples of the usual weight, of the share that is alive at each lifetime bin.
  [[nodiscard]] double misfit_of(const std::vector<double>& alive) const {
    constexpr double kNever = 1e-12;
    double sum = 0;
    for (const auto& [key, samples, bytes] : cells_)
      sum -= real(bytes) *
             std::log(std::max(kNever, alive[key.alive_bin] - (key.dead_bin == 0 ? 0 : alive[key.dead_bin])));
    return sum / sample_bytes_;
  }

  [[nodiscard]] double misfit(const Decay& decay) const {
    std::vector<double> alive = seen_;
    for (size_t bin = 0; bin < alive.size(); ++bin)
      alive[bin] = bin < first_ ? std::lerp(1.0, decay.alive, share_of_early_deaths(ages_[bin], seen_[bin]))
                                : decay.alive_at(ages_[bin]);
    return misfit_of(alive);
  }

  [[nodiscard]] Decay with_best_scale(Decay decay) const {
    decay.scale = std::exp(least_between(std::log(kTailAge), std::log(ages_.back()) + 1, [&](double log_scale) {
      return misfit({decay.alive, decay.undying, std::exp(log_scale), decay.shape});
    }));
    return decay;
  }

  const SurvivalCurve& curve_;
  double sample_bytes_ = 0;
  uint16_t first_ = lifetime_bin(static_cast<uint64_t>(kTailAge));
  std::span<const LifetimeCell> cells_;
  std::vector<double> ages_;
  std::vector<double> seen_;
};

}  // namespace

std::optional<Steps> with_constant_hazard(const SurvivalCurve& curve, std::span<const LifetimeCell> cells,
                                          double ageless) {
  constexpr double kFewestSamples = 100;
  if (curve.surviving(kTailAge) * real(curve.samples()) < kFewestSamples) return std::nullopt;
  const Tail tail(curve, cells);
  if (const std::optional<Decay> decay = tail.constant_decay(ageless)) return tail.steps_with(*decay);
  // Perhaps those that were lost from sight are of another kind.
  const Step& last = curve.steps().back();
  if (!std::isinf(last.high) || last.share <= ageless) return std::nullopt;
  const std::optional<Decay> decay = tail.constant_decay(last.share);
  if (!decay) return std::nullopt;
  Steps steps = tail.steps_with(*decay);
  steps.push_back(last);
  return steps;
}

}  // namespace tenure::model
