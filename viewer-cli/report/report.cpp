#include "viewer-cli/report/report.h"

#include <algorithm>
#include <format>

#include "model/units.h"
#include "viewer-cli/report/format.h"
#include "viewer-cli/report/labels.h"

namespace tenure::viewer {

using model::Recording;

Report::Report(const Recording& source, ReportView chosen)
    : recording(source),
      totals(source.summary.totals),
      view(std::move(chosen)),
      diagnosis(source),
      groups(groups_by(view.grouping)) {}

std::vector<model::SiteGroup> Report::groups_by(model::Grouping grouping) const {
  if (view.filter.empty()) return group_sites(recording, grouping);
  const auto has_text = [this](const std::string& name) { return name.contains(view.filter); };
  const model::Names& names = recording.names;
  std::vector<bool> frames(names.frames.size());
  for (uint32_t id = 0; id < frames.size(); ++id) frames[id] = has_text(frame_label(recording, model::FrameId{id}));
  std::vector<bool> stacks(names.stacks.size());
  for (size_t id = 1; id < stacks.size(); ++id)
    stacks[id] = frames[index_of(names.stacks[id].frame)] || stacks[index_of(names.stacks[id].caller)];
  return group_sites(recording, grouping, [&](const model::Origin& origin) {
    const model::Site& site = recording.site(origin.site);
    return stacks[index_of(origin.stack)] || frames[index_of(site.frame)] || frames[index_of(site.application_frame)] ||
           has_text(class_label(recording, origin.site)) || has_text(recording.text(origin.thread));
  });
}

uint64_t unattributed_allocation(const model::Totals& totals) {
  return excess(totals.allocated_bytes, static_cast<uint64_t>(totals.sampled.bytes));
}

PromotionGap promotion_gap(const Recording& recording) {
  const model::Totals& totals = recording.summary.totals;
  const auto gap_of = [](uint64_t measured, const model::Estimate& objects) {
    return static_cast<double>(measured) > objects.interval().high
               ? excess(measured, static_cast<uint64_t>(objects.bytes))
               : 0;
  };
  const uint64_t gap = gap_of(totals.measured_promoted_bytes, totals.estimated_promoted);

  // Objects older than the recording have all left young by its 16th collection.
  uint64_t measured_early = 0;
  model::Estimate estimated_early;
  for (const model::Collection& collection : recording.collections) {
    if (collection.index > model::kMaxAge || collection.measured.kind == model::PauseKind::full) break;
    if (!collection.measured.promoted_bytes) continue;
    measured_early += *collection.measured.promoted_bytes;
    estimated_early += collection.estimated.promoted;
  }
  const uint64_t older = recording.jvm.attached
                             ? std::min(gap_of(measured_early, estimated_early), recording.jvm.young_bytes_at_start)
                             : 0;
  const bool has_buffers =
      recording.jvm.collector == model::Collector::parallel || recording.jvm.collector == model::Collector::g1;
  return {has_buffers ? excess(gap, older) : 0, older};
}

std::vector<model::AreaUse> memory_areas(const model::MemoryMap& map) {
  std::vector<model::AreaUse> areas = map.areas;
  std::ranges::sort(areas, {}, &model::AreaUse::area);
  uint64_t rest = map.resident_bytes;
  for (const model::AreaUse& area : areas)
    rest = excess(rest, area.resident_bytes.value_or(area.used_bytes.value_or(0)));
  areas.push_back({.area = model::MemoryArea::other, .resident_bytes = rest});
  return areas;
}

std::vector<std::string> caveats(const Recording& recording) {
  const model::Totals& totals = recording.summary.totals;
  std::vector<std::string> notes;
  if (!recording.end) {
    notes.push_back(
        std::format("The recording is cut short, or still being written; it is read up to its last whole message. "
                    "Sites are as of {}.",
                    seconds_text(seconds_of(recording.summarised_at_us))));
  } else if (recording.end->reason == model::EndReason::failed) {
    notes.push_back("The agent stopped early: " + recording.end->message);
  }
  const std::vector<double> fills = recording.eden_fills();
  if (const double unused = 1 - ratio(sum_of(fills), real(fills.size())); unused > 1.0 / 3 && fills.size() >= 10) {
    notes.push_back(
        std::format("{:.0f}% of Eden went to TLABs that were never filled, as with a thread per request. The number of "
                    "GCs then depends on when threads end, which the agent can shift; -XX:TLABSize makes it steady.",
                    100 * unused));
  }
  if (recording.missed_collections > 0) {
    notes.push_back(std::format("This viewer missed the details of {}; the totals include them.",
                                count_text(recording.missed_collections, "pause")));
  }
  if (!recording.jvm.has_counters) {
    notes.emplace_back(
        "The JVM runs with -XX:-UsePerfData, so GC causes, metaspace, its age table and some thresholds are unknown.");
  }
  if (totals.lost_samples > 0)
    notes.push_back(std::format("The agent had no room for {}; their bytes are unattributed.",
                                count_text(totals.lost_samples, "sample")));
  if (totals.folded_samples > 0) {
    notes.emplace_back(
        "The agent's tables filled up, so some stacks are cut to their top frames or lack their thread. No bytes are "
        "lost.");
  }
  return notes;
}

}  // namespace tenure::viewer
