#include "agent/options.h"

#include <format>
#include <stdexcept>
#include <vector>

#include "model/text.h"

namespace tenure::agent {
namespace {

// Splits at commas and expands "%p" (the pid), "%," and "%%".
std::vector<std::string> split(std::string_view text, uint32_t pid) {
  std::vector<std::string> items(1);
  for (size_t i = 0; i < text.size(); ++i) {
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    if (text[i] == '%' && (next == 'p' || next == ',' || next == '%')) {
      items.back() += next == 'p' ? std::to_string(pid) : std::string(1, next);
      ++i;
    } else if (text[i] == ',') {
      items.emplace_back();
    } else {
      items.back() += text[i];
    }
  }
  return items;
}

uint64_t number(std::string_view name, std::string_view value, uint64_t low, uint64_t high, std::string_view wanted) {
  const std::optional<uint64_t> parsed = model::parse_size(value);
  if (!parsed || *parsed < low || *parsed > high) {
    throw std::invalid_argument(std::format("agent option {}={} needs {}", name, value, wanted));
  }
  return *parsed;
}

}  // namespace

Options parse_options(std::string_view text, uint32_t pid) {
  Options options;
  for (const std::string_view item : split(text, pid)) {
    if (model::trimmed(item).empty()) continue;
    const size_t equals = item.find('=');
    const std::string_view name = model::trimmed(item.substr(0, equals));
    const std::string_view value = equals == std::string_view::npos ? "" : model::trimmed(item.substr(equals + 1));
    if (name == "file") {
      if (value.empty()) throw std::invalid_argument("agent option file needs a path, as in file=app.tenure");
      options.file = value;
    } else if (name == "interval") {
      options.interval = number(name, value, kKiB, kGiB, "a size from 1k to 1g, such as 256k");
    } else if (name == "rotate") {
      options.rotate_bytes = number(name, value, 16 * kKiB, UINT64_MAX, "a size of 16k or more, such as 100m");
    } else if (name == "keep") {
      options.kept_parts = static_cast<uint32_t>(number(name, value, 1, 1000, "a count from 1 to 1000"));
    } else {
      throw std::invalid_argument(
          std::format("unknown agent option '{}'; the options are file, interval, rotate and keep", name));
    }
  }
  return options;
}

}  // namespace tenure::agent
