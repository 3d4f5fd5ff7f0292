#include "model/prediction/workload.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "model/analysis/old_collections.h"
#include "model/units.h"

namespace tenure::model {
namespace {

double relative_error(const Estimate& estimate) {
  constexpr double kWithoutEvidence = 0.25;
  return estimate.bytes > 0 ? std::min(kWithoutEvidence, std::sqrt(std::max(0.0, estimate.variance)) / estimate.bytes)
                            : kWithoutEvidence;
}

struct Line {
  double base = 0;
  double slope = 0;
};

// Least squares, with the base kept between a tenth and two thirds of the mean: pauses that all copy about the same
// cannot tell the fixed cost from the cost of copying.
Line fit_pauses(const std::vector<double>& bytes, const std::vector<double>& seconds) {
  const double mean_bytes = sum_of(bytes) / real(bytes.size());
  const double mean_seconds = sum_of(seconds) / real(seconds.size());
  double spread = 0;
  double together = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    spread += (bytes[i] - mean_bytes) * (bytes[i] - mean_bytes);
    together += (bytes[i] - mean_bytes) * (seconds[i] - mean_seconds);
  }
  const double base =
      std::clamp(mean_seconds - ratio(together, spread) * mean_bytes, mean_seconds / 10, mean_seconds * 2 / 3);
  return {base, ratio(mean_seconds - base, mean_bytes)};
}

bool is_plain_young(const Measured& measured) {
  return measured.young_collections > 0 && measured.promoted_bytes && measured.before && measured.pause_us;
}

bool frees_buffers(const Recording& recording, StackId requester) {
  return std::ranges::any_of(recording.frames(requester), [&](FrameId frame) {
    const std::string& holder = recording.text(recording.method(frame).class_name);
    return holder == "java.nio.Bits" || holder == "sun.nio.ch.FileChannelImpl";
  });
}

}  // namespace

Workload::Workload(const Recording& recording, const Lifetimes& lifetimes)
    : SiteLifetimes(recording, lifetimes),
      sampling_error(relative_error(recording.summary.totals.estimated_promoted)),
      settings(GcSettings::of(recording.jvm, recording.known_flags)),
      allocated_bytes(real(recording.summary.totals.allocated_bytes)),
      seconds(seconds_of(recording.summary.totals.elapsed_us)),
      from_launch(is_from_launch(recording)),
      settled(ends_settled(recording)),
      // Most of what is in Eden when the agent starts is the unused part of a TLAB.
      bytes_at_launch(from_launch ? std::min(real(recording.jvm.young_bytes_at_start), 300.0 * kKiB) : 0),
      clock_at_start(whole_clock(recording) - allocated_bytes) {
  read_young_collections(recording);
  read_eden_fill(recording);
  compare_with_counts(recording);
  const LifetimeTable all = all_sites();
  read_flow(recording, all);
  const std::vector<Residents> residents = residents_at_each_gc(recording);
  batches = Batches::find(recording, residents, amount, [this](const Collection& one) { return found_alive(one); });
  // Young GCs that see each batch die are not being fooled by dead objects.
  if (batches) {
    count_start_up_as_batches();
  } else {
    nepotism = Nepotism::find(recording, residents, all);
  }
  read_old_collections(recording);
}

double Workload::ageless_share_born(double from, double to) const {
  if (ageless_births.empty()) return ratio(to - from, allocated_bytes);
  const auto born_before = [&](double clock) {
    const auto next = std::ranges::lower_bound(ageless_births, clock, {}, &std::pair<double, double>::first);
    return next == ageless_births.begin() ? 0 : std::prev(next)->second;
  };
  return born_before(to) - born_before(from);
}

