#include "model/prediction/prediction.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace tenure::model {
namespace {

// Calls `visit` with the same figure of each outcome.
template <class Visit>
void for_each_figure(Outcome& low, Outcome& high, const Outcome& other, Visit visit) {
  for (const auto figure :
       {&Outcome::young_collections, &Outcome::old_collections, &Outcome::forced_collections, &Outcome::copied_bytes,
        &Outcome::promoted_bytes, &Outcome::pause_seconds, &Outcome::young_pause_seconds, &Outcome::live_bytes,
        &Outcome::seconds_between_old_collections, &Outcome::mean_eden, &Outcome::mean_survivor,
        &Outcome::mean_threshold}) {
    visit(low.*figure, high.*figure, other.*figure);
  }
  const auto each = [&](auto list) {
    for (size_t i = 0; i < (other.*list).size(); ++i) visit((low.*list).at(i), (high.*list).at(i), (other.*list).at(i));
  };
  each(&Outcome::by_cause);
  each(&Outcome::age_bytes);
  each(&Outcome::by_site);
}

// What the model leaves out: copy order, dead objects that keep young ones alive, and for some collectors the
// timing that steers them. The margins come from docs/prediction.md's runs.
void add_model_error(const Workload& workload, Prediction& prediction) {
  const TenuringRules& rules = prediction.geometry.rules;
  const bool timed = rules.adaptive || rules.collector == Collector::g1;
  const bool other_collector = rules.collector != workload.settings.collector;
  const auto widen = [&](double Outcome::* figure, double factor, double slack = 0) {
    prediction.low.*figure = std::max(0.0, prediction.low.*figure / factor - slack);
    prediction.high.*figure = prediction.high.*figure * factor + slack;
  };
  const double bytes_factor = timed ? 1.25 : 1.08;
  constexpr double kSlackShare = 0.001;
  // Overflow promotes parts of linked structures, which then keep the rest alive.
  const double overflow =
      ratio(prediction.high.by_cause.at(index_of(PromotionCause::survivor_overflow)), prediction.high.promoted_bytes);
  widen(&Outcome::promoted_bytes, bytes_factor + overflow / 2, kSlackShare * workload.allocated_bytes);
  widen(&Outcome::copied_bytes, bytes_factor);
  widen(&Outcome::seconds_between_old_collections, bytes_factor);
  widen(&Outcome::young_collections, timed ? 1.15 : 1.02, 0.5);
  for (const auto pause : {&Outcome::pause_seconds, &Outcome::young_pause_seconds})
    widen(pause, other_collector ? 2.5 : 1.6);
}

std::string why_ignored(const std::string& flag, const GcSettings& settings, const HeapGeometry& geometry) {
  const Collector collector = settings.collector;
  const bool parallel = collector == Collector::parallel;
  const auto only = [&](Collector reader) {
    return collector == reader ? "" : std::format("only {} reads it", name_of(reader));
  };
  if (flag.starts_with("G1") || flag == "InitiatingHeapOccupancyPercent") return only(Collector::g1);
  if (flag.contains("CMS")) return only(Collector::cms);
  if (flag == "UseAdaptiveSizePolicy" || flag == "InitialSurvivorRatio") return only(Collector::parallel);
  if ((flag == "MinSurvivorRatio" || flag == "InitialTenuringThreshold") && !geometry.rules.adaptive)
    return "only Parallel's adaptive policy reads it";
  if (flag == "TargetSurvivorRatio" && parallel) return "Parallel keeps no age table to compare with the target";
  if (flag == "PretenureSizeThreshold" && (parallel || collector == Collector::g1))
    return "only Serial and CMS read it";
  if (flag == "NewRatio" && settings.get("NewSize") && settings.get("MaxNewSize"))
    return "-Xmn, or NewSize with MaxNewSize, takes precedence";
  if (flag == "MaxGCPauseMillis" && !parallel &&
      (collector != Collector::g1 || geometry.min_young == geometry.max_young)) {
    return "it works by resizing G1's young generation, and this one is fixed";
  }
  return "";
}

std::string why_no_change(const std::string& flag, const HeapGeometry& geometry, const Outcome& outcome) {
  if (flag == "MaxTenuringThreshold" && outcome.mean_threshold < geometry.rules.max_threshold - 1.0) {
    return std::format("{} the threshold at about {:.0f}, below this maximum",
                       geometry.rules.adaptive ? "Parallel's adaptive policy holds" : "full survivors hold",
                       outcome.mean_threshold);
  }
  return "the model gives the same collections and promotion with and without it";
}

}  // namespace

