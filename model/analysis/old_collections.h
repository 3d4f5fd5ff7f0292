// Why old was collected, and when it will be next.
#pragma once

#include <optional>
#include <vector>

#include "model/recording.h"

namespace tenure::model {

enum class FullGcTrigger : uint8_t {
  unknown,
  system_gc,
  old_full,
  promotion_failure,  // or the guarantee against one
  concurrent_mode_failure,
  metaspace_threshold,
  max_metaspace_size,
  heap_inspection,
  requested_by_tool,
};

constexpr bool comes_from_filling(FullGcTrigger trigger) {
  return trigger >= FullGcTrigger::old_full && trigger <= FullGcTrigger::concurrent_mode_failure;
}

// `position` is that of a full collection in `recording.collections`.
FullGcTrigger trigger_of(const Recording& recording, size_t position);

// Whether the last collection is one that a tool asked for, as --settle does.
bool ends_settled(const Recording& recording);

// Whether old's filling up caused this full collection, or the start of this marking cycle.
bool old_filled_at(const Recording& recording, size_t position);

// The occupancy of old at which a collector acts. `percent` is its flag for that, if it has one.
double acting_level(Collector collector, double old_capacity, double young_capacity, uint64_t percent);
// That flag's name and default.
std::pair<std::string_view, uint64_t> occupancy_flag(Collector collector);

struct OldForecast {
  double young_collections = 0;
  double seconds = 0;
};

// From the collections before `end` alone: the model's recent promotion against the room left below the level at
// which this collector acts. Empty if old is not filling.
std::optional<OldForecast> forecast_old_collection(const Recording& recording, size_t end);

// Each forecast is made halfway between two old collections.
struct ForecastScore {
  size_t forecasts = 0;
  double mean_actual = 0;  // young collections until the old one
  double mean_error = 0;
};
ForecastScore score_forecasts(const Recording& recording);

}  // namespace tenure::model
