#include "model/prediction/heap_simulation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "model/prediction/size_policy.h"
#include "model/shadow_metaspace.h"
#include "model/units.h"

namespace tenure::model {
namespace {

// Of a longer run only the first blocks of collections are all simulated. The others are spread over the rest.
constexpr int kBlocks = 15;
constexpr int kWholeBlocks = 3;
constexpr int kBlockCollections = 40;
constexpr double kWarmUpCollections = 48;

// Typical space per byte copied. Only the ratio between two collectors is used.
double usual_waste(Collector collector) {
  if (collector == Collector::g1) return 1.3;
  return collector == Collector::parallel ? 1.08 : 1;
}

std::vector<double> forced_clocks(const Workload& workload, const GcSettings& settings) {
  const bool stops_for_metaspace = settings.collector == Collector::serial || settings.collector == Collector::parallel;
  const bool same_metaspace = settings.get("MetaspaceSize") == workload.settings.get("MetaspaceSize") &&
                              settings.collector == workload.settings.collector;
  std::vector<double> clocks;
  for (const Workload::ForcedGc& gc : workload.forced) {
    if (gc.metaspace ? same_metaspace : !gc.explicit_call || settings.get("DisableExplicitGC") != 1U)
      clocks.push_back(gc.clock);
  }
  if (!same_metaspace && stops_for_metaspace && workload.from_launch) {
    constexpr uint64_t kUsualMetaspaceSize = 21'807'104;
    ShadowMetaspace metaspace(
        {.flags = {{"MetaspaceSize", std::to_string(settings.get("MetaspaceSize").value_or(kUsualMetaspaceSize))}}});
    for (const auto& [clock, committed] : workload.metaspace) {
      if (committed < metaspace.threshold()) continue;
      clocks.push_back(clock);
      metaspace.resize(committed);
    }
  }
  std::ranges::sort(clocks, std::greater{});
  return clocks;
}

class Simulation {
 public:
  // `lifetimes` has a table for each of the workload's sites.
  Simulation(const Workload& workload, const GcSettings& settings, const Variation& variation,
             std::span<const LifetimeTable> lifetimes, bool by_site)
      : workload_(workload),
        variation_(variation),
        site_lifetimes_(lifetimes),
        amount_(workload.amount * variation.amount),
        geometry_(HeapGeometry::of(settings)),
        policy_(geometry_, workload.from_launch ? 0 : workload.mean_young_bytes,
                !workload.from_launch && workload.had_high_threshold),
        forced_(forced_clocks(workload, settings)),
        waste_change_(usual_waste(settings.collector) / usual_waste(workload.settings.collector)),
        old_bytes_(workload.unsampled_old_bytes) {
    for (size_t i = 0; i < lifetimes.size(); ++i) add_site(workload.sites[i], lifetimes[i]);
    if (by_site) outcome_.by_site.resize(workload.sites.size());
  }

  Outcome run() {
    // A JVM that has been running has full survivors and a settled policy.
    if (!workload_.from_launch) {
      clock_ = -kWarmUpCollections * cycle_bytes();
      last_old_clock_ = clock_;
      while (clock_ + cycle_bytes() < 0) collect_young(clock_ + cycle_bytes());
      outcome_ = {.by_site = std::vector<double>(outcome_.by_site.size())};
    }
    skipped_ = -clock_;
    for (int block = 0;; ++block) {
      const double start = clock_;
      const double left = workload_.allocated_bytes - position(clock_);
      const double affordable = std::max(1, kBlocks - block) * kBlockCollections * cycle_bytes();
      weight_ = block < kWholeBlocks ? 1 : std::max(1.0, left / affordable);
      int steps = 0;
      while (steps < kBlockCollections && step(start + left / weight_)) ++steps;
      if (steps == 0) return finish();
      skip((weight_ - 1) * (clock_ - start));
    }
  }

 private:
  static constexpr size_t kParts = 4;
  struct Cohort {
    // Parts end at `edges[0]`, the collection, and at each earlier edge.
    std::array<double, kParts + 1> edges{};
    std::array<double, kParts> rates{};
    double ageless = 0;
    double kept = 1;  // the share that has not overflowed
    uint32_t age = 0;
    double alive = 0;
  };

  // In the recording.
  [[nodiscard]] double position(double clock) const { return clock + skipped_; }

