#include <algorithm>
#include <cmath>
#include <format>

#include "viewer-cli/report/forecast_figures.h"
#include "viewer-cli/report/labels.h"

namespace tenure::viewer {

using model::Outcome;
using model::Prediction;

namespace {

void add_nepotism(const model::Nepotism& nepotism, const Prediction& prediction, std::vector<std::string>& notes) {
  using Sign = model::Nepotism::Sign;
  const std::string allowed = " Less promotion lessens that too. The figures allow for it, but roughly.";
  if (nepotism.sign == Sign::full_gcs) {
    notes.push_back(
        std::format("Dead objects in old are keeping young ones alive: young GCs keep {} of the survivor space, and "
                    "full GCs only {}.{}",
                    percent_text(nepotism.kept_by_young_gc), percent_text(nepotism.kept_by_full_gc), allowed));
  } else if (nepotism.sign == Sign::cliff) {
    notes.push_back(
        "Dead objects in old seem to keep young ones alive: many are found dead as soon as they are promoted." +
        allowed);
  } else if (prediction.low.promoted_bytes < prediction.likely.promoted_bytes / 4) {
    notes.emplace_back(
        "The low end allows for dead objects in old that keep young ones alive. Only a recording with several full GCs "
        "can rule that out.");
  }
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
    notes.push_back(
        "The interval is wide because no old collection showed how long most promoted objects live. Record " +
        how_to_record(workload) + ".");
  }
  if (workload.nepotism) add_nepotism(*workload.nepotism, prediction, notes);
  constexpr double kFewCollections = 5;
  if (workload.young_collections < 2 || prediction.likely.young_collections < kFewCollections) {
    notes.emplace_back(
        "This is too little work for a steady state, with these flags or the recorded ones. Record for longer.");
  }
  return notes;
}

Section prediction_section(const Evidence& evidence, const Prediction& prediction) {
  const model::Workload& workload = evidence.workload;
  const Outcome& observed = evidence.observed;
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
  const Outcome& observed = evidence.observed;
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
    promotion.tables.push_back(list_table("<site", &Outcome::by_site, kForecastSites,
                                          [&](size_t i) { return site_name(evidence, workload.sites[i]); }));

  std::vector<std::string> paragraphs{
      std::format("On {}, promotion would be {} of allocation ({}); it was {}.", spaces_text(prediction),
                  percent_text(ratio(prediction.likely.promoted_bytes, workload.allocated_bytes)),
                  range_text(ratio(prediction.low.promoted_bytes, workload.allocated_bytes),
                             ratio(prediction.high.promoted_bytes, workload.allocated_bytes), percent_text),
                  percent_text(ratio(observed.promoted_bytes, workload.allocated_bytes)))};
  if (observed.swept_bytes() > observed.promoted_bytes / 4) {
    paragraphs.front() += std::format(" That leaves out what full GCs move into old, which was another {}.",
                                      percent_text(ratio(observed.swept_bytes(), workload.allocated_bytes)));
  }
  paragraphs.append_range(remarks);
  std::vector<Section> sections{prediction_section(evidence, prediction), promotion};
  if (observed.young_collections + prediction.likely.young_collections > 0) {
    sections.push_back(
        {"The survivor space after a mean young GC",
         {list_table("age", &Outcome::age_bytes, model::kMaxAge, [](size_t i) { return std::to_string(i + 1); })}});
  }
  return page_text(paragraphs, sections);
}

}  // namespace tenure::viewer
