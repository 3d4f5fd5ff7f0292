// Numbers and names as people read them.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/estimate.h"

namespace tenure::viewer {

// Three digits and a unit, in powers of 1024: "12.3 MB".
std::string bytes_text(double bytes);
inline std::string bytes_text(uint64_t bytes) { return bytes_text(static_cast<double>(bytes)); }
inline std::string bytes_text(std::optional<uint64_t> bytes) { return bytes ? bytes_text(*bytes) : "unknown"; }
std::string interval_text(model::Range bytes);
std::string percent_text(double share);
std::string seconds_text(double seconds);
// "1 full GC", "2 full GCs".
std::string count_text(uint64_t count, std::string_view noun);

// Control characters, and those that reorder text, as \u escapes, so that a name cannot drive the terminal.
std::string printable(std::string_view text);

std::string replaced(std::string_view text, char letter, std::string_view replacement);

// Breaks at spaces.
std::string wrapped(std::string_view text, size_t width, std::string_view indent = "");

// "90", "90s", "5 min", "1h30m", "500ms". Throws `UsageError`.
std::chrono::microseconds parse_duration(std::string_view text);

class Table {
 public:
  // A heading that begins with '<' is that of a left-aligned column.
  explicit Table(std::vector<std::string> headings);
  void add(std::vector<std::string> cells);
  // A line under the last row that has no columns.
  void add_note(const std::string& text);
  [[nodiscard]] std::string text() const;

 private:
  std::vector<bool> left_aligned_;
  std::vector<std::vector<std::string>> rows_;
  std::vector<std::string> notes_;
};

}  // namespace tenure::viewer
