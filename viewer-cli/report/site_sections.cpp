#include <algorithm>
#include <format>
#include <set>

#include "model/units.h"
#include "viewer-cli/report/labels.h"
#include "viewer-cli/report/sections.h"

namespace tenure::viewer {
namespace {

using model::LifetimeUnit;
using model::SiteGroup;

std::span<const SiteGroup> shown(const Report& report) {
  return std::span(report.groups).first(std::min(report.view.rows, report.groups.size()));
}

std::string layout_text(const model::Recording& recording, const model::Class& layout) {
  if (layout.instance_bytes == 0) {
    return std::format("{} B header, then {} B per element, padded to {} B", layout.header_bytes, layout.element_bytes,
                       recording.jvm.number("ObjectAlignmentInBytes", 8));
  }
  uint64_t field_bytes = 0;
  for (const model::Field& field : layout.fields) field_bytes += field.bytes;
  const uint64_t rest = excess(layout.instance_bytes, layout.header_bytes + field_bytes);
  constexpr uint64_t kMostPadding = 7;
  if (layout.fields.empty() && rest > kMostPadding)
    return std::format("{} B, with a {} B header", layout.instance_bytes, layout.header_bytes);
  return std::format("{} B = {} header + {} fields + {} padding", layout.instance_bytes, layout.header_bytes,
                     field_bytes, rest);
}

}  // namespace

Section sites_section(const Report& report) {
  Table table({"#", "promoted", "95% interval", "died", "alive", "unknown", "allocated", "samples", "<verdict"});
  size_t rank = 0;
  for (const SiteGroup& group : shown(report)) {
    const bool any = group.promoted_samples > 0;
    const auto fate = [&](uint64_t bytes) { return any ? percent_text(group.share(bytes)) : "-"; };
    table.add({std::to_string(++rank), bytes_text(group.promoted.bytes),
               any ? interval_text(group.promoted.interval()) : "-", fate(group.died_bytes), fate(group.alive_bytes),
               fate(group.unknown_bytes), bytes_text(group.allocated.bytes), std::to_string(group.samples),
               std::string(report.groups_are_whole_sites() ? term(report.diagnosis.judge(group).verdict).words : "")});
    table.add_note(group_label(report.recording, group, report.view.grouping));
    if (report.view.grouping == model::Grouping::stack) {
      const std::vector<model::FrameId> frames = report.recording.frames(group.example.stack);
      for (size_t i = 1; i < frames.size(); ++i) table.add_note("  at " + frame_label(report.recording, frames[i]));
    }
    if (any) table.add_note(std::format("main cause: {}", term(model::main_cause(group.by_cause)).words));
  }
  Section section{"Sites by promoted bytes (estimated)", {table}};
  if (report.groups.empty())
    section = {section.title, {}, {report.view.filter.empty() ? "No samples yet." : "No site matches the filter."}};
  if (report.groups.size() > rank)
    section.notes.push_back(std::format("{} more; --top N or --format json shows them.", report.groups.size() - rank));
  return section;
}

Section lifetimes_section(const Report& report) {
  if (!report.groups_are_whole_sites()) return {};
  Table table({"#", "dies in GC", "time", "allocation"});
  size_t rank = 0;
  bool any = false;
  for (const SiteGroup& group : shown(report)) {
    std::vector<std::string> cells{std::to_string(++rank)};
    for (const LifetimeUnit unit :
         {LifetimeUnit::collections, LifetimeUnit::microseconds, LifetimeUnit::allocated_bytes}) {
      cells.push_back(lifetime_text(report.diagnosis.lifetimes().curve(group.sites, unit).median(), unit));
    }
    if (cells.back() == "-") continue;
    table.add(cells);
    any = true;
  }
  return any ? Section{"Median lifetime of those sites (estimated)", {table}} : Section{};
}

Section layout_section(const Report& report) {
  constexpr size_t kClasses = 3;
  constexpr size_t kFields = 12;
  const model::Recording& recording = report.recording;
  Table table({"<", "<"});
  std::set<model::StringId> seen;
  for (const SiteGroup& group : shown(report)) {
    const model::Class& layout = recording.object_class(recording.site(group.example.site).object_class);
    if (layout.header_bytes == 0 || seen.size() == kClasses || !seen.insert(layout.name).second) continue;
    table.add({recording.text(layout.name), layout_text(recording, layout)});
    for (const model::Field& field : std::span(layout.fields).first(std::min(kFields, layout.fields.size()))) {
      table.add_note(std::format("at {:>3}: {} B  {} {}", field.offset, field.bytes, recording.text(field.type),
                                 recording.text(field.name)));
    }
    if (layout.fields.size() > kFields) table.add_note(std::format("and {} more", layout.fields.size() - kFields));
  }
  return seen.empty() ? Section{} : Section{"Object layout (measured)", {table}};
}

}  // namespace tenure::viewer
