#include <algorithm>
#include <cmath>
#include <format>
#include <map>

#include "viewer-cli/report/forecast_report.h"
#include "viewer-cli/report/labels.h"
#include "viewer-cli/report/sections.h"

namespace tenure::viewer {
namespace {

using model::Advice;
using model::Outcome;
using model::Prediction;
using Format = std::string (*)(double);

constexpr size_t kSites = 6;

std::string as_bytes(double value) { return bytes_text(value); }
std::string as_count(double value) { return std::format("{:.0f}", value); }
std::string as_rate(double value) { return std::format("{:.2f}", value); }
std::string as_time(double value) {
  if (std::isnan(value)) return "unknown";
  return std::isinf(value) ? "never" : seconds_text(value);
}

std::string range_text(double low, double high, Format format) {
  return format(low) == format(high) ? format(low) : format(low) + " to " + format(high);
}

std::string range_of(const Prediction& prediction, double Outcome::* figure, Format format) {
  return range_text(prediction.low.*figure, prediction.high.*figure, format);
}

std::string site_name(const Evidence& evidence, const model::Workload::Site& site) {
  return site.id ? site_label(evidence.recording, *site.id) : "all other sites";
}

std::string merit_text(model::Choice::Merit merit) {
  if (merit == model::Choice::Merit::least_pause) return "Least pause time, with more promotion";
  return merit == model::Choice::Merit::same_young_size ? "Without a larger young generation" : "Best";
}

std::string effect_text(const Prediction& present, const Prediction& changed) {
  const auto young_pause = [](const Outcome& outcome) {
    return seconds_text(ratio(outcome.young_pause_seconds, outcome.young_collections));
  };
  return std::format(
      "For the same work the model predicts {} promoted ({}) instead of {}, and {} of pauses instead of {}; a young "
      "pause takes about {} instead of {}.",
      bytes_text(changed.likely.promoted_bytes), range_of(changed, &Outcome::promoted_bytes, as_bytes),
      bytes_text(present.likely.promoted_bytes), seconds_text(changed.likely.pause_seconds),
      seconds_text(present.likely.pause_seconds), young_pause(changed.likely), young_pause(present.likely));
}

Section eden_section(const Evidence& evidence) {
  const model::Workload& workload = evidence.workload;
  const Outcome observed = observed_outcome(evidence.recording, workload);
  Table table({"for half", "for 90%", "<site"});
  size_t rows = 0;
  for (const model::Workload::Site& site : workload.sites) {
    if (!site.id || site.observed_promoted_bytes <= observed.promoted_bytes / 20 || ++rows > kSites) continue;
    const auto needed = [&](double share) -> std::string {
      const std::optional<double> eden = eden_to_die_young(workload, site, share);
      return eden ? std::format("{} ({:.1f}x)", bytes_text(*eden), ratio(*eden, observed.mean_eden)) : "none known";
    };
    table.add({needed(0.5), needed(0.9), site_name(evidence, site)});
  }
  return rows == 0 ? Section{}
                   : Section{std::format("The Eden in which a site's objects die before their first GC (now {})",
                                         bytes_text(observed.mean_eden)),
                             {table}};
}

}  // namespace

std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : " ") + word;
  return text;
}

std::string spaces_text(const Prediction& prediction) {
  const model::HeapGeometry& geometry = prediction.geometry;
  return std::format(
      "{}{} with a {} heap and {} of young", geometry.rules.adaptive ? "adaptive " : "",
      name_of(geometry.rules.collector), bytes_text(geometry.max_heap),
      range_text(static_cast<double>(geometry.initial_young), static_cast<double>(geometry.max_young), as_bytes));
}

std::vector<std::string> prediction_caveats(const model::Workload& workload, const Prediction& prediction) {
  std::vector<std::string> notes;
  if (prediction.needs_old_collection) {
    notes.emplace_back(
        "The interval is wide because no old collection showed how long most promoted objects live. Record across two "
        "old collections, or record with --settle.");
  }
  if (workload.nepotism) {
    notes.push_back(std::format(
        "Dead objects in old are keeping young ones alive: young GCs keep {} of the survivor space, and full GCs "
        "only {}. Less promotion lessens that too. The figures allow for it, but roughly.",
        percent_text(workload.nepotism->kept_by_young_gc), percent_text(workload.nepotism->kept_by_full_gc)));
  }
  constexpr double kFewCollections = 5;
  if (workload.young_collections < 2 || prediction.likely.young_collections < kFewCollections) {
    notes.emplace_back(
        "This is too little work for a steady state, with these flags or the recorded ones. Record for longer.");
  }
  return notes;
}

