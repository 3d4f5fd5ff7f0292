#include "model/prediction/survivor_flow.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "model/units.h"

namespace tenure::model {

namespace {

constexpr double kUnknown = -1;

struct Part {
  double share = 0;  // of the stretch's survivors, by the curves
  double expected_bytes = 0;
  double sampled_bytes = 0;
};

std::array<Part, kNewbornParts> parts_of(const SurvivorFlow::Stretch& stretch, const LifetimeTable& lifetimes) {
  const double length = stretch.to - stretch.from;
  const double all = lifetimes.alive_up_to(length);
  const double sampled = real(sum_of(stretch.newborn_bytes));
  std::array<Part, kNewbornParts> parts;
  double with_this = all;
  for (size_t i = 0; i < kNewbornParts; ++i) {
    const double later = lifetimes.alive_up_to(length * real(kNewbornParts - 1 - i) / kNewbornParts);
    const double share = ratio(std::exchange(with_this, later) - later, all);
    parts.at(i) = {share, share * sampled, i < stretch.newborn_bytes.size() ? real(stretch.newborn_bytes[i]) : 0};
  }
  return parts;
}

// How much of the difference between the parts is not the samples' own noise.
double real_share_of_spread(std::span<const SurvivorFlow::Stretch> stretches, const LifetimeTable& lifetimes,
                            double sample_bytes) {
  double by_chance = 0;
  double spread = 0;
  for (const SurvivorFlow::Stretch& stretch : stretches) {
    for (const Part& part : parts_of(stretch, lifetimes)) {
      by_chance += sample_bytes * part.expected_bytes * (1 - part.share);
      spread += std::pow(part.sampled_bytes - part.expected_bytes, 2);
    }
  }
  return ratio(spread - by_chance, spread);
}

double rate_in(const SurvivorFlow::Stretch& stretch) {
  return std::max(0.0, ratio(stretch.found_bytes, stretch.expected_bytes));
}

}  // namespace

SurvivorFlow::SurvivorFlow(std::span<const Stretch> stretches) {
  for (const Stretch& stretch : stretches) add(stretch.from, stretch.to, rate_in(stretch));
  take_out_mean();
}

SurvivorFlow SurvivorFlow::divided(std::span<const Stretch> stretches, const LifetimeTable& lifetimes,
                                   double sample_bytes) {
  const double real_share = real_share_of_spread(stretches, lifetimes, sample_bytes);
  constexpr double kWorthDividing = 0.3;
  if (real_share < kWorthDividing) return SurvivorFlow(stretches);

  SurvivorFlow flow;
  for (const Stretch& stretch : stretches) {
    double done = 0;
    for (const Part& part : parts_of(stretch, lifetimes)) {
      // A part in which no sample is expected tells nothing.
      const double prior = sample_bytes / 4;
      const double rate = 1 + real_share * (ratio(part.sampled_bytes + prior, part.expected_bytes + prior) - 1);
      const double from = std::lerp(stretch.from, stretch.to, done / kNewbornParts);
      flow.add(from, std::lerp(stretch.from, stretch.to, ++done / kNewbornParts), rate * rate_in(stretch));
    }
  }
  flow.take_out_mean();
  return flow;
}

void SurvivorFlow::add(double from, double to, double rate) {
  if (points_.empty() || points_.back().clock != from) points_.push_back({from, kUnknown});
  points_.push_back({to, rate});
  ++pieces_;
}

void SurvivorFlow::take_out_mean() {
  double length = 0;
  double flow = 0;
  for (size_t i = 1; i < points_.size(); ++i) {
    if (points_[i].value == kUnknown) continue;
    length += points_[i].clock - points_[i - 1].clock;
    flow += (points_[i].clock - points_[i - 1].clock) * points_[i].value;
  }
  if (flow <= 0) points_.clear();
  double surplus = 0;
  double previous = 0;
  for (auto& [clock, value] : points_) {
    if (value != kUnknown) surplus += (clock - previous) * (value * length / flow - 1);
    value = surplus;
    previous = clock;
  }
}

double SurvivorFlow::surplus_until(double clock) const {
  const auto next = std::ranges::upper_bound(points_, clock, {}, &Point::clock);
  if (next == points_.begin() || next == points_.end()) return 0;
  const Point& last = *std::prev(next);
  return std::lerp(last.value, next->value, ratio(clock - last.clock, next->clock - last.clock));
}

double SurvivorFlow::mean_rate(double from, double to) const {
  return std::max(0.0, 1 + ratio(surplus_until(to) - surplus_until(from), to - from));
}

double SurvivorFlow::resolution() const {
  if (points_.empty()) return std::numeric_limits<double>::infinity();
  return (points_.back().clock - points_.front().clock) / real(pieces_);
}

}  // namespace tenure::model
