#include "model/prediction/batches.h"

#include <algorithm>
#include <cmath>

#include "model/units.h"

namespace tenure::model {
namespace {

// In the first so many parts of its cycle.
double newborn(const Residents& gc, size_t parts = kNewbornParts) {
  const std::vector<uint64_t>& all = gc.collection->estimated.newborn_bytes;
  double bytes = 0;
  for (size_t i = 0; i < std::min(parts, all.size()); ++i) bytes += real(all[i]);
  return bytes;
}

bool ended_a_batch(const Residents& gc) {
  return gc.before > 0 ? gc.alive < gc.before / 2 : newborn(gc, kNewbornParts / 2) == 0;
}

bool is_steady(std::span<const Residents> filling, double rate, double sample_bytes) {
  constexpr double kUnevenness = 0.2;
  double spread = 0;
  double allowed = 0;
  for (const Residents& gc : filling) {
    const double expected = rate * gc.cycle_bytes;
    spread += std::pow(newborn(gc) - expected, 2);
    allowed += 2 * sample_bytes * expected + std::pow(kUnevenness * expected, 2);
  }
  return spread < allowed;
}

// Fills in the few ends that went unseen. Empty if many did: dead objects in old may then be hiding most of them.
std::vector<double> at_regular_gaps(const std::vector<double>& seen) {
  std::vector<double> gaps;
  for (size_t i = 1; i < seen.size(); ++i) gaps.push_back(seen[i] - seen[i - 1]);
  const auto middle = gaps.begin() + std::ssize(gaps) / 2;
  std::ranges::nth_element(gaps, middle);
  std::vector<double> ends{seen.front()};
  double odd = 0;
  for (const double end : std::span(seen).subspan(1)) {
    const double from = ends.back();
    const auto batches = std::lround(ratio(end - from, *middle));
    odd += std::abs(static_cast<double>(batches) - 1);
    constexpr double kMostOdd = 0.15;
    if (odd > kMostOdd * real(seen.size())) return {};
    for (int64_t i = 1; i <= batches; ++i)
      ends.push_back(std::lerp(from, end, static_cast<double>(i) / static_cast<double>(batches)));
  }
  return ends;
}

}  // namespace

std::optional<Batches> Batches::find(const Recording& recording, std::span<const Residents> residents,
                                     double sample_scale, const std::function<double(const Collection&)>& alive_after) {
  std::vector<Residents> ending;
  std::vector<Residents> filling;
  for (const Residents& gc : residents) (ended_a_batch(gc) ? ending : filling).push_back(gc);
  constexpr size_t kFewest = 6;
  // A collection of old also lets go of all that its dead objects held.
  const auto looks =
      std::ranges::count_if(recording.collections, [](const Collection& one) { return one.estimated.saw_old; });
  if (ending.size() < kFewest + static_cast<size_t>(looks) || filling.size() < std::max(kFewest, ending.size() / 4))
    return std::nullopt;
  const Residents ended = combined(ending);
  const Residents filled = combined(filling);
  double rate = 0;
  for (const Residents& gc : filling) rate += newborn(gc) / filled.cycle_bytes;

  Batches batches;
  batches.rate_ = rate * sample_scale;
  double before_ends = 0;
  double without_ends = 0;
  for (const Residents& gc : ending) {
    const double since =
        std::clamp(ratio(alive_after(*gc.collection) - gc.alive * sample_scale, batches.rate_), 0.0, gc.cycle_bytes);
    batches.ends_.push_back(real(gc.collection->measured.allocated_bytes) - since);
    const double parts = std::floor((1 - ratio(since, gc.cycle_bytes)) * kNewbornParts);
    before_ends += newborn(gc, static_cast<size_t>(parts));
    without_ends += rate * gc.cycle_bytes * parts / kNewbornParts;
  }
  constexpr double kStray = 0.1;
  const Totals& totals = recording.summary.totals;
  // Young GCs tell nothing of what is born old.
  if (real(totals.measured_direct_bytes) > kStray * rate * real(totals.allocated_bytes)) return std::nullopt;
  const bool whole = ended.alive < kStray * ended.before && filled.alive > (1 - kStray) * filled.before &&
                     before_ends < kStray * without_ends;
  if (!whole || !is_steady(filling, rate, ratio(totals.sampled.variance, totals.sampled.bytes))) return std::nullopt;
  batches.ends_ = at_regular_gaps(batches.ends_);
  constexpr double kMostOfTheTime = 0.8;
  const bool throughout = !batches.ends_.empty() && batches.ends_.back() - batches.ends_.front() >
                                                        kMostOfTheTime * (ended.cycle_bytes + filled.cycle_bytes);
  return throughout ? std::optional(batches) : std::nullopt;
}

double Batches::alive(double from, double to, double now) const {
  // Outside the recording, batches of the mean length go on.
  const double mean = (ends_.back() - ends_.front()) / real(ends_.size() - 1);
  const auto next = std::ranges::upper_bound(ends_, now);
  double began = next == ends_.begin() ? ends_.front() : *std::prev(next);
  if (next == ends_.begin() || next == ends_.end()) began += std::floor((now - began) / mean) * mean;
  return rate_ * std::max(0.0, to - std::max(from, began));
}

}  // namespace tenure::model