Section prediction_section(const Evidence& evidence, const Prediction& prediction) {
  const model::Workload& workload = evidence.workload;
  const Outcome observed = observed_outcome(evidence.recording, workload);
  Table main({"<", "observed", "predicted", "interval"});
  const auto add = [&](const char* name, double Outcome::* figure, Format format) {
    main.add({name, std::isnan(observed.*figure) ? "unknown" : format(observed.*figure),
              format(prediction.likely.*figure), range_of(prediction, figure, format)});
  };
  add("young GCs", &Outcome::young_collections, as_count);
  add("bytes copied", &Outcome::copied_bytes, as_bytes);
  add("promoted", &Outcome::promoted_bytes, as_bytes);
  add("time between old collections", &Outcome::seconds_between_old_collections, as_time);
  if (observed.forced_collections + prediction.likely.forced_collections > 0)
    add("full GCs for other reasons", &Outcome::forced_collections, as_count);
  add("pause time", &Outcome::pause_seconds, as_time);
  add("mean Eden", &Outcome::mean_eden, as_bytes);
  add("mean survivor space", &Outcome::mean_survivor, as_bytes);
  add("mean threshold", &Outcome::mean_threshold, as_count);
  return {std::format("The same work: {} allocated in {}", bytes_text(workload.allocated_bytes),
                      seconds_text(workload.seconds)),
          {main}};
}

std::string prediction_text(const Evidence& evidence, const Prediction& prediction,
                            const std::vector<std::string>& remarks) {
  const model::Workload& workload = evidence.workload;
  const Outcome observed = observed_outcome(evidence.recording, workload);
  const auto list_table = [&](const char* heading, auto list, size_t most, auto name) {
    Table table({"samples", "predicted", "interval", heading});
    const double least =
        std::max(1024.0, std::max(std::ranges::max(observed.*list), std::ranges::max(prediction.likely.*list)) / 500);
    for (size_t i = 0; i < (observed.*list).size() && most > 0; ++i) {
      if (std::max((observed.*list).at(i), (prediction.likely.*list).at(i)) < least) continue;
      --most;
      table.add({bytes_text((observed.*list).at(i)), bytes_text((prediction.likely.*list).at(i)),
                 range_text((prediction.low.*list).at(i), (prediction.high.*list).at(i), as_bytes), name(i)});
    }
    return table;
  };
  Section promotion{"Objects into old",
                    {list_table("<cause", &Outcome::by_cause, model::kPromotionCauses, [](size_t i) {
                      return std::string(term(static_cast<model::PromotionCause>(i)).words);
                    })}};
  if (!workload.sites.empty())
    promotion.tables.push_back(list_table("<site", &Outcome::by_site, kSites,
                                          [&](size_t i) { return site_name(evidence, workload.sites[i]); }));

  std::vector<std::string> paragraphs{
      std::format("On {}, promotion would be {} of allocation ({}); it was {}.", spaces_text(prediction),
                  percent_text(ratio(prediction.likely.promoted_bytes, workload.allocated_bytes)),
                  range_text(ratio(prediction.low.promoted_bytes, workload.allocated_bytes),
                             ratio(prediction.high.promoted_bytes, workload.allocated_bytes), percent_text),
                  percent_text(ratio(observed.promoted_bytes, workload.allocated_bytes)))};
  paragraphs.insert(paragraphs.end(), remarks.begin(), remarks.end());
  return page_text(
      paragraphs,
      {prediction_section(evidence, prediction),
       promotion,
       {"The survivor space after a mean young GC",
        {list_table("age", &Outcome::age_bytes, model::kMaxAge, [](size_t i) { return std::to_string(i + 1); })}}});
}

std::string advice_sentence(const model::Workload& workload, const Advice& advice) {
  switch (advice.kind) {
    case Advice::Kind::change_flags: {
      const model::Choice& best = advice.choices.front();
      return std::format("restart with {} after your other flags. {}", joined(best.options),
                         effect_text(advice.present, best.prediction));
    }
    case Advice::Kind::change_nothing:
      return std::format("change nothing. {} of allocation is promoted, and little of it needlessly.",
                         percent_text(ratio(advice.present.likely.promoted_bytes, workload.allocated_bytes)));
    case Advice::Kind::record_more:
      return "record across two old collections, or with --settle. This recording does not show how long promoted "
             "objects live.";
    default:
      return advice.best_effort ? std::format("change the code, or trade pause time for promotion with {}. {}",
                                              joined(advice.best_effort->options),
                                              effect_text(advice.present, advice.best_effort->prediction))
                                : "no flag helps within this heap; change the code to keep these objects for less "
                                  "time, or make fewer.";
  }
}