void Workload::read_young_collections(const Recording& recording) {
  std::vector<double> live;
  std::vector<double> pauses;
  for (const Collection& collection : recording.collections) {
    const Measured& measured = collection.measured;
    if (!is_plain_young(measured)) continue;
    live.push_back(real(measured.after.survivor_bytes() + measured.promoted_bytes.value_or(0)));
    pauses.push_back(seconds_of(measured.pause_us.value_or(0)));
    const HeapShape before = measured.before.value_or(HeapShape{});
    mean_young_bytes +=
        real(before.eden.used +
             (settings.collector == Collector::g1 ? before.survivor1.capacity : 2 * measured.survivor_limit_bytes));
    had_high_threshold = measured.threshold > 2U;
  }
  young_collections = live.size();
  constexpr Line kUsualPause{0.001, 1e-9};
  const Line line = live.empty() ? kUsualPause : fit_pauses(live, pauses);
  pause_base_seconds = line.base;
  pause_seconds_per_byte = line.slope;
  mean_young_bytes = ratio(mean_young_bytes, real(live.size()));
}

void Workload::read_eden_fill(const Recording& recording) {
  constexpr size_t kLearningCollections = 24;
  constexpr double kUsualFill = 0.99;
  const std::vector<double> fills = recording.eden_fills();
  const auto plausible = [](double fill) { return std::clamp(fill, 0.01, 1.0); };
  const auto learnt = std::span(fills).subspan(from_launch ? std::min(kLearningCollections, fills.size() / 2) : 0);
  eden_fill = learnt.empty() ? kUsualFill : plausible(sum_of(learnt) / real(learnt.size()));
  if (!from_launch || recording.collections.empty() || recording.missed_collections > 0) return;
  const Measured& first = recording.collections.front().measured;
  const double emptied = real(first.before.value_or(HeapShape{}).eden.used);
  first_eden_fills = {emptied > 0 && is_plain_young(first) ? plausible(real(first.allocated_bytes) / emptied)
                                                           : eden_fill};
  for (const double fill : std::span(fills).first(fills.size() - learnt.size()))
    first_eden_fills.push_back(plausible(fill));
}

// The JVM's counts are exact, but some are of space and not of objects.
void Workload::compare_with_counts(const Recording& recording) {
  double space = 0;
  double objects = 0;
  double sampled = 0;
  for (const Collection& collection : recording.collections) {
    const Measured& measured = collection.measured;
    // At first the survivors of an attached JVM hold objects that were never sampled.
    if (!is_plain_young(measured) || (recording.jvm.attached && collection.index <= kMaxAge)) continue;
    space += real(measured.after.survivor_bytes());
    objects += real(sum_of(measured.age_bytes) + sum_of(measured.previous_age_bytes));
    sampled += real(sum_of(collection.estimated.age_bytes));
  }
  const Totals& totals = recording.summary.totals;
  // With few samples a ratio says little.
  const double prior = 10 * ratio(totals.sampled.bytes, real(totals.samples));
  const auto factor = [&](double counted, double estimated) {
    return std::clamp(ratio(counted + prior, estimated + prior), 0.5, 2.0);
  };
  const double in_young = factor(space, sampled);
  const double in_old = factor(real(totals.measured_promoted_bytes), totals.estimated_promoted.bytes);
  // Without an age table, all that is known is that objects take no more than the space used.
  amount = objects > 0 ? factor(objects, sampled) : std::min({1.0, in_young, in_old});
  survivor_waste = in_young / amount;
  promotion_waste = in_old / amount;
}

double Workload::in_survivors(const Measured& measured) const {
  return measured.age_bytes.empty() ? real(measured.after.survivor_bytes()) / survivor_waste
                                    : real(sum_of(measured.age_bytes));
}

double Workload::found_alive(const Collection& collection) const {
  const Measured& measured = collection.measured;
  return in_survivors(measured) + (is_plain_young(measured)
                                       ? real(measured.promoted_bytes.value_or(0)) / promotion_waste
                                       : collection.estimated.promoted.bytes * amount);
}

