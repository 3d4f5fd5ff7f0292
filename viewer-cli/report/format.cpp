#include "viewer-cli/report/format.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <ranges>

#include "model/text.h"
#include "viewer-cli/errors.h"

namespace tenure::viewer {
namespace {

std::string three_digits(double value) {
  int decimals = value < 99.95 ? 1 : 0;
  if (value < 9.995) decimals = 2;
  return std::format("{:.{}f}", value, decimals);
}

// The number of columns that std::format reckons with.
size_t width_of(const std::string& text) {
  const size_t most = 2 * text.size() + 1;
  return most - (std::formatted_size("{:{}}", text, most) - text.size());
}

}  // namespace

std::string bytes_text(double bytes) {
  if (bytes < 999.5) return std::format("{:.0f} B", bytes);
  constexpr std::array kUnits{"KB", "MB", "GB", "TB", "PB"};
  size_t unit = 0;
  for (bytes /= 1024; bytes >= 999.5 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return three_digits(bytes) + " " + kUnits.at(unit);
}

std::string interval_text(model::Range bytes) {
  std::string low = bytes_text(bytes.low);
  const std::string high = bytes_text(bytes.high);
  if (low == high) return low;
  if (low.ends_with(high.substr(high.find(' ')))) low.erase(low.find(' '));
  return low + "-" + high;
}

std::string percent_text(double share) {
  const double percent = share * 100;
  if (percent > 0 && percent < 0.01) return "<0.01%";
  int decimals = percent < 9.95 || (percent > 99 && percent < 100) ? 1 : 0;
  if (percent < 0.095) decimals = percent == 0 ? 0 : 2;
  return std::format("{:.{}f}%", percent, decimals);
}

std::string seconds_text(double seconds) {
  if (seconds < 1) return three_digits(seconds * 1000) + " ms";
  if (seconds < 120) return three_digits(seconds) + " s";
  if (seconds < 7200) return three_digits(seconds / 60) + " min";
  return seconds < 172800 ? three_digits(seconds / 3600) + " h" : three_digits(seconds / 86400) + " days";
}

std::string count_text(uint64_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
  const std::string valid = model::utf8_from_jvm(text);
  std::string out;
  for (size_t i = 0; i < valid.size(); ++i) {
    const auto byte = [&](size_t ahead) { return static_cast<unsigned char>(valid[i + ahead]); };
    unsigned code = byte(0);
    size_t tail = 0;
    if (code == 0xC2) {
      code = byte(1);
      tail = 1;
    } else if (code == 0xE2) {
      code = 0x2000U | (byte(1) & 0x3FU) << 6U | (byte(2) & 0x3FU);
      tail = 2;
    }
    const bool control = code < 0x20 || code == 0x7F || (tail == 1 && code < 0xA0);
    const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    out += control || reorders ? std::format("\\u{:04x}", code) : valid.substr(i, tail + 1);
    i += tail;
  }
  return out;
}

std::string replaced(std::string_view text, char letter, std::string_view replacement) {
  std::string out;
  for (const char& next : text) out += next == letter ? replacement : std::string_view(&next, 1);
  return out;
}

std::string wrapped(std::string_view text, size_t width, std::string_view indent) {
  std::string out;
  size_t column = 0;
  for (const auto piece : std::views::split(text, ' ')) {
    const std::string word(piece.begin(), piece.end());
    const bool breaks = column > 0 && column + 1 + width_of(word) > width;
    if (breaks) out += '\n';
    const std::string_view lead = column == 0 || breaks ? indent : " ";
    column = (breaks ? 0 : column) + lead.size() + width_of(word);
    out.append(lead).append(word);
  }
  return out + '\n';
}

std::chrono::microseconds parse_duration(std::string_view text) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>({{"ms", 0.001},
                                                                              {"s", 1},
                                                                              {"sec", 1},
                                                                              {"secs", 1},
                                                                              {"second", 1},
                                                                              {"seconds", 1},
                                                                              {"m", 60},
                                                                              {"min", 60},
                                                                              {"mins", 60},
                                                                              {"minute", 60},
                                                                              {"minutes", 60},
                                                                              {"h", 3600},
                                                                              {"hour", 3600},
                                                                              {"hours", 3600},
                                                                              {"d", 86400},
                                                                              {"day", 86400},
                                                                              {"days", 86400}});
  double seconds = 0;
  std::string rest(model::trimmed(text));
  std::ranges::transform(rest, rest.begin(),
                         [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  if (rest.find_first_not_of("0123456789.") == std::string::npos) rest += 's';
  while (!rest.empty()) {
    double number = -1;
    const char* after = std::from_chars(rest.data(), rest.data() + rest.size(), number, std::chars_format::fixed).ptr;
    rest.erase(0, static_cast<size_t>(after - rest.data()));
    const std::string word = rest.substr(0, rest.find_first_of("0123456789"));
    const auto* unit = std::ranges::find(kUnits, model::trimmed(word), &std::pair<std::string_view, double>::first);
    constexpr double kLongest = 1e9;
    if (!(number >= 0) || unit == kUnits.end() || number * unit->second > kLongest) {
      misuse("'{}' is not a length of time; write it like 90s, 5m or 1h30m", text);
    }
    seconds += number * unit->second;
    rest.erase(0, word.size());
  }
  return std::chrono::round<std::chrono::microseconds>(std::chrono::duration<double>(seconds));
}

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    left_aligned_.push_back(heading.starts_with('<'));
    heading.erase(0, left_aligned_.back() ? 1 : 0);
  }
  add(std::move(headings));
}

void Table::add(std::vector<std::string> cells) {
  cells.resize(left_aligned_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
  notes_.emplace_back();
}

void Table::add_note(const std::string& text) { notes_.back() += "      " + printable(text) + "\n"; }

std::string Table::text() const {
  std::vector<size_t> widths(left_aligned_.size(), 1);
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string out;
  for (size_t row = 0; row < rows_.size(); ++row) {
    std::string line;
    for (size_t i = 0; i < widths.size(); ++i) {
      line += left_aligned_[i] ? std::format("  {:<{}}", rows_[row][i], widths[i])
                               : std::format("  {:>{}}", rows_[row][i], widths[i]);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out += (line.empty() ? "" : line + "\n") + notes_[row];
  }
  return out;
}

}  // namespace tenure::viewer