std::string advice_text(const Evidence& evidence, const Advice& advice) {
  std::vector<std::string> paragraphs;
  std::vector<Section> sections;
  if (advice.kind != Advice::Kind::change_flags)
    paragraphs.push_back("Advice: " + advice_sentence(evidence.workload, advice));
  if (advice.kind == Advice::Kind::change_code && !evidence.workload.sites.empty())
    paragraphs.push_back("- " + site_name(evidence, evidence.workload.sites.front()));
  for (const model::Choice& choice : advice.choices) {
    Table flags({"<"});
    flags.add({joined(choice.options)});
    sections.push_back({merit_text(choice.merit), {flags}, {effect_text(advice.present, choice.prediction)}});
  }
  if (!advice.choices.empty()) {
    paragraphs = prediction_caveats(evidence.workload, advice.choices.front().prediction);
    paragraphs.insert(paragraphs.begin(), "Advice: put one of these after your other flags, and restart.");
  }
  if (advice.kind != Advice::Kind::change_nothing) sections.push_back(eden_section(evidence));
  return page_text(paragraphs, sections);
}

std::string comparison_text(const Comparison& comparison) {
  const auto& [before, after, predicted] = comparison;
  const auto per_gigabyte = [](const Evidence& side, double value) {
    return ratio(value * kGiB, side.workload.allocated_bytes);
  };
  const Outcome first = observed_outcome(before.recording, before.workload);
  const Outcome second = observed_outcome(after.recording, after.workload);
  Table main({"<", "before", "after", "predicted", "interval"});
  const auto add = [&](const char* name, double Outcome::* figure, Format format) {
    main.add({name, format(per_gigabyte(before, first.*figure)), format(per_gigabyte(after, second.*figure)),
              format(per_gigabyte(before, predicted.likely.*figure)),
              range_text(per_gigabyte(before, predicted.low.*figure), per_gigabyte(before, predicted.high.*figure),
                         format)});
  };
  add("young GCs", &Outcome::young_collections, as_rate);
  add("bytes copied", &Outcome::copied_bytes, as_bytes);
  add("promoted", &Outcome::promoted_bytes, as_bytes);
  add("old collections", &Outcome::old_collections, as_rate);
  add("pause time", &Outcome::pause_seconds, as_time);

  std::map<std::string, std::array<double, 2>> by_name;
  for (const Evidence* side : {&before, &after}) {
    for (const model::SiteGroup& group : group_sites(side->recording, model::Grouping::site)) {
      if (group.promoted_samples > 0)
        by_name[site_label(side->recording, group.example.site)].at(side == &before ? 0 : 1) +=
            per_gigabyte(*side, group.promoted.bytes);
    }
  }
  std::vector<std::pair<std::string, std::array<double, 2>>> ranked(by_name.begin(), by_name.end());
  std::ranges::stable_sort(ranked, std::greater{}, [](const auto& entry) { return entry.second[0] + entry.second[1]; });
  ranked.resize(std::min(ranked.size(), kSites));
  Table sites({"before", "after", "<site"});
  for (const auto& [name, bytes] : ranked) sites.add({bytes_text(bytes[0]), bytes_text(bytes[1]), name});

  const auto describe = [](const char* which, const Evidence& side) {
    return std::format("{}: {}; {}; {} allocated.", which, jvm_label(side.recording.jvm),
                       side.recording.jvm.options.empty() ? "default flags" : joined(side.recording.jvm.options),
                       bytes_text(side.workload.allocated_bytes));
  };
  std::vector<std::string> paragraphs{
      std::format("Promotion went from {} to {} of allocation; the model predicted {}.",
                  percent_text(ratio(first.promoted_bytes, before.workload.allocated_bytes)),
                  percent_text(ratio(second.promoted_bytes, after.workload.allocated_bytes)),
                  percent_text(ratio(predicted.likely.promoted_bytes, before.workload.allocated_bytes))),
      describe("Before", before), describe("After", after)};
  return page_text(paragraphs, {{"Per GB allocated (measured), and what the model predicted from the first recording",
                                 {main},
                                 prediction_caveats(before.workload, predicted)},
                                {"Promoted per GB allocated, by site (estimated)", {sites}}});
}

}  // namespace tenure::viewer
