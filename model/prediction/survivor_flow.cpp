#include "model/prediction/survivor_flow.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "model/units.h"

namespace tenure::model {

namespace {

struct Part {
  double share = 0;  // of the stretch's survivors, by the curves
  double expected_bytes = 0;
  double sampled_bytes = 0;
};

std::array<Part, kNewbornParts> parts_of(const SurvivorFlow::Stretch& stretch, const LifetimeTable& lifetimes) {
  const double length = stretch.to - stretch.from;
  const double all = lifetimes.alive_up_to(length);
  const double sampled = real(std::reduce(stretch.newborn_bytes.begin(), stretch.newborn_bytes.end()));
  std::array<Part, kNewbornParts> parts;
  double with_this = all;
  for (size_t i = 0; i < kNewbornParts; ++i) {
    const double later = lifetimes.alive_up_to(length * real(kNewbornParts - 1 - i) / kNewbornParts);
    const double share = ratio(std::exchange(with_this, later) - later, all);
    parts.at(i) = {share, share * sampled, i < stretch.newborn_bytes.size() ? real(stretch.newborn_bytes[i]) : 0};
  }
  return parts;
}

}  // namespace

std::vector<SurvivorFlow::Stretch> SurvivorFlow::divided(std::vector<Stretch> stretches, const LifetimeTable& lifetimes,
                                                         double sample_bytes) {
  double by_chance = 0;
  double spread = 0;
  for (const Stretch& stretch : stretches) {
    for (const Part& part : parts_of(stretch, lifetimes)) {
      by_chance += sample_bytes * part.expected_bytes * (1 - part.share);
      spread += std::pow(part.sampled_bytes - part.expected_bytes, 2);
    }
  }
  const double real_share = ratio(spread - by_chance, spread);
  constexpr double kWorthDividing = 0.3;
  if (real_share < kWorthDividing) return stretches;

  std::vector<Stretch> all;
  all.reserve(stretches.size() * kNewbornParts);
  for (const Stretch& stretch : stretches) {
    const double length = (stretch.to - stretch.from) / kNewbornParts;
    double from = stretch.from;
    for (const Part& part : parts_of(stretch, lifetimes)) {
      // A part in which no sample is expected tells nothing.
      const double prior = sample_bytes / 4;
      const double rate = 1 + real_share * (ratio(part.sampled_bytes + prior, part.expected_bytes + prior) - 1);
      all.push_back({from, std::min(from + length, stretch.to), rate * stretch.found_bytes, stretch.expected_bytes});
      from = all.back().to;
    }
  }
  return all;
}

SurvivorFlow::SurvivorFlow(std::span<const Stretch> stretches) {
  double length = 0;
  double flow = 0;
  const auto rate_in = [](const Stretch& stretch) {
    return std::max(0.0, ratio(stretch.found_bytes, stretch.expected_bytes));
  };
  for (const Stretch& stretch : stretches) {
    length += stretch.to - stretch.from;
    flow += (stretch.to - stretch.from) * rate_in(stretch);
  }
  if (flow <= 0) return;
  double surplus = 0;
  for (const Stretch& stretch : stretches) {
    clocks_.insert(clocks_.end(), {stretch.from, stretch.to});
    surpluses_.push_back(surplus);
    surplus += (stretch.to - stretch.from) * (rate_in(stretch) * length / flow - 1);
    surpluses_.push_back(surplus);
  }
}

double SurvivorFlow::surplus_until(double clock) const {
  const auto next = static_cast<size_t>(std::ranges::upper_bound(clocks_, clock) - clocks_.begin());
  if (next == 0 || next == clocks_.size()) return 0;
  const double along = ratio(clock - clocks_[next - 1], clocks_[next] - clocks_[next - 1]);
  return surpluses_[next - 1] + along * (surpluses_[next] - surpluses_[next - 1]);
}

double SurvivorFlow::mean_rate(double from, double to) const {
  return std::max(0.0, 1 + ratio(surplus_until(to) - surplus_until(from), to - from));
}

double SurvivorFlow::resolution() const {
  if (clocks_.empty()) return std::numeric_limits<double>::infinity();
  return 2 * (clocks_.back() - clocks_.front()) / real(clocks_.size());
}

}  // namespace tenure::model
