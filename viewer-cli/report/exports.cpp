#include "viewer-cli/report/exports.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <ranges>

#include "model/units.h"
#include "protocol/pprof.h"
#include "viewer-cli/report/format.h"
#include "viewer-cli/report/labels.h"

namespace tenure::viewer {
namespace {

using model::FrameId;
using model::Recording;
namespace pprof = protocol::pprof;

std::string gzipped(const std::string& bytes) {
  constexpr int kGzipWindow = MAX_WBITS + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  std::string out(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
  deflate(&stream, Z_FINISH);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

// A spreadsheet would run a cell that begins like a formula.
std::string csv_text(const std::string& text) {
  const std::string safe = printable(text);
  return safe.empty()
             ? ""
             : std::format("\"{}{}\"", safe.find_first_of("=+-@") == 0 ? "'" : "", replaced(safe, '"', "\"\""));
}

template <class Number>
std::string csv_number(const std::optional<Number>& value) {
  return value ? std::to_string(*value) : "";
}

std::string csv_shape(const std::optional<model::HeapShape>& shape) {
  if (!shape) return ",,,,";
  return std::format("{},{},{},{},{}", shape->eden.used, shape->survivor0.used, shape->survivor1.used,
                     shape->tenured.used, csv_number(shape->metaspace_used));
}

}  // namespace

std::vector<WeightedStack> weighted_stacks(const Recording& recording) {
  std::map<std::tuple<model::SiteId, model::StackId, model::StringId>, WeightedStack> merged;
  const auto entry = [&](const model::Origin& origin) -> auto& {
    return merged.try_emplace({origin.site, origin.stack, origin.thread}, origin).first->second.bytes;
  };
  for (const auto& [origin, row] : recording.summary.allocations)
    entry(origin)[0] = static_cast<uint64_t>(std::round(row.allocated.bytes));
  for (const auto& [origin, row] : recording.summary.promotions) {
    entry(origin) = {entry(origin)[0], static_cast<uint64_t>(std::round(row.promoted.bytes)), row.died_bytes,
                     row.alive_bytes};
  }
  std::vector<WeightedStack> stacks;
  for (const auto& [key, stack] : merged) {
    if (stack.bytes != decltype(stack.bytes){}) stacks.push_back(stack);
  }
  return stacks;
}

std::vector<FrameId> frames_of(const Recording& recording, const model::Origin& origin) {
  if (origin.stack != model::StackId{}) return recording.frames(origin.stack);
  const model::Site& site = recording.site(origin.site);
  if (site.application_frame == site.frame || site.application_frame == FrameId{}) return {site.frame};
  return {site.frame, site.application_frame};
}

std::string pprof_export(const Recording& recording) {
  pprof::Profile profile{.time_nanos = (recording.jvm.started_unix_ms * 1000 + recording.window_start_us) * 1000,
                         .duration_nanos = recording.summary.totals.elapsed_us * 1000};
  std::unordered_map<std::string, uint64_t> strings;
  // pprof prints names to the terminal as they are.
  const auto text = [&](std::string_view value) {
    const auto [entry, is_new] = strings.try_emplace(std::string(value), strings.size());
    if (is_new) profile.string_table.push_back(printable(value));
    return entry->second;
  };
  text("");
  for (const std::string_view weight : kWeights) profile.sample_type.push_back({text(weight), text("bytes")});
  profile.default_sample_type = text("promoted");

  std::vector<bool> has_location(recording.names.frames.size());
  std::vector<bool> has_function(recording.names.methods.size());
  for (const auto& [origin, bytes] : weighted_stacks(recording)) {
    pprof::Sample sample{.value = {bytes.begin(), bytes.end()},
                         .label = {{text("class"), text(class_label(recording, origin.site))},
                                   {text("thread"), text(thread_label(recording, origin.thread))}}};
    for (const FrameId id : frames_of(recording, origin)) {
      sample.location_id.push_back(index_of(id) + 1);
      if (has_location[index_of(id)]) continue;
      has_location[index_of(id)] = true;
      const auto [method, line] = recording.names.frames[index_of(id)];
      profile.location.push_back({.id = index_of(id) + 1, .line = {{index_of(method) + 1, line}}});
      if (!has_function[index_of(method)])
        profile.function.push_back(
            {index_of(method) + 1, text(method_name(recording, id)), 0, text(file_name(recording, id))});
      has_function[index_of(method)] = true;
    }
    profile.sample.push_back(std::move(sample));
  }
  return gzipped(encode(profile));
}

std::string collapsed_export(const Recording& recording, size_t weight) {
  const auto safe = [](const std::string& name) { return replaced(printable(name), ';', "\\u003b"); };
  std::vector<std::string> labels(recording.names.frames.size());
  std::map<std::pair<model::StackId, model::SiteId>, uint64_t> without_threads;
  for (const auto& [origin, bytes] : weighted_stacks(recording))
    without_threads[{origin.stack, origin.site}] += bytes.at(weight);
  std::string out;
  for (const auto& [key, bytes] : without_threads) {
    if (bytes == 0) continue;
    const std::vector<FrameId> frames = frames_of(recording, {key.second, key.first});
    for (const FrameId frame : std::views::reverse(frames)) {
      std::string& label = labels[index_of(frame)];
      if (label.empty()) label = safe(frame_label(recording, frame)) + ";";
      out += label;
    }
    out += std::format("{} {}\n", safe(class_label(recording, key.second)), bytes);
  }
  return out;
}

std::string csv_export(const Recording& recording) {
  std::string out =
      "index,seconds,kind,cause,trigger,young_collections,full_collections,pause_seconds,allocated_bytes,eden_before,"
      "s0_before,s1_before,tenured_before,metaspace_before,eden_after,s0_after,s1_after,tenured_after,metaspace_after,"
      "threshold,promoted_bytes,model_threshold,model_promoted_bytes";
  for (size_t cause = 0; cause < model::kPromotionCauses; ++cause)
    out += std::format(",estimated_{}", term(static_cast<model::PromotionCause>(cause)).key);
  out += ",top_holder\n";
  for (size_t position = 0; position < recording.collections.size(); ++position) {
    const auto& [index, measured, estimated, predicted, agreement, metaspace] = recording.collections[position];
    out +=
        std::format("{},{:.6f},{},{},{},{},{},{},{},{},{},{},{},{},{}", index, seconds_of(measured.start_us),
                    term(measured.kind).key, csv_text(measured.cause.value_or("")),
                    measured.kind == model::PauseKind::full ? term(trigger_of(recording, position)).key : "",
                    measured.young_collections, measured.full_collections,
                    measured.pause_us ? std::to_string(seconds_of(*measured.pause_us)) : "", measured.allocated_bytes,
                    csv_shape(measured.before), csv_shape(measured.after), csv_number(measured.threshold),
                    csv_number(measured.promoted_bytes), predicted ? csv_number(predicted->own_threshold) : "",
                    predicted ? std::to_string(predicted->promoted_bytes) : "");
    for (size_t cause = 0; cause < model::kPromotionCauses; ++cause) {
      out += ',' + std::to_string(cause < estimated.promoted_by_cause.size() ? estimated.promoted_by_cause[cause] : 0);
    }
    out += ',' +
           (estimated.holders.empty()
                ? ""
                : csv_text(frame_label(recording, recording.site(estimated.holders[0].site).frame))) +
           '\n';
  }
  return out;
}

}  // namespace tenure::viewer
