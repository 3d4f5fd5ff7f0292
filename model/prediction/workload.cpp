#include "model/prediction/workload.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "model/analysis/old_collections.h"
#include "model/lifetime_bins.h"

namespace tenure::model {
namespace {

constexpr size_t kOwnCurves = 16;

// The lifetime evidence runs from the start of the recording, even in a window.
double whole_clock(const Recording& recording) {
  return std::max(real(recording.summary.totals.allocated_bytes),
                  recording.collections.empty() ? 0 : real(recording.collections.back().measured.allocated_bytes));
}

double last_look_clock(const Recording& recording) {
  const auto backwards = std::views::reverse(recording.collections);
  const auto look =
      std::ranges::find_if(backwards, [](const Collection& collection) { return collection.estimated.saw_old; });
  return look == backwards.end() ? 0 : real(look->measured.allocated_bytes);
}

struct Line {
  double base = 0;
  double slope = 0;
};

// Least squares, with the base kept between a tenth and two thirds of the mean: pauses that all copy about the same
// cannot tell the fixed cost from the cost of copying.
Line fit_pauses(const std::vector<double>& bytes, const std::vector<double>& seconds) {
  const double mean_bytes = std::reduce(bytes.begin(), bytes.end()) / real(bytes.size());
  const double mean_seconds = std::reduce(seconds.begin(), seconds.end()) / real(seconds.size());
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

std::vector<double> swings_of(const std::vector<double>& live) {
  constexpr size_t kNeighbours = 4;
  constexpr size_t kMost = 600;
  std::vector<double> swings;
  for (size_t i = live.size() - std::min(live.size(), kMost); i < live.size(); ++i) {
    const auto near = std::span(live).first(std::min(live.size(), i + kNeighbours + 1)).subspan(excess(i, kNeighbours));
    swings.push_back(live[i] - std::reduce(near.begin(), near.end()) / real(near.size()));
  }
  return swings;
}

}  // namespace

Workload::Workload(const Recording& recording, const Lifetimes& lifetimes)
    : settings(GcSettings::of(recording.jvm, recording.known_flags)),
      allocated_bytes(real(recording.summary.totals.allocated_bytes)),
      seconds(seconds_of(recording.summary.totals.elapsed_us)),
      from_launch(!recording.jvm.attached && recording.window_start_us == 0),
      // Most of what is in Eden when the agent starts is the unused part of a TLAB.
      bytes_at_launch(from_launch ? std::min(real(recording.jvm.young_bytes_at_start), 300.0 * kKiB) : 0),
      clock_at_start_(whole_clock(recording) - allocated_bytes) {
  find_start_up(recording);
  read_sites(recording, lifetimes);
  read_young_collections(recording);
  read_old_collections(recording);
}

// Without an old collection nobody knows how long promoted objects live. But what was promoted beyond the rate of the
// recording's last third is start-up's, and start-up's objects stay.
void Workload::find_start_up(const Recording& recording) {
  if (!from_launch || last_look_clock(recording) > allocated_bytes / 2) return;
  double late = 0;
  for (const Collection& collection : recording.collections) {
    if (real(collection.measured.allocated_bytes) > allocated_bytes * 2 / 3)
      late += collection.estimated.promoted.bytes;
  }
  double all = 0;
  double beyond = 0;
  double previous = 0;
  for (const Collection& collection : recording.collections) {
    const double clock = real(collection.measured.allocated_bytes);
    const double more = collection.estimated.promoted.bytes - late * ratio(clock - previous, allocated_bytes / 3);
    all += collection.estimated.promoted.bytes;
    // Most of it had overflowed, or had waited one collection.
    if (more > 0 && clock < allocated_bytes * 2 / 3) {
      start_up_births_.emplace_back(std::max(0.0, previous - (clock - previous) / 4), more);
      beyond += more;
    }
    previous = clock;
  }
  start_up_part_ = std::clamp(ratio(all - 3 * late, all), 0.0, 1.0);
  for (auto& [clock, share] : start_up_births_) share /= beyond;
}

void Workload::add_site(const Recording& recording, const Lifetimes& lifetimes, const SiteGroup& group, bool pooled) {
  const double ageless_from = whole_clock(recording) / 4;
  const std::vector<LifetimeCell> cells = lifetimes.cells(group.sites, LifetimeUnit::allocated_bytes);
  const SurvivalCurve curve(cells);
  Site& site =
      sites.emplace_back(pooled ? std::nullopt : std::optional(group.example.site),
                         ratio(group.allocated.bytes, recording.summary.totals.sampled.bytes), group.promoted.bytes);
  for (const Reading reading : {Reading::shortest, Reading::likely, Reading::longest}) {
    site.lifetimes.at(index_of(reading)).add(curve, site.share, reading, ageless_from, 1 - start_up_part_);
  }
  const double ageless = ageless_share(curve, ageless_from);
  const double unseen = model::unseen_share(curve, ageless_from) * site.share;
  site.ageless_bytes = (ageless * site.share + unseen * start_up_part_) * allocated_bytes;
  unseen_share += unseen * (1 - start_up_part_);
  for (const auto& [clock, share] : start_up_births_)
    ageless_births.emplace_back(clock, share * unseen * start_up_part_ * allocated_bytes);
  for (const LifetimeCell& cell : lifetimes.cells(group.sites, LifetimeUnit::object_size)) {
    site.large.emplace_back(static_cast<uint64_t>(lifetime_of_bin(cell.key.dead_bin)),
                            ratio(real(cell.bytes), curve.bytes()));
  }

  // An object that still lives was born its age before the last look, and is the likelier ageless the older it is.
  const double look = last_look_clock(recording) > 0 ? last_look_clock(recording) : allocated_bytes;
  for (const LifetimeCell& cell : cells) {
    const double age = lifetime_of_bin(cell.key.alive_bin);
    if (cell.key.dead_bin != 0 || ageless == 0 || age == 0) continue;
    ageless_births.emplace_back(std::max(0.0, look - age), real(cell.bytes) * ratio(ageless, curve.surviving(age)));
  }
}

void Workload::read_sites(const Recording& recording, const Lifetimes& lifetimes) {
  std::array<SiteGroup, 2> pools;  // without and with promotion
  for (const SiteGroup& group : group_sites(recording, Grouping::site)) {
    if (sites.size() < kOwnCurves) {
      add_site(recording, lifetimes, group, false);
      continue;
    }
    SiteGroup& pool = pools.at(group.promoted_samples > 0 ? 1 : 0);
    pool.add(group);
    pool.sites.insert(pool.sites.end(), group.sites.begin(), group.sites.end());
  }
  for (const SiteGroup& pool : pools) {
    if (pool.samples > 0) add_site(recording, lifetimes, pool, true);
  }

  if (!from_launch) ageless_births.clear();
  std::ranges::sort(ageless_births);
  double total = 0;
  for (const auto& [clock, bytes] : ageless_births) total += bytes;
  for (auto& [clock, bytes] : ageless_births) bytes = ratio(bytes, total);

  const Estimate& promoted = recording.summary.totals.estimated_promoted;
  constexpr double kWithoutEvidence = 0.25;
  sampling_error = promoted.bytes > 0
                       ? std::min(kWithoutEvidence, std::sqrt(std::max(0.0, promoted.variance)) / promoted.bytes)
                       : kWithoutEvidence;
}

void Workload::read_young_collections(const Recording& recording) {
  std::vector<double> live;
  std::vector<double> pauses;
  double survivor_space = 0;
  double survivor_objects = 0;
  for (const Collection& collection : recording.collections) {
    const Measured& measured = collection.measured;
    if (measured.young_collections + measured.full_collections == 0) continue;
    if (!measured.promoted_bytes || !measured.before || !measured.pause_us) continue;
    live.push_back(real(measured.after.survivor_bytes() + *measured.promoted_bytes));
    pauses.push_back(seconds_of(*measured.pause_us));
    mean_young_bytes +=
        real(measured.before->eden.used + (settings.collector == Collector::g1 ? measured.before->survivor1.capacity
                                                                               : 2 * measured.survivor_limit_bytes));
    had_high_threshold = measured.threshold > 2U;
    // At first the survivors of an attached JVM hold objects that were never sampled.
    if (!recording.jvm.attached || collection.index > kMaxAge) {
      survivor_space += real(measured.after.survivor_bytes());
      survivor_objects += real(sum_of(collection.estimated.age_bytes));
    }
  }
  constexpr double kUsualFill = 0.99;
  constexpr Line kUsualPause{0.001, 1e-9};
  eden_fill = recording.eden_fill().value_or(kUsualFill);
  const Line line = live.empty() ? kUsualPause : fit_pauses(live, pauses);
  pause_base_seconds = line.base;
  pause_seconds_per_byte = line.slope;
  mean_young_bytes = ratio(mean_young_bytes, real(live.size()));
  swings = swings_of(live);

  // With few samples the ratio says more about them than about waste.
  const double prior = 30 * ratio(recording.summary.totals.sampled.bytes, real(recording.summary.totals.samples));
  const auto waste = [&](double space, double bytes) {
    return std::clamp(ratio(space + prior, bytes + prior), 0.75, 2.0);
  };
  survivor_waste = waste(survivor_space, survivor_objects);
  promotion_waste =
      waste(real(recording.summary.totals.measured_promoted_bytes), recording.summary.totals.estimated_promoted.bytes);
}

void Workload::read_old_collections(const Recording& recording) {
  unsampled_old_bytes = real(recording.jvm.tenured_bytes_at_start);
  double fulls = 0;
  for (size_t position = 0; position < recording.collections.size(); ++position) {
    const Collection& collection = recording.collections[position];
    const Measured& measured = collection.measured;
    const double clock = real(measured.allocated_bytes) - clock_at_start_;
    const auto& committed = measured.after.metaspace_committed;
    if (committed && (metaspace.empty() || metaspace.back().second != *committed))
      metaspace.emplace_back(clock, *committed);
    unsampled_old_bytes = std::min(unsampled_old_bytes, real(measured.after.tenured.used));
    if (measured.kind != PauseKind::full) continue;
    full_pause_seconds += seconds_of(measured.pause_us.value_or(0));
    fulls += measured.pause_us ? 1 : 0;
    const FullGcTrigger trigger = trigger_of(recording, position);
    if (!comes_from_filling(trigger) && trigger != FullGcTrigger::unknown &&
        trigger != FullGcTrigger::requested_by_tool) {
      forced.push_back({clock, trigger == FullGcTrigger::system_gc, trigger == FullGcTrigger::metaspace_threshold});
    }
  }
  full_pause_seconds = ratio(full_pause_seconds, fulls);
}

}  // namespace tenure::model
