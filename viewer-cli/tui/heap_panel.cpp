#include <algorithm>
#include <cmath>
#include <format>

#include "model/units.h"
#include "viewer-cli/report/format.h"
#include "viewer-cli/report/labels.h"
#include "viewer-cli/tui/view.h"

namespace tenure::viewer::tui {
namespace {

using ftxui::Color;
using ftxui::Element;
using ftxui::Elements;
using model::Collection;

// A letter for each cause, so that the chart reads without colour.
constexpr std::string_view kCauseLetters = "?otcmflhk";
constexpr std::array<std::string_view, model::kPromotionCauses> kCauseWords{
    "unknown", "overflow", "target", "cost rule", "max age", "full GC", "large", "humongous", "GC locker"};
constexpr std::array kCauseColors{Color::GrayLight, Color::Red,  Color::Yellow, Color::Magenta, Color::Green,
                                  Color::Cyan,      Color::Blue, Color::Blue,   Color::Blue};

std::string repeated(std::string_view glyph, int times) {
  std::string out;
  for (; times > 0; --times) out += glyph;
  return out;
}

int cells(uint64_t part, uint64_t whole, int width) {
  return std::min(width,
                  static_cast<int>(std::ceil(ratio(static_cast<double>(part), static_cast<double>(whole)) * width)));
}

// Solid for what the pause left, shaded for what it freed.
Element gauge(const View& view, std::string_view name, std::optional<uint64_t> before, std::optional<uint64_t> after,
              std::optional<uint64_t> capacity, int width) {
  const int room = std::max(width - 42, 4);
  const int kept = cells(after.value_or(0), capacity.value_or(0), room);
  const int freed = std::max(0, cells(before.value_or(0), capacity.value_or(0), room) - kept);
  return ftxui::hbox(
      {line(std::format("{:<10}", name)),
       line(repeated("█", kept) + repeated("▒", freed) + repeated("·", room - kept - freed)) | view.tint(Color::Cyan),
       line(std::format("{:>8} >{:>8} of {}", bytes_text(before), bytes_text(after), bytes_text(capacity)))});
}

Element spaces(const View& view, const model::Measured& measured, int width) {
  Elements rows;
  using Shape = model::HeapShape;
  for (const auto& [name, space] : {std::pair{"Eden", &Shape::eden},
                                    {"S0", &Shape::survivor0},
                                    {"S1", &Shape::survivor1},
                                    {"Tenured", &Shape::tenured}}) {
    const model::SpaceUse& after = measured.after.*space;
    const model::SpaceUse before = measured.before ? (*measured.before).*space : after;
    rows.push_back(gauge(view, name, before.used, after.used, std::max(before.capacity, after.capacity), width));
  }
  // Between pauses of a live JVM, Eden fills with what has been allocated since.
  const uint64_t since = excess(view.recording.summary.totals.allocated_bytes, measured.allocated_bytes);
  if (!view.replays && !view.paused && since > 0) {
    const uint64_t used = std::min(measured.after.eden.used + since, measured.after.eden.capacity);
    rows[0] = gauge(view, "Eden now", measured.after.eden.used, used, measured.after.eden.capacity, width);
  }
  rows.push_back(gauge(view, "Metaspace", measured.before ? measured.before->metaspace_used : std::nullopt,
                       measured.after.metaspace_used, measured.after.metaspace_committed, width));
  return ftxui::vbox(rows);
}

Element ages(const View& view, const Collection& collection, int width, int height) {
  const bool measured = !collection.measured.age_bytes.empty();
  const model::AgeTable& real = measured ? collection.measured.age_bytes : collection.estimated.age_bytes;
  const model::AgeTable predicted = collection.predicted ? collection.predicted->age_bytes : model::AgeTable{};
  const auto at = [](const model::AgeTable& table, size_t first, size_t last) {
    uint64_t bytes = 0;
    for (size_t i = first; i < std::min(last, table.size()); ++i) bytes += table[i];
    return bytes;
  };
  // The last row takes every age that has no row of its own.
  const auto rows = std::min<size_t>(static_cast<size_t>(std::max(height - 1, 1)), model::kMaxAge);
  const auto row_end = [&](size_t row) { return row + 1 == rows ? model::kMaxAge : row + 1; };
  uint64_t most = 0;
  for (size_t row = 0; row < rows; ++row)
    most = std::max({most, at(real, row, row_end(row)), at(predicted, row, row_end(row))});

  const int bar = std::max((width - 24) / 2, 1);
  const auto column = [&](uint64_t bytes) {
    return std::format("{:>8} {:<{}}", bytes == 0 ? "" : bytes_text(bytes), repeated("█", cells(bytes, most, bar)),
                       bar);
  };
  Elements out{line(std::format("Age  {:>8} {:<{}}{:>8}", measured ? "JVM" : "samples", "", bar, "model")) |
               ftxui::bold};
  const uint32_t threshold = collection.measured.threshold.value_or(0);
  for (size_t row = 0; row < rows; ++row) {
    const char mark = threshold > row && threshold <= row_end(row) ? 'T' : ' ';
    out.push_back(ftxui::hbox({line(std::format("{:>2}{}{} ", row + 1, row_end(row) > row + 1 ? '+' : ' ', mark)),
                               line(column(at(real, row, row_end(row)))) | view.tint(Color::Cyan),
                               line(column(at(predicted, row, row_end(row)))) | view.tint(Color::Yellow)}));
  }
  return ftxui::vbox(out);
}

Element promotion(const View& view, int width, int height) {
  const auto& pauses = view.recording.collections;
  const size_t first = excess(view.shown_pauses, static_cast<size_t>(std::max(width, 1)));
  uint64_t most = 0;
  model::BytesByCause seen;
  for (size_t i = first; i < view.shown_pauses; ++i) {
    most = std::max(most, sum_of(pauses[i].estimated.promoted_by_cause));
    model::add_each(seen, pauses[i].estimated.promoted_by_cause);
  }
  Elements out{line(std::format("Promoted per GC (samples), to {}", bytes_text(most))) | ftxui::bold};
  const int levels = std::max(height - 3, 1);
  for (int level = levels; level > 0; --level) {
    Elements row{line("")};
    for (size_t i = first; i < view.shown_pauses; ++i) {
      const model::BytesByCause& bytes = pauses[i].estimated.promoted_by_cause;
      size_t cause = 0;
      for (uint64_t below = 0; cause < bytes.size() && cells(below += bytes[cause], most, levels) < level;) ++cause;
      row.push_back(cause == bytes.size() ? line(" ")
                                          : line(kCauseLetters.substr(cause, 1)) | view.tint(kCauseColors.at(cause)));
    }
    out.push_back(ftxui::hbox(row));
  }
  Elements legend;
  for (size_t cause = 0; cause < seen.size(); ++cause) {
    if (seen[cause] > 0)
      legend.push_back(line(std::format("{} {}  ", kCauseLetters[cause], kCauseWords.at(cause))) |
                       view.tint(kCauseColors.at(cause)));
  }
  out.push_back(ftxui::hflow(legend));
  return ftxui::vbox(out);
}

Element pause_summary(const View& view, const Collection& collection) {
  const model::Measured& measured = collection.measured;
  std::string text = std::format("{} GC, {}", term(measured.kind).words,
                                 measured.pause_us ? seconds_text(seconds_of(*measured.pause_us)) : "pause unknown");
  if (measured.kind == model::PauseKind::full)
    text += std::format(", {}", term(trigger_of(view.recording, view.shown_pauses - 1)).words);
  if (measured.promoted_bytes) text += std::format(", promoted {}", bytes_text(measured.promoted_bytes));
  if (measured.promoted_bytes && collection.predicted)
    text += std::format(" (model {})", bytes_text(collection.predicted->promoted_bytes));
  if (measured.threshold && measured.young_collections > 0)
    text += std::format(", threshold T={}", *measured.threshold);
  if (collection.predicted && collection.predicted->own_threshold)
    text += std::format(" (model {})", *collection.predicted->own_threshold);
  return line(text);
}

}  // namespace

Element heap_panel(const View& view, int width, int height) {
  if (view.shown_pauses == 0)
    return line(std::format("No GC yet; {} allocated.", bytes_text(view.recording.summary.totals.allocated_bytes)));
  const Collection& collection = view.recording.collections[view.shown_pauses - 1];
  constexpr int kRowsAbove = 7;
  const int rows = std::min(height - kRowsAbove, static_cast<int>(model::kMaxAge) + 1);
  const int left = width / 2;
  return ftxui::vbox(
      {spaces(view, collection.measured, width), pause_summary(view, collection), ftxui::separator(),
       ftxui::hbox(
           {ages(view, collection, left, rows) | ftxui::size(ftxui::WIDTH, ftxui::EQUAL, left), ftxui::separator(),
            promotion(view, width - left - 1, rows) | ftxui::size(ftxui::WIDTH, ftxui::EQUAL, width - left - 1)})});
}

}  // namespace tenure::viewer::tui
