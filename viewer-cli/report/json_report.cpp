#include <future>
#include <map>

#include "model/units.h"
#include "viewer-cli/report/json.h"
#include "viewer-cli/report/report.h"

namespace tenure::viewer {
namespace {

using model::LifetimeUnit;
using model::Recording;

Json frame_json(const Recording& recording, model::FrameId frame) {
  return {{"method", method_name(recording, frame)}, {"line", recording.names.frames[index_of(frame)].line}};
}

Json stack_json(const Recording& recording, model::StackId stack) {
  Json frames = Json::array();
  for (const model::FrameId frame : recording.frames(stack)) frames.push_back(frame_label(recording, frame));
  return frames;
}

Json lifetime_json(const Report& report, const model::SiteGroup& group) {
  Json json = Json::object();
  for (const auto& [key, unit, scale] : {std::tuple{"collections", LifetimeUnit::collections, 1.0},
                                         std::tuple{"seconds", LifetimeUnit::microseconds, 1e-6},
                                         std::tuple{"allocated_bytes", LifetimeUnit::allocated_bytes, 1.0}}) {
    const std::optional<model::Range> median = report.diagnosis.lifetimes().curve(group.sites, unit).median();
    if (!median) return nullptr;
    const std::optional<double> value = lifetime_value(median, unit);
    json[key] = {{"value", value ? Json(*value * scale) : Json()},
                 {"above", median->low * scale},
                 {"at_most", std::isinf(median->high) ? Json() : Json(median->high * scale)}};
  }
  return json;
}

void add_figures(Json& json, const Report& report, const model::SiteGroup& group, bool whole_sites) {
  json["samples"] = group.samples;
  json["allocated_bytes"] = whole_bytes(group.allocated.bytes);
  json["allocated_interval"] = interval_json(group.allocated.interval());
  json["promoted_samples"] = group.promoted_samples;
  json["promoted_bytes"] = whole_bytes(group.promoted.bytes);
  json["promoted_interval"] = group.promoted_samples > 0 ? interval_json(group.promoted.interval()) : Json();
  json["promoted_by_cause"] = causes_json(group.by_cause);
  json["died_in_old_bytes"] = group.died_bytes;
  json["alive_in_old_bytes"] = group.alive_bytes;
  json["unknown_fate_bytes"] = group.unknown_bytes;
  if (!whole_sites) return;
  const model::SiteVerdict verdict = report.diagnosis.judge(group);
  json["verdict"] = term(verdict.verdict).key;
  json["kept_by_dead_objects"] = verdict.kept_by_dead_objects;
  json["median_lifetime"] = lifetime_json(report, group);
}

Json layout_json(const Recording& recording, const model::Class& layout) {
  Json fields = Json::array();
  for (const model::Field& field : layout.fields) {
    fields.push_back({{"name", recording.text(field.name)},
                      {"type", recording.text(field.type)},
                      {"offset", field.offset},
                      {"bytes", field.bytes}});
  }
  return {{"header_bytes", layout.header_bytes},
          {"instance_bytes", layout.instance_bytes},
          {"element_bytes", layout.element_bytes},
          {"fields", fields}};
}

Json application_frame_json(const Recording& recording, const model::Site& site) {
  return site.application_frame == model::FrameId{} ? Json() : frame_json(recording, site.application_frame);
}

// A row is for a frame and a class, which many lines of the application may reach.
Json sites_json(const Report& report) {
  const Recording& recording = report.recording;
  const auto row_of = [&](const model::Site& site) {
    return std::pair(site.frame, recording.object_class(site.object_class).name);
  };
  std::map<std::pair<model::FrameId, model::StringId>, Json> callers;
  for (const model::SiteGroup& group : report.groups_by(model::Grouping::site)) {
    const model::Site& site = recording.site(group.example.site);
    Json caller{{"application_frame", application_frame_json(recording, site)}};
    add_figures(caller, report, group, false);
    callers[row_of(site)].push_back(std::move(caller));
  }

  Json sites = Json::array();
  for (const model::SiteGroup& group : report.groups_by(model::Grouping::frame_and_class)) {
    const model::Site& site = recording.site(group.example.site);
    Json json = frame_json(recording, site.frame);
    json["class"] = class_label(recording, group.example.site);
    Json& own_callers = callers.at(row_of(site));
    json["application_frame"] = own_callers.front().at("application_frame");
    add_figures(json, report, group, true);
    json["callers"] = std::move(own_callers);
    if (sites.size() < report.view.rows) {
      json["stack"] = stack_json(recording, group.example.stack);
      json["layout"] = layout_json(recording, recording.object_class(site.object_class));
    }
    sites.push_back(std::move(json));
  }
  return sites;
}

Json groups_json(const Report& report) {
  Json groups = Json::array();
  for (const model::SiteGroup& group : report.groups) {
    Json json{{"name", group_label(report.recording, group, report.view.grouping)}};
    if (report.view.grouping == model::Grouping::stack)
      json["stack"] = stack_json(report.recording, group.example.stack);
    add_figures(json, report, group, report.groups_are_whole_sites());
    groups.push_back(std::move(json));
  }
  return groups;
}

Json collection_json(const Recording& recording, size_t position) {
  const model::Collection& collection = recording.collections[position];
  const model::Measured& measured = collection.measured;
  Json json{{"index", collection.index},
            {"kind", term(measured.kind).key},
            {"cause", measured.cause},
            {"young_collections", measured.young_collections},
            {"full_collections", measured.full_collections},
            {"at_seconds", seconds_of(measured.start_us)},
            {"pause_seconds", measured.pause_us ? Json(seconds_of(*measured.pause_us)) : Json()},
            {"before", measured.before ? shape_json(*measured.before) : Json()},
            {"after", shape_json(measured.after)},
            {"threshold", measured.threshold},
            {"next_threshold", measured.next_threshold},
            {"promoted_bytes", measured.promoted_bytes},
            {"overflow", collection.overflowed()},
            {"estimated",
             {{"age_bytes", collection.estimated.age_bytes},
              {"promoted_by_cause", causes_json(collection.estimated.promoted_by_cause)}}},
            {"predicted", nullptr},
            {"predicted_metaspace_threshold", collection.predicted_metaspace_threshold}};
  if (const auto& predicted = collection.predicted) {
    json["predicted"] = {{"promoted_bytes", predicted->promoted_bytes},
                         {"age_bytes", predicted->age_bytes},
                         {"threshold", predicted->own_threshold},
                         {"next_threshold", predicted->next_threshold},
                         {"threshold_source", term(predicted->threshold_source).key},
                         {"samples", collection.agreement.samples()},
                         {"samples_right", collection.agreement.right}};
  }
  if (measured.kind == model::PauseKind::full) json["trigger"] = term(trigger_of(recording, position)).key;
  if (measured.requester != model::StackId{}) json["requester"] = stack_json(recording, measured.requester);
  return json;
}

// One line for each pause: a long recording has too many to hold as a tree.
std::string collection_lines(const Recording& recording) {
  std::string text;
  for (size_t position = 0; position < recording.collections.size(); ++position)
    text += (position == 0 ? "\n  " : ",\n  ") + collection_json(recording, position).dump();
  return text;
}

Json agreement_json(const model::Agreement& agreement) {
  return {{"samples", agreement.samples()},
          {"right", agreement.right},
          {"promoted_early", agreement.promoted_early},
          {"promoted_late", agreement.promoted_late},
          {"wrong_age", agreement.wrong_age}};
}

Json model_json(const Report& report) {
  const model::Totals& totals = report.totals;
  const auto forecast = forecast_old_collection(report.recording, report.recording.collections.size());
  const model::ForecastScore score = score_forecasts(report.recording);
  return {
      {"promoted_bytes", totals.predicted_collections > 0 ? Json(totals.predicted_promoted_bytes) : Json()},
      {"without_overflow", agreement_json(totals.agreement)},
      {"with_overflow", agreement_json(totals.overflow_agreement)},
      {"thresholds",
       {{"compared", totals.thresholds_compared},
        {"right", totals.thresholds_right},
        {"from_jvm_time_driven", totals.thresholds_time_driven},
        {"from_jvm_too_close", totals.thresholds_too_close}}},
      {"next_old_collection",
       forecast ? Json{{"young_collections", forecast->young_collections}, {"seconds", forecast->seconds}} : Json()},
      {"old_collection_forecasts",
       {{"count", score.forecasts},
        {"mean_young_collections_ahead", score.mean_actual},
        {"mean_error", score.mean_error}}}};
}

Json totals_json(const Report& report) {
  const model::Totals& totals = report.totals;
  const PromotionGap gap = promotion_gap(report.recording);
  return {{"seconds", seconds_of(totals.elapsed_us)},
          {"young_collections", totals.young_collections},
          {"full_collections", totals.full_collections},
          {"concurrent_cycles", totals.marking_cycles},
          {"mixed_collections", totals.mixed_collections},
          {"pause_seconds", seconds_of(totals.young_pause_us + totals.full_pause_us + totals.marking_pause_us)},
          {"allocated_bytes", totals.allocated_bytes},
          {"promoted_bytes", measured_promotion(totals)},
          {"promoted_in_young_collections_bytes", totals.measured_promoted_bytes},
          {"unattributed_bytes", unattributed_allocation(totals)},
          {"unattributed_promoted_bytes", gap.from_before_attach},
          {"copy_buffer_waste_bytes", gap.copy_buffer_waste},
          {"estimated",
           {{"samples", totals.samples},
            {"allocated_bytes", whole_bytes(totals.sampled.bytes)},
            {"promoted_in_young_collections_bytes", whole_bytes(totals.estimated_promoted.bytes)},
            {"promoted_in_young_collections_interval", interval_json(totals.estimated_promoted.interval())},
            {"promoted_by_cause", causes_json(totals.promoted_by_cause)}}}};
}

Json memory_json(const Report& report) {
  if (!report.recording.memory) return nullptr;
  const model::MemoryMap& map = *report.recording.memory;
  Json json{{"at_seconds", seconds_of(map.at_us)}, {"resident_bytes", map.resident_bytes}, {"threads", map.threads}};
  for (const model::AreaUse& area : memory_areas(map)) {
    json["areas"][term(area.area).key] = {{"used_bytes", area.used_bytes},
                                          {"committed_bytes", area.committed_bytes},
                                          {"resident_bytes", area.resident_bytes}};
  }
  const std::vector<const model::LoaderType*> leaking = report.diagnosis.leaking_loaders();
  for (const model::LoaderType& type : map.loaders) {
    json["class_loaders"].push_back({{"type", type.name},
                                     {"loaders", type.live_loaders},
                                     {"classes", type.live_classes},
                                     {"loaded", type.loaded_classes},
                                     {"unloaded", type.unloaded_classes},
                                     {"leaking", std::ranges::contains(leaking, &type)}});
  }
  return json;
}

Json jvm_json(const model::JvmInfo& jvm) {
  Json flags = Json::object();
  for (const model::Flag& flag : jvm.flags)
    flags[flag.name] = {{"value", flag.value}, {"origin", term(flag.origin).key}};
  return {{"pid", jvm.pid},
          {"main_class", jvm.main_class},
          {"release", jvm.java_release},
          {"vm_version", jvm.vm_version},
          {"collector", name_of(jvm.collector)},
          {"attached", jvm.attached},
          {"started_unix_ms", jvm.started_unix_ms},
          {"flags", flags}};
}

}  // namespace

std::string json_report(const Report& report) {
  const Recording& recording = report.recording;
  const model::Totals& totals = report.totals;
  // The pauses take as long as all the rest, which searches for advice.
  auto pauses = std::async(collection_lines, std::cref(recording));
  Json json{{"verdict", term(report.diagnosis.verdict()).key},
            {"answer", opening(report)},
            {"notes", caveats(recording)},
            {"complete", recording.end.has_value()},
            {"out_of_memory", Json::array()},
            {"window_start_seconds", seconds_of(recording.window_start_us)},
            {"totals", totals_json(report)},
            {"sites", sites_json(report)},
            {"age_bytes",
             {{"measured", totals.measured_age_bytes.empty() ? Json() : Json(totals.measured_age_bytes)},
              {"estimated", totals.estimated_age_bytes},
              {"predicted", totals.predicted_age_bytes}}},
            {"model", model_json(report)},
            {"memory", memory_json(report)},
            {"jvm", jvm_json(recording.jvm)},
            {"agent",
             {{"version", recording.jvm.agent_version},
              {"lost_samples", totals.lost_samples},
              {"folded_samples", totals.folded_samples},
              {"hook_seconds", seconds_of(totals.hook_cpu_us)},
              {"thread_cpu_seconds", seconds_of(totals.agent_thread_cpu_us)},
              {"in_pause_seconds", seconds_of(totals.in_pause_us)},
              {"process_cpu_seconds", seconds_of(totals.process_cpu_us)}}},
            {"missed_collections", recording.missed_collections}};
  for (const model::Exhaustion& exhaustion : recording.exhaustions)
    json["out_of_memory"].push_back(term(exhaustion.kind).key);
  if (report.view.grouping != model::Grouping::site) json["groups"] = groups_json(report);

  std::string text = json_text(json);
  text.replace(text.rfind("\n}"), std::string::npos, ",\n \"collections\": [");
  return std::move(text) + pauses.get() + "\n ]\n}\n";
}

}  // namespace tenure::viewer