void Workload::read_flow(const Recording& recording, const LifetimeTable& all) {
  LifetimeTable mortal;
  mortal.add(all, amount);
  double ageless = 0;
  for (const Site& site : sites) ageless += site.ageless_bytes * amount;
  std::vector<SurvivorFlow::Stretch> stretches;
  std::vector<double> carried;  // in the survivor space when each began
  std::vector<double> ageless_in;
  double left = 0;
  double from = std::numeric_limits<double>::infinity();
  for (const Collection& collection : recording.collections) {
    const Measured& measured = collection.measured;
    if (!measured.empties_eden()) continue;
    if (collection.index == 0 && from_launch) from = 0;
    const double to = real(measured.allocated_bytes) - clock_at_start;
    const bool counted = is_plain_young(measured);
    if ((counted || measured.full_collections > 0) && to > from) {
      const double live = counted ? found_alive(collection) : real(sum_of(collection.estimated.newborn_bytes)) * amount;
      ageless_in.push_back(ageless_share_born(from, to) * ageless);
      stretches.push_back(
          {from, to, live - ageless_in.back(), mortal.alive_up_to(to - from), collection.estimated.newborn_bytes});
      carried.push_back(counted ? left : 0);
    }
    left = in_survivors(measured);
    from = to;
  }
  // The JVM counts all that is alive. What the curves leave unexplained was carried over from the collection before.
  double unexplained = 0;
  for (const SurvivorFlow::Stretch& stretch : stretches) unexplained += stretch.found_bytes - stretch.expected_bytes;
  const double still_alive = std::clamp(ratio(unexplained, sum_of(carried)), 0.0, 1.0);
  for (size_t i = 0; i < stretches.size(); ++i) {
    // When ageless objects were born is known only roughly, so beside many of them little can be told of the others.
    const auto near = std::span(ageless_in).first(std::min(ageless_in.size(), i + 2)).subspan(excess(i, 2));
    const double doubt = sum_of(near);
    stretches[i].found_bytes += doubt - still_alive * carried[i];
    stretches[i].expected_bytes += doubt;
  }
  const Estimate& sampled = recording.summary.totals.sampled;
  flow = SurvivorFlow::divided(stretches, mortal, ratio(sampled.variance, sampled.bytes));
}

// A site whose objects die with the batches leaves none behind, which its curve alone cannot tell.
void Workload::count_start_up_as_batches() {
  for (Site& site : sites) {
    const LifetimeTable& longest = site.lifetimes.at(index_of(Reading::longest));
    if (site.id && longest.alive_at(allocated_bytes) < 0.9 * longest.alive_at(kMiB)) site.ageless_bytes = 0;
  }
}

void Workload::read_old_collections(const Recording& recording) {
  unsampled_old_bytes = real(recording.jvm.tenured_bytes_at_start);
  double fulls = 0;
  for (size_t position = 0; position < recording.collections.size(); ++position) {
    const Collection& collection = recording.collections[position];
    const Measured& measured = collection.measured;
    const double clock = real(measured.allocated_bytes) - clock_at_start;
    const auto& committed = measured.after.metaspace_committed;
    if (committed && (metaspace.empty() || metaspace.back().second != *committed))
      metaspace.emplace_back(clock, *committed);
    unsampled_old_bytes = std::min(unsampled_old_bytes, real(measured.after.tenured.used));
    if (measured.kind != PauseKind::full) continue;
    full_pause_seconds += seconds_of(measured.pause_us.value_or(0));
    fulls += measured.pause_us ? 1 : 0;
    needs_explicit_gc |= frees_buffers(recording, measured.requester);
    const FullGcTrigger trigger = trigger_of(recording, position);
    if (!comes_from_filling(trigger) && trigger != FullGcTrigger::unknown &&
        trigger != FullGcTrigger::requested_by_tool) {
      forced.push_back({clock, trigger == FullGcTrigger::system_gc, trigger == FullGcTrigger::metaspace_threshold});
    }
  }
  full_pause_seconds = ratio(full_pause_seconds, fulls);
}

}  // namespace tenure::model
