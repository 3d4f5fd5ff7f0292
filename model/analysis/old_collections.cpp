#include "model/analysis/old_collections.h"

#include <algorithm>
#include <cmath>

#include "model/units.h"

namespace tenure::model {
namespace {

FullGcTrigger metaspace_trigger(const JvmInfo& jvm, const Measured& measured) {
  // CMS and G1 meet the threshold with a concurrent cycle, and stop the world only at the limit.
  const bool concurrent = jvm.collector == Collector::cms || jvm.collector == Collector::g1;
  constexpr uint64_t kLargestChunk = 512 * kKiB;
  const bool at_limit =
      measured.after.metaspace_committed.value_or(0) + kLargestChunk >= jvm.number("MaxMetaspaceSize", UINT64_MAX);
  return concurrent || at_limit || measured.full_collections > 1 ? FullGcTrigger::max_metaspace_size
                                                                 : FullGcTrigger::metaspace_threshold;
}

FullGcTrigger allocation_trigger(const Recording& recording, size_t position) {
  const Measured& measured = recording.collections[position].measured;
  const bool young_tried = measured.young_collections > 0;
  bool promotion_failed = false;
  switch (recording.jvm.collector) {
    case Collector::g1:
      // It may try one more young pause, with nothing to copy, before it gives up.
      for (size_t earlier = excess(position, 2); earlier < position; ++earlier)
        promotion_failed |= recording.collections[earlier].measured.evacuation_failed;
      break;
    case Collector::parallel:
      // It skips a scavenge that old might not hold; after one, it collects an old that has got too full.
      promotion_failed = !young_tried;
      break;
    case Collector::cms:
      if (measured.during_marking) return FullGcTrigger::concurrent_mode_failure;
      promotion_failed = young_tried;
      break;
    default:
      // Serial also collects an old that merely had to expand, and one that stays full whatever is promoted.
      promotion_failed =
          measured.before && measured.after.tenured.used < measured.after.tenured.capacity / 10 * 9 &&
          measured.before->tenured.capacity + recording.jvm.number("MaxNewSize") >= recording.jvm.number("MaxHeapSize");
  }
  return promotion_failed ? FullGcTrigger::promotion_failure : FullGcTrigger::old_full;
}

double acting_level(const JvmInfo& jvm, const HeapShape& heap) {
  const auto [flag, fallback] = occupancy_flag(jvm.collector);
  // CMS's flag is -1 until it is set, which does not parse.
  return acting_level(jvm.collector, static_cast<double>(heap.tenured.capacity),
                      static_cast<double>(heap.eden.capacity + heap.survivor1.capacity), jvm.number(flag, fallback));
}

}  // namespace

std::pair<std::string_view, uint64_t> occupancy_flag(Collector collector) {
  if (collector == Collector::g1) return {"InitiatingHeapOccupancyPercent", 45};
  if (collector == Collector::cms) return {"CMSInitiatingOccupancyFraction", 92};
  return {"", 100};
}

double acting_level(Collector collector, double old_capacity, double young_capacity, uint64_t percent) {
  return (collector == Collector::g1 ? old_capacity + young_capacity : old_capacity) * static_cast<double>(percent) /
         100;
}

FullGcTrigger trigger_of(const Recording& recording, size_t position) {
  const Measured& measured = recording.collections[position].measured;
  if (measured.requester != StackId{} || measured.cause == "System.gc()") return FullGcTrigger::system_gc;
  if (!measured.cause) return FullGcTrigger::unknown;
  const std::string& cause = *measured.cause;
  if (cause.starts_with("Heap Inspection") || cause.starts_with("Heap Dump")) return FullGcTrigger::heap_inspection;
  if (cause.starts_with("JvmtiEnv") || cause == "Diagnostic Command") return FullGcTrigger::requested_by_tool;
  if (cause == "Last ditch collection" || cause == "Metadata GC Clear Soft References")
    return FullGcTrigger::max_metaspace_size;
  if (cause == "Metadata GC Threshold") return metaspace_trigger(recording.jvm, measured);
  return allocation_trigger(recording, position);
}

bool ends_settled(const Recording& recording) {
  return !recording.collections.empty() && recording.collections.back().measured.kind == PauseKind::full &&
         trigger_of(recording, recording.collections.size() - 1) == FullGcTrigger::requested_by_tool;
}

bool old_filled_at(const Recording& recording, size_t position) {
  const Measured& measured = recording.collections[position].measured;
  if (measured.kind == PauseKind::full) return comes_from_filling(trigger_of(recording, position));
  // CMS and G1 also start cycles for metaspace and on request, when old can be nearly empty.
  return measured.starts_marking && measured.cause != "Metadata GC Threshold" && measured.cause != "System.gc()" &&
         static_cast<double>(measured.after.tenured.used) > acting_level(recording.jvm, measured.after) / 3;
}

std::optional<OldForecast> forecast_old_collection(const Recording& recording, size_t end) {
  constexpr double kRecentCollections = 32;
  double collections = 0;
  double bytes = 0;
  size_t first = end;
  while (first > 0 && collections < kRecentCollections) {
    const Collection& collection = recording.collections[--first];
    if (collection.measured.young_collections == 0 || collection.measured.full_collections > 0) continue;
    ++collections;
    const uint64_t promoted = collection.predicted ? collection.predicted->promoted_bytes : 0;
    // The model knows only of objects born during the recording.
    bytes += static_cast<double>(recording.jvm.attached || !collection.predicted
                                     ? collection.measured.promoted_bytes.value_or(promoted)
                                     : promoted);
    bytes += static_cast<double>(collection.measured.direct_bytes);
  }
  if (collections < 2 || bytes == 0) return std::nullopt;

  const Measured& last = recording.collections[end - 1].measured;
  const double rate = bytes / collections;
  // Parallel collects old right after the scavenge that leaves too little room for the next.
  const double margin = recording.jvm.collector == Collector::parallel ? rate : 0;
  const double room = acting_level(recording.jvm, last.after) - margin - static_cast<double>(last.after.tenured.used);
  const double remaining = std::max(1.0, std::ceil(room / rate));
  const double period =
      seconds_of(excess(last.start_us, recording.collections[first].measured.start_us)) / (collections - 1);
  return OldForecast{remaining, remaining * period};
}

ForecastScore score_forecasts(const Recording& recording) {
  ForecastScore score;
  size_t quiet_since = 0;
  for (size_t position = 0; position < recording.collections.size(); ++position) {
    const Measured& measured = recording.collections[position].measured;
    if (measured.kind == PauseKind::young && !measured.starts_marking) continue;
    const size_t halfway = (quiet_since + position + 1) / 2;
    const bool long_enough = position >= quiet_since + 3;
    quiet_since = position + 1;
    if (!long_enough || !old_filled_at(recording, position)) continue;
    if (const std::optional<OldForecast> forecast = forecast_old_collection(recording, halfway)) {
      const auto actual = static_cast<double>(position - halfway + std::min(measured.young_collections, 1U));
      ++score.forecasts;
      score.mean_actual += actual;
      score.mean_error += std::abs(forecast->young_collections - actual);
    }
  }
  score.mean_actual = ratio(score.mean_actual, static_cast<double>(score.forecasts));
  score.mean_error = ratio(score.mean_error, static_cast<double>(score.forecasts));
  return score;
}

}  // namespace tenure::model
