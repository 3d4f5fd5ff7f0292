#include "model/prediction/advice.h"

#include <algorithm>
#include <format>
#include <set>

namespace tenure::model {
namespace {

using Options = std::vector<std::string>;

struct Candidate {
  Options options;
  uint64_t young = 0;
  double promoted = 0;  // halfway to the worst case, so that advice keeps clear of a cliff
  double pause = 0;
};

// What full GCs move into old, if that is much and most of them are calls to System.gc().
double swept_by_calls(const Workload& workload, const Outcome& present) {
  const auto calls = static_cast<double>(std::ranges::count_if(workload.forced, &Workload::ForcedGc::explicit_call));
  const double swept = present.swept_bytes();
  return calls > std::max(1.0, present.old_collections) && swept > present.promoted_bytes / 4 ? swept : 0;
}

// Options that every candidate gets: they switch off what would undo it.
Options common_options(const Workload& workload, const Prediction& present, uint64_t heap) {
  const TenuringRules& rules = present.geometry.rules;
  Options options;
  if (heap != present.geometry.max_heap || present.geometry.initial_heap < heap)
    options = {std::format("-Xms{}m", heap / kMiB), std::format("-Xmx{}m", heap / kMiB)};
  if (rules.adaptive) options.emplace_back("-XX:-UseAdaptiveSizePolicy");
  if (workload.settings.get("MaxTenuringThreshold").value_or(kMaxAge) < kMaxAge)
    options.emplace_back("-XX:MaxTenuringThreshold=15");
  if (rules.pretenure_bytes != 0 && present.likely.by_cause.at(index_of(PromotionCause::large_object)) > 0)
    options.emplace_back("-XX:PretenureSizeThreshold=0");
  return options;
}

std::vector<Options> survivor_options(const Workload& workload) {
  std::vector<Options> all;
  for (const int survivor_ratio : {8, 6, 4, 3, 2, 1}) {
    Options options{std::format("-XX:SurvivorRatio={}", survivor_ratio)};
    if (workload.settings.collector == Collector::parallel) {
      if (workload.settings.get("InitialSurvivorRatio"))
        options.push_back(std::format("-XX:InitialSurvivorRatio={}", survivor_ratio + 2));
    } else {
      all.push_back(options);
      options.emplace_back("-XX:TargetSurvivorRatio=90");
    }
    all.push_back(options);
  }
  return all;
}

std::vector<Options> region_options(const Prediction& present, uint64_t heap) {
  std::vector<Options> all(1);
  if (present.likely.by_cause.at(index_of(PromotionCause::humongous)) < present.likely.promoted_bytes / 10) return all;
  constexpr uint64_t kFewestRegions = 16;
  for (uint64_t region = present.geometry.alignment * 2; region <= std::min(32 * kMiB, heap / kFewestRegions);
       region *= 2) {
    all.push_back({std::format("-XX:G1HeapRegionSize={}m", region / kMiB)});
  }
  return all;
}

// Old keeps room for what stays alive, and for a young collection that goes badly.
std::set<uint64_t> young_sizes(const Prediction& present, uint64_t heap) {
  const double old_share = present.geometry.rules.collector == Collector::g1 ? 0.4 : 0.3;
  const auto most =
      static_cast<uint64_t>(std::max(0.0, static_cast<double>(heap) - std::max(1.5 * present.likely.live_bytes,
                                                                               old_share * static_cast<double>(heap))));
  std::set<uint64_t> sizes;
  if (present.geometry.max_young <= most) sizes.insert(align_down(present.geometry.max_young, kMiB));
  for (const uint64_t sixteenths : {2U, 3U, 4U, 6U, 8U, 10U, 13U, 16U}) {
    const uint64_t size = most * sixteenths / 16;
    sizes.insert(align_down(size, size > 64 * kMiB ? 8 * kMiB : kMiB));
  }
  std::erase_if(sizes, [](uint64_t size) { return size < 2 * kMiB; });
  return sizes;
}

GcSettings with(const Workload& workload, const Options& options) {
  GcSettings settings = workload.settings;
  settings.apply(options);
  return settings;
}

Candidate tried(const Workload& workload, const Options& options, uint64_t young) {
  const Variation unlucky{Reading::longest, 1.05 + 2 * workload.sampling_error, 1.2};
  const GcSettings settings = with(workload, options);
  const Outcome likely = simulate_heap(workload, settings);
  return {options, young, (likely.promoted_bytes + simulate_heap(workload, settings, unlucky).promoted_bytes) / 2,
          likely.pause_seconds};
}

std::vector<Candidate> try_settings(const Workload& workload, const Prediction& present, uint64_t heap,
                                    const Options& common) {
  std::vector<Candidate> candidates;
  for (const uint64_t young : young_sizes(present, heap)) {
    for (const Options& survivors : survivor_options(workload)) {
      for (const Options& regions : region_options(present, heap)) {
        Options options = common;
        for (const Options& more : {Options{std::format("-Xmn{}m", young / kMiB)}, survivors, regions})
          options.append_range(more);
        candidates.push_back(tried(workload, options, young));
      }
    }
  }
  return candidates;
}

// Among those within reach of the least promotion, the one with the least pause time.
const Candidate* best_of(const std::vector<const Candidate*>& candidates, double negligible_bytes) {
  if (candidates.empty()) return nullptr;
  const double least = std::ranges::min(candidates, {}, &Candidate::promoted)->promoted;
  return std::ranges::min(candidates, {}, [&](const Candidate* candidate) {
    return std::pair(candidate->promoted > 1.05 * least + negligible_bytes, candidate->pause);
  });
}

}  // namespace

Advice advise(const Workload& workload, Verdict verdict, std::optional<uint64_t> heap_budget) {
  Advice advice{.kind = Advice::Kind::change_nothing, .present = predict(workload, workload.settings)};
  const Outcome& now = advice.present.likely;
  constexpr double kNegligibleShare = 0.001;
  if (verdict == Verdict::growing) advice.kind = Advice::Kind::change_code;
  if (now.young_collections == 0 && verdict == Verdict::undetermined) advice.kind = Advice::Kind::record_more;
  if (advice.kind != Advice::Kind::change_nothing || verdict == Verdict::healthy) return advice;
  const double swept = swept_by_calls(workload, now);
  if (workload.needs_explicit_gc && swept > now.promoted_bytes) {
    advice.kind = Advice::Kind::change_code;
    advice.blames_buffers = true;
    return advice;
  }
  const uint64_t heap = heap_budget.value_or(advice.present.geometry.max_heap);
  Options common = common_options(workload, advice.present, heap);
  const bool stops_calls = swept > 0 && !workload.needs_explicit_gc;
  const double promoted = now.promoted_bytes + (stops_calls ? swept : 0);
  if (stops_calls) common.emplace_back("-XX:+DisableExplicitGC");
  if (verdict == Verdict::undetermined && promoted < kNegligibleShare * workload.allocated_bytes) return advice;

  std::vector<Candidate> candidates = try_settings(workload, advice.present, heap, common);
  // First, so that it wins a tie: the sizes may need no change.
  if (stops_calls) candidates.insert(candidates.begin(), tried(workload, common, advice.present.geometry.max_young));
  const auto where = [&](auto holds) {
    std::vector<const Candidate*> chosen;
    for (const Candidate& candidate : candidates) {
      if (holds(candidate)) chosen.push_back(&candidate);
    }
    return chosen;
  };
  // Pause time is the model's weakest figure, so the best choice must save some on paper.
  const auto affordable = [&](const Candidate& candidate) { return candidate.pause <= 0.85 * now.pause_seconds; };
  const auto helps = [&](const Candidate& candidate) { return candidate.promoted < promoted * 2 / 3; };
  const double negligible = promoted / 200;
  const auto choice = [&](Choice::Merit merit, const Candidate& candidate) {
    return Choice{merit, candidate.options, predict(workload, with(workload, candidate.options))};
  };

  const Candidate* best = best_of(where(affordable), negligible);
  if (best == nullptr || !helps(*best)) {
    advice.kind = verdict == Verdict::undetermined ? Advice::Kind::record_more : Advice::Kind::change_code;
    if (const Candidate* any = best_of(where(helps), negligible))
      advice.best_effort = choice(Choice::Merit::best, *any);
    return advice;
  }
  advice.kind = Advice::Kind::change_flags;
  const Candidate* quickest = std::ranges::min(where(helps), {}, &Candidate::pause);
  const Candidate* in_place = best_of(where([&](const Candidate& candidate) {
                                        return helps(candidate) && candidate.young <= advice.present.geometry.max_young;
                                      }),
                                      negligible);
  advice.choices.push_back(choice(Choice::Merit::best, *best));
  if (quickest->pause < 0.9 * best->pause) advice.choices.push_back(choice(Choice::Merit::least_pause, *quickest));
  if (in_place != nullptr && in_place != best && in_place != quickest)
    advice.choices.push_back(choice(Choice::Merit::same_young_size, *in_place));
  return advice;
}

}  // namespace tenure::model
