#include "viewer-cli/report/pause_lines.h"

#include <format>

#include "model/units.h"
#include "viewer-cli/report/format.h"
#include "viewer-cli/report/labels.h"

namespace tenure::viewer {
namespace {

constexpr std::string_view kColumns =
    "{:>5} {:>9} {:<6} {:>8} {:>13} {:>11} {:>11} {:>13} {:>11} {:>7} {:>8} {:>8}  {}\n";

std::string megabytes(std::optional<uint64_t> bytes) {
  return bytes ? std::format("{:.1f}", static_cast<double>(*bytes) / kMiB) : "?";
}

std::string threshold_text(const model::Collection& collection) {
  if (collection.measured.young_collections == 0) return "-";
  const auto text = [](std::optional<uint32_t> threshold) { return threshold ? std::to_string(*threshold) : "?"; };
  const auto& predicted = collection.predicted;
  if (predicted && predicted->threshold_source == model::ThresholdSource::jvm_time_driven)
    return text(collection.measured.threshold) + "/jvm";
  return text(collection.measured.threshold) + "/" + text(predicted ? predicted->own_threshold : std::nullopt);
}

}  // namespace

std::string pause_heading() {
  return std::format(kColumns, "#", "time s", "kind", "pause ms", "Eden MB", "S0 MB", "S1 MB", "Tenured MB", "meta MB",
                     "T/model", "promoted", "model", "cause");
}

std::string pause_line(const model::Recording& recording, size_t position) {
  const model::Collection& collection = recording.collections[position];
  const model::Measured& measured = collection.measured;
  const auto change = [&](auto used) {
    return megabytes(measured.before ? used(*measured.before) : std::optional<uint64_t>()) + ">" +
           megabytes(used(measured.after));
  };
  const auto space = [&](model::SpaceUse model::HeapShape::* which) {
    return change([which](const model::HeapShape& shape) { return std::optional((shape.*which).used); });
  };
  std::string cause = measured.cause.value_or("unknown");
  if (measured.kind == model::PauseKind::full) cause = term(trigger_of(recording, position)).words;
  if (collection.overflowed()) cause += ", survivors full";
  return std::format(
      kColumns, collection.index, std::format("{:.3f}", seconds_of(measured.start_us)), term(measured.kind).words,
      measured.pause_us ? std::format("{:.1f}", seconds_of(*measured.pause_us) * 1000) : "?",
      space(&model::HeapShape::eden), space(&model::HeapShape::survivor0), space(&model::HeapShape::survivor1),
      space(&model::HeapShape::tenured), change([](const model::HeapShape& shape) { return shape.metaspace_used; }),
      threshold_text(collection), megabytes(measured.promoted_bytes),
      megabytes(collection.predicted ? std::optional(collection.predicted->promoted_bytes) : std::nullopt),
      printable(cause));
}

}  // namespace tenure::viewer
