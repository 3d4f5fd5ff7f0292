#include "viewer-cli/report/forecast_report.h"
#include "viewer-cli/report/json.h"

namespace tenure::viewer {
namespace {

using model::Outcome;
using model::Prediction;

Json outcome_json(const Evidence& evidence, const Outcome& outcome) {
  Json json{{"young_collections", std::llround(outcome.young_collections)},
            {"allocated_bytes", whole_bytes(evidence.workload.allocated_bytes)},
            {"promoted_bytes", whole_bytes(outcome.promoted_bytes)},
            {"copied_bytes", whole_bytes(outcome.copied_bytes)},
            {"old_collections", outcome.old_collections},
            {"other_full_collections", outcome.forced_collections},
            {"seconds_between_old_collections", outcome.seconds_between_old_collections},  // null if not finite
            {"pause_seconds", outcome.pause_seconds},
            {"mean_eden_bytes", whole_bytes(outcome.mean_eden)},
            {"mean_survivor_bytes", whole_bytes(outcome.mean_survivor)},
            {"mean_threshold", outcome.mean_threshold},
            {"promoted_by_cause", causes_json({outcome.by_cause.begin(), outcome.by_cause.end()})},
            {"age_bytes", model::AgeTable(outcome.age_bytes.begin(), outcome.age_bytes.end())},
            {"sites", Json::array()}};
  for (size_t i = 0; i < outcome.by_site.size(); ++i) {
    const auto& id = evidence.workload.sites[i].id;
    json["sites"].push_back({{"site", id ? Json(site_label(evidence.recording, *id)) : Json()},
                             {"promoted_bytes", whole_bytes(outcome.by_site[i])}});
  }
  return json;
}

void add_prediction(Json& json, const Evidence& evidence, const Prediction& prediction) {
  const model::HeapGeometry& geometry = prediction.geometry;
  json["predicted"] = outcome_json(evidence, prediction.likely);
  json["low"] = outcome_json(evidence, prediction.low);
  json["high"] = outcome_json(evidence, prediction.high);
  json["spaces"] = {{"collector", name_of(geometry.rules.collector)},
                    {"max_heap_bytes", geometry.max_heap},
                    {"initial_young_bytes", geometry.initial_young},
                    {"max_young_bytes", geometry.max_young},
                    {"initial_eden_bytes", geometry.eden_in(geometry.initial_young)},
                    {"initial_survivor_bytes", geometry.survivor_in(geometry.initial_young)},
                    {"region_bytes", geometry.rules.region_bytes},
                    {"max_threshold", geometry.rules.max_threshold}};
}

Json observed_json(const Evidence& evidence) { return outcome_json(evidence, evidence.observed); }

}  // namespace

std::string prediction_json(const Evidence& evidence, const Prediction& prediction,
                            const std::vector<std::string>& remarks) {
  Json json{{"notes", remarks}, {"observed", observed_json(evidence)}};
  add_prediction(json, evidence, prediction);
  return json_text(json);
}

std::string advice_json(const Evidence& evidence, const model::Advice& advice) {
  constexpr std::array kKinds{"change_flags", "change_nothing", "change_code", "record_more"};
  constexpr std::array kMerits{"best", "least_pause", "same_young_size"};
  Json json{{"advice", kKinds.at(model::index_of(advice.kind))},
            {"text", advice_sentence(evidence.workload, evidence.observed, advice)},
            {"choices", Json::array()},
            {"eden_to_die_young", Json::array()},
            {"observed", observed_json(evidence)}};
  for (const model::Choice& choice : advice.choices) {
    Json entry{{"merit", kMerits.at(model::index_of(choice.merit))}, {"flags", choice.options}};
    add_prediction(entry, evidence, choice.prediction);
    json["choices"].push_back(std::move(entry));
  }
  for (const model::Workload::Site& site : evidence.workload.sites) {
    if (!site.id || site.observed_promoted_bytes == 0) continue;
    json["eden_to_die_young"].push_back({{"site", site_label(evidence.recording, *site.id)},
                                         {"for_half_bytes", eden_to_die_young(evidence.workload, site, 0.5)},
                                         {"for_90_percent_bytes", eden_to_die_young(evidence.workload, site, 0.9)}});
  }
  return json_text(json);
}

std::string comparison_json(const Comparison& comparison) {
  Json json{{"before", observed_json(comparison.before)}, {"after", observed_json(comparison.after)}};
  add_prediction(json, comparison.before, comparison.predicted);
  for (const char* side : {"before", "after", "predicted", "low", "high"}) {
    json[side]["promoted_per_allocated_byte"] = ratio(json[side]["promoted_bytes"], json[side]["allocated_bytes"]);
  }
  return json_text(json);
}

}  // namespace tenure::viewer
