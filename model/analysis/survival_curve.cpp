#include "model/analysis/survival_curve.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "model/lifetime_bins.h"
#include "model/units.h"

namespace tenure::model {
namespace {

constexpr uint16_t kNever = kLifetimeBins;
constexpr uint64_t kSamplesForMedian = 20;

// Bytes that died in one of the steps [first, last).
struct Observation {
  size_t first = 0;
  size_t last = 0;
  double share = 0;
};

uint16_t dead_bin(const LifetimeCell& cell) { return cell.key.dead_bin == 0 ? kNever : cell.key.dead_bin; }

// Mass can only lie where a "last seen alive" is directly followed by a "first seen dead".
std::vector<std::pair<uint16_t, uint16_t>> innermost_intervals(std::span<const LifetimeCell> cells) {
  std::array<bool, kNever + 1> opens{};
  std::array<bool, kNever + 1> closes{};
  for (const LifetimeCell& cell : cells) opens.at(cell.key.alive_bin) = closes.at(dead_bin(cell)) = true;
  std::vector<std::pair<uint16_t, uint16_t>> intervals;
  std::optional<uint16_t> open;
  for (uint16_t bin = 0; bin <= kNever; ++bin) {
    if (closes.at(bin) && open) {
      intervals.emplace_back(*open, bin);
      open.reset();
    }
    if (opens.at(bin)) open = bin;
  }
  return intervals;
}

// Each round shares every observation among its steps, in proportion to what they hold.
std::vector<double> fit(const std::vector<Observation>& observations, size_t steps) {
  constexpr int kRounds = 400;
  constexpr double kSettled = 1e-5;
  std::vector<double> shares(steps, 1 / static_cast<double>(steps));
  std::vector<double> below(steps + 1);
  std::vector<double> pull(steps + 1);
  for (int round = 0; round < kRounds; ++round) {
    std::partial_sum(shares.begin(), shares.end(), below.begin() + 1);
    std::ranges::fill(pull, 0);
    for (const auto& [first, last, share] : observations) {
      const double scale = share / std::max(below[last] - below[first], share / 2);
      pull[first] += scale;
      pull[last] -= scale;
    }
    double scale = 0;
    double moved = 0;
    for (size_t i = 0; i < steps; ++i) {
      scale += pull[i];
      moved += std::abs(shares[i] * (scale - 1));
      shares[i] *= std::max(scale, 0.0);
    }
    if (moved < kSettled) break;
  }
  const double total = sum_of(shares);
  for (double& share : shares) share /= total;
  return shares;
}

// The one in which the share of the dead reaches `dead`.
const SurvivalCurve::Step& step_at(std::span<const SurvivalCurve::Step> steps, double dead) {
  for (const SurvivalCurve::Step& step : steps) {
    dead -= step.share;
    if (dead <= 0) return step;
  }
  return steps.back();
}

}  // namespace

SurvivalCurve::SurvivalCurve(std::span<const LifetimeCell> cells) {
  for (const LifetimeCell& cell : cells) {
    samples_ += cell.samples;
    bytes_ += static_cast<double>(cell.bytes);
  }
  if (bytes_ == 0) return;
  const auto intervals = innermost_intervals(cells);
  std::map<std::pair<size_t, size_t>, double> merged;
  using Interval = std::pair<uint16_t, uint16_t>;
  for (const LifetimeCell& cell : cells) {
    const auto first = std::ranges::lower_bound(intervals, cell.key.alive_bin, {}, &Interval::first);
    const auto last = std::ranges::upper_bound(intervals, dead_bin(cell), {}, &Interval::second);
    if (cell.bytes > 0)
      merged[{first - intervals.begin(), last - intervals.begin()}] += static_cast<double>(cell.bytes) / bytes_;
  }
  std::vector<Observation> observations;
  observations.reserve(merged.size());
  for (const auto& [span, share] : merged) observations.push_back({span.first, span.second, share});

  const std::vector<double> shares = fit(observations, intervals.size());
  for (size_t i = 0; i < intervals.size(); ++i) {
    const auto [low, high] = intervals[i];
    steps_.push_back({lifetime_of_bin(low),
                      high == kNever ? std::numeric_limits<double>::infinity() : lifetime_of_bin(high), shares[i]});
  }
}

double SurvivalCurve::surviving(double age) const {
  double share = 0;
  for (const Step& step : steps_) {
    share +=
        step.share * (std::isinf(step.high) ? 1 : std::clamp((step.high - age) / (step.high - step.low), 0.0, 1.0));
  }
  return share;
}

std::optional<Range> SurvivalCurve::median() const {
  if (samples_ < kSamplesForMedian || steps_.empty()) return std::nullopt;
  const Step& middle = step_at(steps_, 0.5);
  if (middle.low == 0 || std::isinf(middle.high)) return Range{middle.low, middle.high};
  // Where evidence is thin the steps are few and fall by chance. Those on both sides tell how far off this one is.
  constexpr double kNear = 2;
  constexpr int kMostPercent = 20;
  double shift = 0;
  double steps = 1;
  for (int percent = 1; percent <= kMostPercent; ++percent, steps += 2) {
    const Step& earlier = step_at(steps_, 0.5 - percent / 100.0);
    const Step& later = step_at(steps_, 0.5 + percent / 100.0);
    if (earlier.low < middle.low / kNear || later.high > middle.high * kNear) break;
    shift += std::log(earlier.low * earlier.high * later.low * later.high) / 2 - std::log(middle.low * middle.high);
  }
  const double factor = std::exp(shift / steps);
  return Range{middle.low * factor, middle.high * factor};
}

Lifetimes::Lifetimes(const Summary& summary) {
  for (const auto& [key, cell] : summary.deaths) cells_[key.site].push_back(cell);
  for (const LifetimeCell& cell : summary.still_alive) cells_[cell.key.site].push_back(cell);
}

std::vector<LifetimeCell> Lifetimes::cells(std::span<const SiteId> sites, LifetimeUnit unit) const {
  std::vector<LifetimeCell> result;
  for (const SiteId site : sites) {
    const auto found = cells_.find(site);
    if (found == cells_.end()) continue;
    std::ranges::copy_if(found->second, std::back_inserter(result),
                         [&](const LifetimeCell& cell) { return cell.key.unit == unit; });
  }
  return result;
}

}  // namespace tenure::model
