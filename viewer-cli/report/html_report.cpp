#include <algorithm>
#include <format>
#include <map>
#include <ranges>

#include "model/units.h"
#include "viewer-cli/report/exports.h"
#include "viewer-cli/report/forecast_report.h"
#include "viewer-cli/report/json.h"
#include "viewer-cli/report/sections.h"

// From html/page_bundle.c.
extern "C" const char tenure_page_styles[], tenure_page_scripts[];

namespace tenure::viewer {
namespace {

using model::Collection;
using model::Recording;
using Figure = std::function<std::optional<double>(const Collection&)>;

// A long recording's pauses are taken in runs, each drawn as its mean.
constexpr size_t kMostPoints = 1200;

size_t run_length(const Recording& recording) { return recording.collections.size() / kMostPoints + 1; }

Json means(const Recording& recording, const Figure& figure) {
  Json values = Json::array();
  for (size_t first = 0; first < recording.collections.size(); first += run_length(recording)) {
    double sum = 0;
    double count = 0;
    for (const Collection& collection :
         recording.collections | std::views::drop(first) | std::views::take(run_length(recording))) {
      const std::optional<double> value = figure(collection);
      sum += value.value_or(0);
      count += value ? 1 : 0;
    }
    values.push_back(count > 0 ? Json(std::round(sum / count * 1000) / 1000) : Json());
  }
  return values;
}

Json timeline(const Recording& recording, const char* title, const char* unit,
              const std::vector<std::pair<std::string, Figure>>& lines) {
  Json chart{
      {"title", title},
      {"x_unit", "seconds"},
      {"y_unit", unit},
      {"series", Json::array()},
      {"x", means(recording, [](const Collection& collection) { return seconds_of(collection.measured.start_us); })}};
  for (const auto& [name, figure] : lines)
    chart["series"].push_back({{"name", name}, {"values", means(recording, figure)}});
  return chart;
}

Json survival_chart(const Report& report) {
  constexpr size_t kCurves = 4;
  std::vector<double> ages{128 * kKiB};
  while (ages.back() < static_cast<double>(report.totals.allocated_bytes)) ages.push_back(ages.back() * 1.1);
  Json chart{{"title", "Survival of the top sites (estimated)"},
             {"x_unit", "bytes"},
             {"y_unit", "% alive"},
             {"x", ages},
             {"series", Json::array()}};
  const std::vector<model::SiteGroup> groups = report.groups_by(model::Grouping::site);
  for (const model::SiteGroup& group : groups | std::views::take(kCurves)) {
    const model::SurvivalCurve curve =
        report.diagnosis.lifetimes().curve(group.sites, model::LifetimeUnit::allocated_bytes);
    if (!curve.median()) continue;
    // The curve ends where the recording lost sight of the objects.
    const double known_until = std::isinf(curve.steps().back().high) ? curve.steps().back().low : ages.back();
    Json values = Json::array();
    for (const double age : ages)
      values.push_back(age <= known_until ? Json(std::round(curve.surviving(age) * 1000) / 10) : Json());
    chart["series"].push_back(
        {{"name", printable(site_label(report.recording, group.example.site))}, {"values", values}});
  }
  return chart;
}

Json charts(const Report& report) {
  using Value = std::optional<double>;
  const Recording& recording = report.recording;
  std::vector<std::pair<std::string, Figure>> causes;
  for (size_t cause = 0; cause < report.totals.promoted_by_cause.size(); ++cause) {
    if (report.totals.promoted_by_cause[cause] == 0) continue;
    causes.emplace_back(term(static_cast<model::PromotionCause>(cause)).words, [cause](const Collection& collection) {
      const model::BytesByCause& bytes = collection.estimated.promoted_by_cause;
      return Value(cause < bytes.size() ? bytes[cause] : 0);
    });
  }
  const auto young_model = [](const Collection& collection) {
    return collection.measured.promoted_bytes ? collection.predicted : std::nullopt;
  };
  return {timeline(recording, "Spaces after each pause (measured)", "MB",
                   {{"Tenured", [](const Collection& c) { return Value(c.measured.after.tenured.used); }},
                    {"survivors", [](const Collection& c) { return Value(c.measured.after.survivor_bytes()); }},
                    {"Eden's capacity", [](const Collection& c) { return Value(c.measured.after.eden.capacity); }},
                    {"metaspace", [](const Collection& c) { return Value(c.measured.after.metaspace_used); }}}),
          timeline(recording, "Promotion in each pause, by cause (estimated)", "MB", causes),
          timeline(recording, "Promotion in each young GC: JVM against model", "MB",
                   {{"JVM", [](const Collection& c) { return Value(c.measured.promoted_bytes); }},
                    {"model",
                     [&](const Collection& c) {
                       const auto model = young_model(c);
                       return model ? Value(model->promoted_bytes) : Value();
                     }}}),
          timeline(recording, "Tenuring threshold: JVM against model", "age",
                   {{"JVM", [](const Collection& c) { return Value(c.measured.threshold); }},
                    {"model",
                     [&](const Collection& c) {
                       const auto model = young_model(c);
                       return model ? Value(model->own_threshold) : Value();
                     }}}),
          survival_chart(report)};
}

Json age_columns(const Recording& recording) {
  Json columns = Json::array();
  for (size_t position = 0; position < recording.collections.size(); position += run_length(recording)) {
    if (recording.collections[position].measured.kind != model::PauseKind::full)
      columns.push_back(recording.collections[position].estimated.age_bytes);
  }
  return columns;
}

// Frames too narrow to see are left out; their bytes stay in their callers.
Json flame_json(const Recording& recording) {
  struct Node {
    size_t parent = 0;
    size_t name = 0;  // a frame, or past those a site
    std::array<uint64_t, kWeights.size()> bytes{};
  };
  std::vector<Node> nodes(1);
  std::unordered_map<uint64_t, size_t> children;
  for (const auto& [origin, bytes] : weighted_stacks(recording)) {
    std::vector<size_t> path{recording.names.frames.size() + index_of(origin.site)};
    for (const model::FrameId frame : frames_of(recording, origin)) path.push_back(index_of(frame));
    size_t node = 0;
    for (size_t step = path.size();; --step) {
      std::ranges::transform(nodes[node].bytes, bytes, nodes[node].bytes.begin(), std::plus{});
      if (step == 0) break;
      const auto [child, is_new] = children.try_emplace(node << 32U | path[step - 1], nodes.size());
      if (is_new) nodes.push_back({node, path[step - 1]});
      node = child->second;
    }
  }

  Json flame{{"weights", kWeights}, {"names", {"all"}}, {"nodes", Json::array()}};
  std::map<size_t, size_t> name_numbers;
  std::vector<size_t> numbers(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    constexpr uint64_t kNarrowest = 1500;
    const auto& bytes = nodes[i].bytes;
    if (i > 0 && std::ranges::equal(bytes, nodes[0].bytes,
                                    [](uint64_t part, uint64_t whole) { return part <= whole / kNarrowest; }))
      continue;
    if (i > 0 && name_numbers.try_emplace(nodes[i].name, flame["names"].size()).second) {
      const size_t frames = recording.names.frames.size();
      flame["names"].push_back(printable(
          nodes[i].name < frames ? frame_label(recording, static_cast<model::FrameId>(nodes[i].name))
                                 : class_label(recording, static_cast<model::SiteId>(nodes[i].name - frames))));
    }
    numbers[i] = flame["nodes"].size();
    flame["nodes"].push_back(
        {numbers[nodes[i].parent], i == 0 ? 0 : name_numbers[nodes[i].name], bytes[0], bytes[1], bytes[2], bytes[3]});
  }
  return flame;
}

}  // namespace

std::string html_report(const Report& report) {
  const Recording& recording = report.recording;
  Json data{{"title", printable(std::format("Tenure: {} ({})", recording.jvm.main_class, jvm_label(recording.jvm)))},
            {"verdict", term(report.diagnosis.verdict()).key},
            {"answer", Json::array()},
            {"charts", charts(report)},
            {"ages", age_columns(recording)},
            {"flame", flame_json(recording)},
            {"sections", Json::array()}};
  for (const std::string& paragraph : opening(report)) data["answer"].push_back(printable(paragraph));
  for (const std::string& caveat : caveats(recording)) data["answer"].push_back("Note: " + printable(caveat));
  if (report.diagnosis.verdict() == model::Verdict::premature_promotion) {
    const Evidence source(recording);
    data["sections"].push_back({{"title", "Advice (predicted)"},
                                {"text", advice_text(source, advise(source.workload, report.diagnosis.verdict()))}});
  }
  for (const Section& section : evidence(report))
    data["sections"].push_back({{"title", section.title}, {"text", section_text(section)}});

  // Without '<', nothing in the data can end its element.
  return std::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,"><title>Tenure</title><style>{}</style></head>
<body><noscript>This report needs JavaScript; `tenure report` gives the same as text.</noscript>
<script id="data" type="application/json">{}</script>
<script>{}</script></body></html>
)",
                     std::string_view(tenure_page_styles), replaced(data.dump(), '<', "\\u003c"),
                     std::string_view(tenure_page_scripts));
}

}  // namespace tenure::viewer
