#include "model/prediction/survivor_flow.h"

#include <algorithm>
#include <limits>

#include "model/units.h"

namespace tenure::model {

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
