#include <algorithm>
#include <format>
#include <map>

#include "model/units.h"
#include "viewer-cli/report/labels.h"
#include "viewer-cli/report/sections.h"

namespace tenure::viewer {
namespace {

using model::Agreement;
using model::Collection;
using model::PromotionCause;

std::string share_text(uint64_t part, uint64_t whole) {
  return percent_text(ratio(static_cast<double>(part), static_cast<double>(whole)));
}

std::string pause_text(uint64_t microseconds) { return seconds_text(seconds_of(microseconds)); }

void add_full_gc_rows(const model::Recording& recording, Table& table) {
  struct Tally {
    uint64_t count = 0;
    uint64_t pause_us = 0;
    std::map<model::StackId, uint64_t> requesters;
  };
  std::map<model::FullGcTrigger, Tally> tallies;
  for (size_t i = 0; i < recording.collections.size(); ++i) {
    const model::Measured& measured = recording.collections[i].measured;
    if (measured.full_collections == 0) continue;
    Tally& tally = tallies[trigger_of(recording, i)];
    tally.count += measured.full_collections;
    tally.pause_us += measured.pause_us.value_or(0);
    if (measured.requester != model::StackId{}) ++tally.requesters[measured.requester];
  }
  for (const auto& [trigger, tally] : tallies) {
    table.add({std::format("  {}", term(trigger).words), std::to_string(tally.count),
               tally.pause_us > 0 ? pause_text(tally.pause_us) : "unknown"});
    if (tally.requesters.empty()) continue;
    constexpr size_t kFrames = 8;
    const auto most = std::ranges::max_element(tally.requesters, {}, [](const auto& entry) { return entry.second; });
    const std::vector<model::FrameId> frames = recording.frames(most->first);
    for (size_t i = 1; i < std::min(kFrames, frames.size()); ++i)
      table.add_note("at " + frame_label(recording, frames[i]));
    if (tally.requesters.size() > 1)
      table.add_note(std::format("and from {}", count_text(tally.requesters.size() - 1, "other stack")));
  }
}

std::string agreement_sentence(std::string_view where, const Agreement& agreement) {
  std::string text = std::format("{} it had the age and space of {} of {} right.", where,
                                 share_text(agreement.right, agreement.samples()),
                                 count_text(agreement.samples(), "surviving sample"));
  if (agreement.right < agreement.samples()) {
    text += std::format(" The JVM promoted {} earlier and {} later, and gave {} another age.", agreement.promoted_early,
                        agreement.promoted_late, agreement.wrong_age);
  }
  return text;
}

std::optional<std::string> worst_parting(const model::Recording& recording) {
  const auto misses = [](const Collection& collection) {
    return collection.overflowed() ? 0 : collection.agreement.samples() - collection.agreement.right;
  };
  const auto worst = std::ranges::max_element(recording.collections, {}, misses);
  if (worst == recording.collections.end() || misses(*worst) == 0 || !worst->predicted) return std::nullopt;
  std::string text = std::format("Without overflow they part most in pause {}, over {}", worst->index,
                                 count_text(misses(*worst), "sample"));
  if (worst->measured.threshold && worst->measured.full_collections == 0) {
    text += std::format(", where the model's threshold was {} and the JVM's {}", worst->predicted->threshold,
                        *worst->measured.threshold);
  }
  return text + ".";
}

}  // namespace

Section promotion_section(const Report& report) {
  const model::Totals& totals = report.totals;
  const model::BytesByCause& causes = totals.promoted_by_cause;
  uint64_t born_old = 0;
  Table by_cause({"<cause", "estimated", "share"});
  for (size_t i = 0; i < causes.size(); ++i) {
    const auto cause = static_cast<PromotionCause>(i);
    if (is_born_old(cause)) born_old += causes[i];
    if (causes[i] > 0)
      by_cause.add({std::string(term(cause).words), bytes_text(causes[i]), share_text(causes[i], sum_of(causes))});
  }
  const auto estimated = static_cast<uint64_t>(totals.estimated_promoted.bytes);
  Table table({"<", "JVM", "samples", "95% interval", "model"});
  table.add({"allocated", bytes_text(totals.allocated_bytes), bytes_text(totals.sampled.bytes),
             interval_text(totals.sampled.interval())});
  table.add({"promoted in young GCs", bytes_text(totals.measured_promoted_bytes), bytes_text(estimated),
             interval_text(totals.estimated_promoted.interval()),
             totals.predicted_collections > 0 ? bytes_text(totals.predicted_promoted_bytes) : "unknown"});
  const PromotionGap gap = promotion_gap(report.recording);
  if (gap.copy_buffer_waste > 0)
    table.add({"  beyond objects: copy-buffer waste", "", bytes_text(gap.copy_buffer_waste)});
  if (gap.from_before_attach > 0)
    table.add({"  unattributed: older than the attach", "", bytes_text(gap.from_before_attach)});
  // The sums are of rounded weights.
  if (const uint64_t rest = excess(sum_of(causes), estimated + born_old); rest > totals.samples) {
    table.add({"promoted in full or mixed GCs", "unknown", bytes_text(rest)});
  }
  if (born_old + totals.measured_direct_bytes > 0)
    table.add({"allocated straight into old", bytes_text(totals.measured_direct_bytes), bytes_text(born_old)});

  Section section{"Promotion: measured by the JVM, estimated from samples, predicted by the model", {table}};
  if (sum_of(causes) > 0) section.tables.push_back(by_cause);
  return section;
}

Section collections_section(const Report& report) {
  const model::Totals& totals = report.totals;
  const model::Recording& recording = report.recording;
  Table table({"<", "count", "paused"});
  table.add({"minor (young)", std::to_string(totals.young_collections), pause_text(totals.young_pause_us)});
  if (totals.mixed_collections > 0) table.add({"  mixed with old regions", std::to_string(totals.mixed_collections)});
  if (totals.marking_cycles > 0)
    table.add({"major (concurrent cycle)", std::to_string(totals.marking_cycles), pause_text(totals.marking_pause_us)});
  table.add({"full", std::to_string(totals.full_collections), pause_text(totals.full_pause_us)});
  add_full_gc_rows(recording, table);

  Section section{"Collections (measured)", {table}};
  if (const auto forecast = forecast_old_collection(recording, recording.collections.size())) {
    section.notes.push_back(std::format(
        "The model expects the next old collection {} after the last pause, in about {}.",
        count_text(static_cast<uint64_t>(forecast->young_collections), "young GC"), seconds_text(forecast->seconds)));
  }
  if (const model::ForecastScore score = score_forecasts(recording); score.forecasts > 0) {
    section.notes.push_back(
        std::format("Its {} of earlier ones, made {:.0f} young GCs ahead, missed by {:.1f} on average.",
                    count_text(score.forecasts, "forecast"), score.mean_actual, score.mean_error));
  }
  return section;
}

Section ages_section(const Report& report) {
  const model::Totals& totals = report.totals;
  const size_t ages = std::max(
      {totals.measured_age_bytes.size(), totals.estimated_age_bytes.size(), totals.predicted_age_bytes.size()});
  if (ages == 0) return {};
  const auto cell = [](const model::AgeTable& table, size_t i) {
    return table.empty() ? "unknown" : bytes_text(i < table.size() ? table[i] : 0);
  };
  Table table({"age", "JVM", "samples", "model"});
  for (size_t i = 0; i < std::min<size_t>(ages, model::kMaxAge); ++i) {
    table.add({std::to_string(i + 1), cell(totals.measured_age_bytes, i), cell(totals.estimated_age_bytes, i),
               cell(totals.predicted_age_bytes, i)});
  }
  Section section{"Bytes in the survivor space by age, summed over young GCs", {table}};
  if (report.recording.jvm.collector == model::Collector::parallel)
    section.notes.emplace_back("Parallel keeps no age table of its own.");
  return section;
}

Section model_section(const Report& report) {
  const model::Totals& totals = report.totals;
  Section section{"The shadow model against the JVM"};
  std::vector<std::string>& notes = section.notes;
  if (totals.agreement.samples() > 0) notes.push_back(agreement_sentence("In GCs without overflow", totals.agreement));
  if (totals.overflow_agreement.samples() > 0) {
    notes.push_back(agreement_sentence(
        std::format("In {} with overflow, where copy order decides,", count_text(totals.overflows, "GC")),
        totals.overflow_agreement));
  }
  if (totals.thresholds_compared > 0) {
    notes.push_back(std::format("Its tenuring threshold equalled the JVM's in {} of {}.", totals.thresholds_right,
                                count_text(totals.thresholds_compared, "GC")));
  }
  if (totals.thresholds_time_driven > 0)
    notes.emplace_back("Parallel's threshold follows pause times, so it is taken from the JVM.");
  if (totals.thresholds_too_close > 0) {
    notes.push_back(std::format(
        "In {} the samples could not settle the threshold, and the one for placing them was taken from the JVM.",
        count_text(totals.thresholds_too_close, "GC")));
  }
  if (totals.births_misplaced > 0)
    notes.push_back(
        std::format("It put {} in the wrong generation at birth.", count_text(totals.births_misplaced, "sample")));
  if (const std::optional<std::string> parting = worst_parting(report.recording)) notes.push_back(*parting);
  return section;
}

}  // namespace tenure::viewer