  bool step(double end) {
    const double next = clock_ + cycle_bytes();
    if (!forced_.empty() && forced_.back() < position(next)) {
      force_full(std::max(forced_.back() - skipped_, clock_));
      forced_.pop_back();
    } else if (next <= end) {
      collect_young(next);
    } else {
      return false;
    }
    return true;
  }

  void skip(double bytes) {
    ageless_alive_ += ageless_born(clock_ + bytes);
    skipped_ += bytes;
    while (!forced_.empty() && forced_.back() < position(clock_)) forced_.pop_back();
  }

  void add_site(const Workload::Site& site, const LifetimeTable& lifetimes) {
    const TenuringRules& rules = geometry_.rules;
    const auto eden = static_cast<uint64_t>(policy_.eden());
    double direct = 0;
    for (const auto& [size, share] : site.large) {
      // An object misses a TLAB, a fiftieth of Eden, and the rest of Eden itself, in proportion to its size.
      const double misses_tlab = std::min(1.0, real(size) * 50 / policy_.eden());
      const double misses_eden = std::min(1.0, real(size) / policy_.eden());
      if (rules.allocates_in_old({size, false, eden, eden})) {
        direct += share;
      } else if (rules.allocates_in_old({size, true, eden, eden})) {
        direct += share * misses_tlab;
      } else if (rules.allocates_in_old({size, true, 0, eden})) {
        direct += share * misses_eden;
      }
    }
    young_share_.push_back(1 - std::min(direct, 1.0));
    direct_share_ += site.share * (1 - young_share_.back());
    lifetimes_.add(lifetimes, young_share_.back());
    all_lifetimes_.add(site.lifetimes.at(index_of(variation_.reading)), 1);
    ageless_bytes_ += site.ageless_bytes * young_share_.back();
  }

  [[nodiscard]] double cycle_bytes() const {
    const std::vector<double>& first = workload_.first_eden_fills;
    const double fill = collections_ < first.size() ? first[collections_] : workload_.eden_fill;
    return policy_.eden() * fill / std::max(1 - direct_share_, 0.01);
  }
  [[nodiscard]] double seconds(double bytes) const {
    return workload_.seconds * ratio(bytes, workload_.allocated_bytes);
  }

  // The curves only share the batch out among the sites.
  [[nodiscard]] double alive_in_batch(const LifetimeTable& table, const Cohort& cohort) const {
    const double zero = workload_.clock_at_start + skipped_;
    return ratio(table.alive_up_to(cycle_bytes()), all_lifetimes_.alive_up_to(cycle_bytes())) *
           workload_.batches->alive(zero + cohort.edges.back(), zero + cohort.edges.front(), zero + clock_);
  }

  [[nodiscard]] double alive_in(const LifetimeTable& table, const Cohort& cohort) const {
    if (workload_.batches && variation_.reading == Reading::likely) return alive_in_batch(table, cohort);
    const double stretch = variation_.lifetime;
    double alive = 0;
    double younger = table.alive_up_to((clock_ - cohort.edges[0]) / stretch);
    for (size_t i = 0; i < kParts && cohort.edges.at(i + 1) < cohort.edges.at(i); ++i) {
      const double all = table.alive_up_to((clock_ - cohort.edges.at(i + 1)) / stretch);
      alive += cohort.rates.at(i) * (all - std::exchange(younger, all));
    }
    return amount_ * stretch * alive;
  }

  [[nodiscard]] double ageless_born(double until) const {
    return workload_.ageless_share_born(position(clock_), position(until)) * ageless_bytes_ * amount_;
  }

  void begin_collection(double clock) {
    const double ageless = ageless_born(clock) + (clock_ == 0 ? workload_.bytes_at_launch : 0);
    Cohort& born = cohorts_.emplace_back(Cohort{.edges = {clock}, .ageless = ageless});
    // The latest births count most, so they are told apart best.
    double length = workload_.flow.resolution();
    for (size_t i = 0; i < kParts; ++i, length *= 2) {
      const double from = born.edges.at(i + 1) = i + 1 < kParts ? std::max(clock_, clock - length) : clock_;
      born.rates.at(i) = workload_.flow.mean_rate(position(from), position(born.edges.at(i)));
    }
    ++collections_;
    ageless_alive_ += ageless;
    old_bytes_ += direct_share_ * (clock - clock_);
    clock_ = clock;
    for (Cohort& cohort : cohorts_) cohort.alive = cohort.kept * (alive_in(lifetimes_, cohort) + cohort.ageless);
  }

