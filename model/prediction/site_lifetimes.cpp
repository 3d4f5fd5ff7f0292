#include "model/prediction/site_lifetimes.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "model/lifetime_bins.h"
#include "model/prediction/constant_hazard.h"
#include "model/prediction/fixed_lifetime.h"
#include "model/units.h"

namespace tenure::model {
namespace {

using Births = SiteLifetimes::Births;
using Site = SiteLifetimes::Site;

constexpr std::array kReadings{Reading::shortest, Reading::likely, Reading::longest};

double last_look_clock(const Recording& recording) {
  const auto backwards = std::views::reverse(recording.collections);
  const auto look =
      std::ranges::find_if(backwards, [](const Collection& collection) { return collection.estimated.saw_old; });
  return look == backwards.end() ? 0 : real(look->measured.allocated_bytes);
}

struct StartUp {
  double part = 0;  // of what was promoted and never looked at again
  Births births;    // shares of that part
};

// Without an old collection nobody knows how long promoted objects live. But what was promoted beyond the rate of the
// recording's last third is start-up's, and most of start-up's objects stay.
StartUp find_start_up(const Recording& recording) {
  const double allocated = real(recording.summary.totals.allocated_bytes);
  if (!is_from_launch(recording) || last_look_clock(recording) > allocated / 2) return {};
  // The samples' error would pass for a surplus.
  const auto promoted = [](const Collection& collection) {
    return collection.measured.promoted_bytes ? real(*collection.measured.promoted_bytes)
                                              : collection.estimated.promoted.bytes;
  };
  double late = 0;
  for (const Collection& collection : recording.collections) {
    if (real(collection.measured.allocated_bytes) > allocated * 2 / 3) late += promoted(collection);
  }
  Births births;
  double all = 0;
  double beyond = 0;
  double previous = 0;
  for (const Collection& collection : recording.collections) {
    const double clock = real(collection.measured.allocated_bytes);
    const double more = promoted(collection) - late * ratio(clock - previous, allocated / 3);
    all += promoted(collection);
    // Most of it had overflowed, or had waited one collection.
    if (more > 0 && clock < allocated * 2 / 3) {
      births.emplace_back(std::max(0.0, previous - (clock - previous) / 4), more);
      beyond += more;
    }
    previous = clock;
  }
  for (auto& [clock, share] : births) share /= beyond;
  constexpr double kStays = 0.75;
  return {kStays * std::clamp(ratio(all - 3 * late, all), 0.0, 1.0), births};
}

struct Fit {
  Site site;
  Births ageless_births;  // in bytes
  double unseen_share = 0;
};

Fit fit_group(const Recording& recording, const Lifetimes& lifetimes, const StartUp& start_up, const SiteGroup& group) {
  const Totals& totals = recording.summary.totals;
  const double share = ratio(group.allocated.bytes, totals.sampled.bytes);
  const double bytes = share * real(totals.allocated_bytes);
  const std::vector<LifetimeCell> cells = lifetimes.cells(group.sites, LifetimeUnit::allocated_bytes);
  const SurvivalCurve curve(cells);
  const double ageless_from = whole_clock(recording) / 4;
  const double ageless = ageless_share(curve, ageless_from);
  const double unseen = unseen_share(curve, ageless_from);
  const double staying = ageless + unseen * start_up.part;

  Fit fit{.site = {.share = share, .observed_promoted_bytes = group.promoted.bytes, .ageless_bytes = staying * bytes},
          .unseen_share = unseen * (1 - start_up.part) * share};
  const std::vector<SurvivalCurve::Step> likely =
      with_constant_hazard(curve, cells, staying).value_or(with_sharp_cliffs(curve));
  for (const Reading reading : kReadings) {
    fit.site.lifetimes.at(index_of(reading))
        .add(reading == Reading::likely ? likely : curve.steps(), share, reading, ageless_from, 1 - start_up.part);
  }
  for (const LifetimeCell& cell : lifetimes.cells(group.sites, LifetimeUnit::object_size)) {
    fit.site.large.emplace_back(static_cast<uint64_t>(lifetime_of_bin(cell.key.dead_bin)),
                                ratio(real(cell.bytes), curve.bytes()));
  }

  for (const auto& [clock, part] : start_up.births)
    fit.ageless_births.emplace_back(clock, part * unseen * start_up.part * bytes);
  // An object that still lives was born its age before the last look, and is the likelier ageless the older it is.
  const double last_look = last_look_clock(recording);
  const double look = last_look > 0 ? last_look : real(totals.allocated_bytes);
  for (const LifetimeCell& cell : cells) {
    const double age = lifetime_of_bin(cell.key.alive_bin);
    if (cell.key.dead_bin != 0 || ageless == 0 || age == 0) continue;
    fit.ageless_births.emplace_back(std::max(0.0, look - age), real(cell.bytes) * ratio(ageless, curve.surviving(age)));
  }
  return fit;
}

void merge(SiteGroup& pool, const SiteGroup& group) {
  pool.add(group);
  pool.sites.append_range(group.sites);
}

// Few samples, or a pool of sites that have few. Objects that are born old are seen at other times than the rest, and
// cannot share a curve with them.
bool is_thin(const SiteGroup& group) {
  constexpr uint64_t kEnough = 1000;
  return group.promoted_samples > 0 && (group.promoted_samples < kEnough || group.sites.size() > 1) &&
         !is_born_old(main_cause(group.by_cause));
}

// A curve from few samples has wide steps, and many such curves add up to a blur. So one curve for all of them gives
// the sum, and their own curves only share it out.
void share_out(Fit whole, std::span<Fit* const> parts) {
  Site sum;
  for (const Fit* part : parts) {
    for (size_t i = 0; i < sum.lifetimes.size(); ++i) sum.lifetimes.at(i).add(part->site.lifetimes.at(i), 1);
    sum.ageless_bytes += part->site.ageless_bytes;
  }
  for (Fit* part : parts) {
    Site& site = part->site;
    const auto share = [&](double own, double all) {
      constexpr double kRounding = 1e-9;
      return all > kRounding ? own / all : ratio(site.observed_promoted_bytes, whole.site.observed_promoted_bytes);
    };
    for (size_t i = 0; i < sum.lifetimes.size(); ++i) {
      site.lifetimes.at(i) = site.lifetimes.at(i).changed([&](double age, double alive) {
        // The common curve errs where sites take turns in step with the GCs. No site keeps more than it allocates.
        return std::min(site.share,
                        whole.site.lifetimes.at(i).alive_at(age) * share(alive, sum.lifetimes.at(i).alive_at(age)));
      });
    }
    site.ageless_bytes = whole.site.ageless_bytes * share(site.ageless_bytes, sum.ageless_bytes);
    part->ageless_births = std::exchange(whole.ageless_births, {});
    part->unseen_share = std::exchange(whole.unseen_share, 0);
  }
}

}  // namespace

double whole_clock(const Recording& recording) {
  return std::max(real(recording.summary.totals.allocated_bytes),
                  recording.collections.empty() ? 0 : real(recording.collections.back().measured.allocated_bytes));
}

bool is_from_launch(const Recording& recording) { return !recording.jvm.attached && recording.window_start_us == 0; }

SiteLifetimes::SiteLifetimes(const Recording& recording, const Lifetimes& lifetimes) {
  constexpr size_t kOwnCurves = 16;
  std::vector<SiteGroup> groups = group_sites(recording, Grouping::site);
  const size_t named = std::min(groups.size(), kOwnCurves);
  std::array<SiteGroup, 2> rest;  // without and with promotion
  for (const SiteGroup& group : std::span(groups).subspan(named))
    merge(rest.at(group.promoted_samples > 0 ? 1 : 0), group);
  groups.resize(named);
  std::ranges::copy_if(rest, std::back_inserter(groups), [](const SiteGroup& pool) { return pool.samples > 0; });

  const StartUp start_up = find_start_up(recording);
  std::vector<Fit> fits(groups.size());
  std::vector<Fit*> thin;
  SiteGroup all_thin;
  for (size_t i = 0; i < groups.size(); ++i) {
    fits[i] = fit_group(recording, lifetimes, start_up, groups[i]);
    if (i < named) fits[i].site.id = groups[i].example.site;
    if (!is_thin(groups[i])) continue;
    thin.push_back(&fits[i]);
    merge(all_thin, groups[i]);
  }
  if (thin.size() > 1) share_out(fit_group(recording, lifetimes, start_up, all_thin), thin);

  for (Fit& fit : fits) {
    sites.push_back(std::move(fit.site));
    unseen_share += fit.unseen_share;
    if (is_from_launch(recording)) std::ranges::copy(fit.ageless_births, std::back_inserter(ageless_births));
  }
  std::ranges::sort(ageless_births);
  double total = 0;
  for (auto& [clock, bytes] : ageless_births) bytes = total += bytes;
  for (auto& [clock, bytes] : ageless_births) bytes = ratio(bytes, total);
}

LifetimeTable SiteLifetimes::all_sites() const {
  LifetimeTable all;
  for (const Site& site : sites) all.add(site.lifetimes.at(index_of(Reading::likely)), 1);
  return all;
}

}  // namespace tenure::model
