#include "viewer-cli/source/load.h"

#include <boost/pfr/core.hpp>

#include "model/text.h"
#include "model/units.h"
#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"
#include "viewer-cli/report/format.h"
#include "viewer-cli/source/watch.h"

namespace tenure::viewer {
namespace {

using namespace std::chrono_literals;

// Field by field, for sums that only grow.
template <class T>
void subtract(T& later, const T& earlier) {
  if constexpr (std::is_arithmetic_v<T>) {
    later -= std::min(later, earlier);
  } else if constexpr (std::ranges::range<T>) {
    for (size_t i = 0; i < std::min(later.size(), earlier.size()); ++i) subtract(later[i], earlier[i]);
  } else {
    [&]<size_t... kField>(std::index_sequence<kField...>) {
      (subtract(boost::pfr::get<kField>(later), boost::pfr::get<kField>(earlier)), ...);
    }(std::make_index_sequence<boost::pfr::tuple_size_v<T>>());
  }
}

// Lifetimes stay whole: a window's deaths alone would be those of objects that had already lived until then.
void drop_before(model::Recording& recording, const model::Summary& start, uint64_t first_collection) {
  model::Summary& summary = recording.summary;
  subtract(summary.totals, start.totals);
  for (const auto& [origin, earlier] : start.allocations) {
    subtract(summary.allocations[origin].samples, earlier.samples);
    subtract(summary.allocations[origin].allocated, earlier.allocated);
  }
  for (const auto& [origin, earlier] : start.promotions) {
    model::PromotionRow& row = summary.promotions[origin];
    subtract(row.samples, earlier.samples);
    subtract(row.promoted, earlier.promoted);
    subtract(row.by_cause, earlier.by_cause);
    subtract(row.died_bytes, earlier.died_bytes);
  }
  recording.window_start_us = start.totals.elapsed_us;
  std::erase_if(recording.collections,
                [&](const model::Collection& collection) { return collection.index < first_collection; });
  std::erase_if(recording.exhaustions, [&](const model::Exhaustion& exhaustion) {
    return exhaustion.first_at_us < recording.window_start_us;
  });
}

// A recording that is cut short has pauses after its last summary.
void count_last_pauses(model::Recording& recording) {
  model::Totals& totals = recording.summary.totals;
  for (const model::Collection& collection : recording.collections) {
    if (collection.index < recording.summarised_collections) continue;
    totals.add(collection);
    totals.allocated_bytes = std::max(totals.allocated_bytes, collection.measured.allocated_bytes);
    totals.elapsed_us = std::max(totals.elapsed_us, collection.measured.start_us);
  }
}

uint64_t microseconds_or(const std::string& text, uint64_t fallback) {
  return text.empty() ? fallback : static_cast<uint64_t>(parse_duration(text).count());
}

}  // namespace

std::optional<std::chrono::microseconds> SourceOptions::watching_time() const {
  return duration.empty() ? std::nullopt : std::optional(parse_duration(duration));
}

std::string SourceOptions::agent_options() const {
  if (interval.empty()) return "";
  const std::optional<uint64_t> bytes = model::parse_size(interval);
  if (!bytes || *bytes < kKiB || *bytes > kGiB)
    misuse("--interval {} needs a size from 1k to 1g, such as 256k", interval);
  return std::format("interval={}", *bytes);
}

model::Recording load_recording(const SourceOptions& options) {
  const uint64_t since = microseconds_or(options.since, 0);
  const uint64_t until = microseconds_or(options.until, UINT64_MAX);
  if (since >= until)
    misuse("--until {} must come after --since {}", options.until, options.since.empty() ? "0s" : options.since);
  const WatchPlan plan{.duration = options.watching_time().value_or(30s),
                       .counts_agent_history = options.duration.empty(),
                       .settle = options.settle};
  if (options.source == "-" || pid_in(options.source)) catch_interrupts();
  Stream stream = Stream::open(options.source, options.agent_options());

  model::Recording recording;
  std::optional<model::Summary> start;
  uint64_t first_collection = 0;
  watch(stream, recording, plan, [&] {
    const model::Summary& summary = recording.summary;
    if (since > 0 && !start && summary.totals.elapsed_us >= since) {
      start = model::Summary{summary.totals, summary.allocations, summary.promotions};
      first_collection = recording.summarised_collections;
    }
    if (summary.totals.elapsed_us < until || (start && start->totals.elapsed_us == summary.totals.elapsed_us))
      return true;
    recording.end = model::End{model::EndReason::viewer_finished};
    return false;
  });
  if (since > 0 && (!start || start->totals.elapsed_us == recording.summary.totals.elapsed_us)) {
    fail("nothing is left of {} after --since {}: it ends at {}", stream.name(), options.since,
         seconds_text(seconds_of(recording.summary.totals.elapsed_us)));
  }
  if (!recording.end) count_last_pauses(recording);
  if (start) drop_before(recording, *start, first_collection);
  return recording;
}

}  // namespace tenure::viewer