  double promote(Cohort& cohort, double share, PromotionCause cause) {
    for (size_t i = 0; i < outcome_.by_site.size(); ++i) {
      const Workload::Site& site = workload_.sites[i];
      const double alive =
          alive_in(site_lifetimes_[i], cohort) + cohort.ageless * ratio(site.ageless_bytes, ageless_bytes_);
      outcome_.by_site[i] += weight_ * share * cohort.kept * young_share_[i] * alive;
    }
    const double bytes = share * cohort.alive;
    cohort.alive -= bytes;
    cohort.kept *= 1 - share;
    outcome_.by_cause.at(index_of(cause)) += weight_ * bytes;
    return bytes;
  }

  // A collector follows the same roots in the same order each time, so an object that was copied early enough once
  // tends to be again. Returns how far along that order `room` lasts.
  [[nodiscard]] double reach_for(double room) const {
    double low = 0;
    double high = 1;
    for (int step = 0; step < 16; ++step) {
      const double reach = (low + high) / 2;
      double bytes = 0;
      for (const Cohort& cohort : cohorts_)
        bytes += cohort.kept > reach ? cohort.alive * reach / cohort.kept : cohort.alive;
      (bytes > room ? high : low) = reach;
    }
    return low;
  }

  void note_spaces(double weight) {
    outcome_.mean_eden += weight * policy_.eden();
    outcome_.mean_survivor += weight * policy_.survivor();
    outcome_.mean_threshold += weight * policy_.threshold();
  }

  void collect_young(double clock) {
    const double since_last = seconds(clock - clock_);
    begin_collection(clock);
    const uint32_t threshold = policy_.threshold();
    double promoted = 0;
    double demand = 0;
    for (Cohort& cohort : cohorts_) {
      if (TenuringRules::promotes(cohort.age, threshold))
        promoted += promote(cohort, 1, geometry_.rules.cause(cohort.age, threshold, policy_.pressure()));
      demand += cohort.alive;
    }
    const double space = demand * std::max(workload_.survivor_waste * waste_change_, 0.9);
    const double overflow = space > policy_.survivor() ? 1 - policy_.survivor() / space : 0;
    const double reach = overflow > 0 ? reach_for(demand * (1 - overflow)) : 1;
    ages_.clear();
    for (Cohort& cohort : cohorts_) {
      if (cohort.kept > reach) promoted += promote(cohort, 1 - reach / cohort.kept, PromotionCause::survivor_overflow);
      cohort.age = std::min(cohort.age + 1, kMaxAge);
      outcome_.age_bytes.at(cohort.age - 1) += weight_ * cohort.alive;
      add_at_age(ages_, cohort.age, static_cast<uint64_t>(std::max(0.0, cohort.alive)));
    }
    std::erase_if(cohorts_, [&](const Cohort& cohort) { return cohort.kept == 0 || cohort.alive <= 0; });

    const double survived = space * (1 - overflow);
    promoted *= std::max(workload_.promotion_waste * waste_change_, 0.9);
    const double pause = workload_.pause_base_seconds + workload_.pause_seconds_per_byte * (survived + promoted);
    outcome_.young_collections += weight_;
    outcome_.copied_bytes += weight_ * (survived + promoted);
    outcome_.promoted_bytes += weight_ * promoted;
    outcome_.young_pause_seconds += weight_ * pause;
    note_spaces(weight_);
    old_bytes_ += promoted;
    policy_.after_young({ages_, survived, promoted, overflow > 0, pause, since_last, old_bytes_});
    if (old_bytes_ + promoted > policy_.old_limit() && old_bytes_ > live_bytes() + promoted) {
      outcome_.old_collections += weight_;
      collect_old(geometry_.rules.collector == Collector::serial || geometry_.rules.collector == Collector::parallel);
    }
  }

  [[nodiscard]] double live_bytes() const {
    return workload_.unsampled_old_bytes + ageless_alive_ + all_lifetimes_.alive_up_to(std::abs(position(clock_)));
  }

  void collect_old(bool full) {
    // Marking and compacting a byte costs about as much as copying it twice.
    const double usual_pause = 4 * workload_.pause_base_seconds + 2 * workload_.pause_seconds_per_byte * live_bytes();
    double pause = workload_.full_pause_seconds > 0 ? workload_.full_pause_seconds : usual_pause;
    if (full) {
      for (Cohort& cohort : cohorts_) promote(cohort, 1, PromotionCause::full_gc);
      cohorts_.clear();
    } else {
      pause = 2 * workload_.pause_base_seconds;
    }
    outcome_.pause_seconds += weight_ * pause;
    old_bytes_ = live_bytes();
    policy_.after_old(old_bytes_, pause, seconds(clock_ - std::exchange(last_old_clock_, clock_)));
  }

