// How `predict`, `advise` and `compare` write a figure and its interval.
#pragma once

#include <cmath>
#include <format>

#include "viewer-cli/report/forecast_report.h"
#include "viewer-cli/report/labels.h"

namespace tenure::viewer {

inline constexpr size_t kForecastSites = 6;

using Format = std::string (*)(double);

inline std::string as_bytes(double value) { return bytes_text(value); }
inline std::string as_count(double value) { return std::format("{:.0f}", value); }
inline std::string as_rate(double value) { return std::format("{:.2f}", value); }
inline std::string as_time(double value) {
  if (std::isnan(value)) return "unknown";
  return std::isinf(value) ? "never" : seconds_text(value);
}

inline std::string range_text(double low, double high, Format format) {
  return format(low) == format(high) ? format(low) : format(low) + " to " + format(high);
}

inline std::string range_of(const model::Prediction& prediction, double model::Outcome::* figure, Format format) {
  return range_text(prediction.low.*figure, prediction.high.*figure, format);
}

inline std::string how_to_record(const model::Workload& workload) {
  return workload.settled ? "for longer" : "across two old collections, or with --settle";
}

inline std::string site_name(const Evidence& evidence, const model::Workload::Site& site) {
  return site.id ? site_label(evidence.recording, *site.id) : "all other sites";
}

}  // namespace tenure::viewer