Prediction predict(const Workload& workload, const GcSettings& settings, bool by_site) {
  const Outcome likely = simulate_heap(workload, settings, {}, by_site);
  Prediction prediction{settings, HeapGeometry::of(settings), likely, likely, likely};
  const double amount = 1.03 + 2 * workload.sampling_error;
  constexpr double kLifetimeError = 1.1;
  for (const Variation& variation : {Variation{Reading::shortest, 1 / amount, 1 / kLifetimeError},
                                     Variation{Reading::longest, amount, kLifetimeError}}) {
    for_each_figure(prediction.low, prediction.high, simulate_heap(workload, settings, variation, by_site),
                    [](double& low, double& high, double other) {
                      low = std::min(low, other);
                      high = std::max(high, other);
                    });
  }
  const double spread = prediction.high.promoted_bytes - prediction.low.promoted_bytes;
  const double unseen = workload.unseen_share * workload.allocated_bytes;
  prediction.needs_old_collection =
      spread > 0.6 * prediction.high.promoted_bytes && unseen > spread / 2 && workload.unseen_share > 0.002;
  add_model_error(workload, prediction);
  return prediction;
}

std::vector<std::string> remarks_on(const Workload& workload, const GcSettings& settings,
                                    std::vector<std::string> changed) {
  const HeapGeometry geometry = HeapGeometry::of(settings);
  const Outcome outcome = simulate_heap(workload, settings);
  std::ranges::sort(changed);
  changed.erase(std::ranges::unique(changed).begin(), changed.end());
  std::vector<std::string> remarks;
  for (const std::string& flag : changed) {
    if (settings.get(flag) == workload.settings.get(flag) || flag == "UnlockExperimentalVMOptions") continue;
    std::string why = why_ignored(flag, settings, geometry);
    // Sizes go together, so one of them cannot be judged alone.
    if (why.empty() && !flag.ends_with("NewSize") && !flag.ends_with("HeapSize") && flag != "MaxMetaspaceSize") {
      GcSettings without = settings;
      without.given.erase(flag);
      if (const auto recorded = workload.settings.get(flag)) without.given[flag] = *recorded;
      without.given.erase("InitialTenuringThreshold");
      if (flag.starts_with("G1") && flag.ends_with("Percent"))
        std::erase_if(without.given, [](const auto& entry) { return entry.first.ends_with("NewSizePercent"); });
      const Outcome other = simulate_heap(workload, without);
      const auto same = [&](double Outcome::* figure) {
        return std::abs(outcome.*figure - other.*figure) <= 0.01 * outcome.*figure || outcome.*figure == other.*figure;
      };
      if (same(&Outcome::promoted_bytes) && same(&Outcome::young_collections) && same(&Outcome::forced_collections) &&
          same(&Outcome::seconds_between_old_collections)) {
        why = why_no_change(flag, geometry, outcome);
      }
    }
    if (!why.empty()) remarks.push_back(std::format("{} will do nothing here: {}.", flag, why));
  }
  const uint64_t metaspace =
      workload.metaspace.empty()
          ? 0
          : std::ranges::max(workload.metaspace, {}, &std::pair<double, uint64_t>::second).second;
  if (settings.get("MaxMetaspaceSize").value_or(UINT64_MAX) < metaspace) {
    remarks.push_back(std::format(
        "MaxMetaspaceSize is below the {} MB that metaspace had committed: expect full GCs, then OutOfMemoryError.",
        metaspace / kMiB));
  }
  if (outcome.live_bytes >
      static_cast<double>(
          excess(geometry.max_heap, settings.collector == Collector::g1 ? geometry.min_young : geometry.max_young))) {
    remarks.push_back(std::format(
        "Old cannot hold the {:.0f} MB that stay alive: expect constant full GCs, which these figures leave out.",
        outcome.live_bytes / kMiB));
  }
  return remarks;
}

std::optional<double> eden_to_die_young(const Workload& workload, const Workload::Site& site, double share) {
  const double ageless = ratio(site.ageless_bytes, workload.allocated_bytes);
  const LifetimeTable& table = site.lifetimes.at(index_of(Reading::longest));
  constexpr int kStepsToATerabyte = 20 * 16;
  for (int step = 0; step < kStepsToATerabyte; ++step) {
    const double eden = kMiB * std::exp2(step / 16.0);
    if (table.alive_up_to(eden) / eden + ageless <= (1 - share) * site.share) return eden / workload.eden_fill;
  }
  return std::nullopt;
}

}  // namespace tenure::model