  void force_full(double clock) {
    // Parallel scavenges first.
    if (geometry_.rules.collector == Collector::parallel && workload_.settings.release < 23) {
      collect_young(clock);
    } else {
      begin_collection(clock);
    }
    outcome_.forced_collections += weight_;
    collect_old(true);
  }

  Outcome finish() {
    Outcome& out = outcome_;
    if (out.young_collections == 0) note_spaces(1);
    const double collections = std::max(out.young_collections, 1.0);
    for (double* mean : {&out.mean_eden, &out.mean_survivor, &out.mean_threshold}) *mean /= collections;
    for (double& bytes : out.age_bytes) bytes /= collections;
    out.pause_seconds += out.young_pause_seconds;
    for (size_t i = 0; i < out.by_site.size(); ++i)
      out.by_site[i] += workload_.sites[i].share * (1 - young_share_[i]) * workload_.allocated_bytes;
    const PromotionCause direct =
        geometry_.rules.collector == Collector::g1 ? PromotionCause::humongous : PromotionCause::large_object;
    out.promoted_bytes += out.by_cause.at(index_of(direct)) = direct_share_ * workload_.allocated_bytes;

    out.live_bytes = live_bytes();
    const double room = std::max(policy_.old_limit() - out.live_bytes, policy_.old_limit() / 20);
    out.seconds_between_old_collections = out.promoted_bytes > 0 ? workload_.seconds * room / out.promoted_bytes
                                                                 : std::numeric_limits<double>::infinity();
    return out;
  }

  const Workload& workload_;
  Variation variation_;
  std::span<const LifetimeTable> site_lifetimes_;
  double amount_;
  HeapGeometry geometry_;
  SizePolicy policy_;
  std::vector<double> forced_;  // the next is last
  double waste_change_;

  LifetimeTable lifetimes_;  // of what is born young
  LifetimeTable all_lifetimes_;
  std::vector<double> young_share_;
  double direct_share_ = 0;
  double ageless_bytes_ = 0;

  double clock_ = 0;
  double skipped_ = 0;
  double weight_ = 1;  // how many collections each simulated one stands for
  double last_old_clock_ = 0;
  double old_bytes_;
  double ageless_alive_ = 0;
  size_t collections_ = 0;
  std::vector<Cohort> cohorts_;
  AgeTable ages_;
  Outcome outcome_;
};

std::vector<LifetimeTable> site_lifetimes(const Workload& workload, Reading reading, double holding) {
  std::vector<LifetimeTable> tables;
  for (const Workload::Site& site : workload.sites) {
    const LifetimeTable& seen = site.lifetimes.at(index_of(reading));
    tables.push_back(workload.nepotism ? workload.nepotism->lifetimes_at(holding, seen, reading) : seen);
  }
  return tables;
}

// A JVM starts with nothing held. What it promotes then, and dies in old, is what sets the holding off.
double holding_under(const Workload& workload, const GcSettings& settings, const Variation& variation) {
  if (!workload.nepotism || !workload.nepotism->bears_on(variation.reading)) return 0;
  const std::vector<LifetimeTable> unheld = site_lifetimes(workload, variation.reading, 0);
  const auto promoted_to_die = [&](const GcSettings& under) {
    const Outcome outcome = Simulation(workload, under, variation, unheld, false).run();
    double bytes = sum_of(outcome.by_cause) - outcome.swept_bytes();
    for (const Workload::Site& site : workload.sites) bytes -= site.ageless_bytes * workload.amount;
    return std::max(0.0, bytes);
  };
  // If the model cannot tell what set it off in the recording, any settings may.
  const double recorded = promoted_to_die(workload.settings);
  return recorded > 0 ? promoted_to_die(settings) / recorded : 1;
}

}  // namespace

Outcome simulate_heap(const Workload& workload, const GcSettings& settings, const Variation& variation, bool by_site) {
  const std::vector<LifetimeTable> lifetimes =
      site_lifetimes(workload, variation.reading, holding_under(workload, settings, variation));
  return Simulation(workload, settings, variation, lifetimes, by_site).run();
}

}  // namespace tenure::model
