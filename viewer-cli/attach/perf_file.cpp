#include "viewer-cli/attach/perf_file.h"

#include <cstdint>
#include <cstring>

namespace tenure::viewer {
namespace {

struct EntryHeader {
  uint32_t length;
  uint32_t name_offset;
  uint32_t vector_length;
  char type;
  uint8_t flags, units, variability;
  uint32_t data_offset;
};

// Zero past the end.
template <class T>
T read_at(std::string_view bytes, size_t offset) {
  T value{};
  if (offset + sizeof value <= bytes.size()) std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

std::string text_at(std::string_view bytes, size_t offset) {
  bytes.remove_prefix(std::min(offset, bytes.size()));
  return std::string(bytes.substr(0, bytes.find('\0')));
}

}  // namespace

std::map<std::string, std::string> parse_perf_file(std::string_view bytes) {
  std::map<std::string, std::string> counters;
  if (!bytes.starts_with("\xCA\xFE\xC0\xC0")) return counters;
  constexpr size_t kFirstEntryField = 24;
  for (size_t at = read_at<uint32_t>(bytes, kFirstEntryField); at < bytes.size();) {
    const auto header = read_at<EntryHeader>(bytes, at);
    if (header.length == 0) break;
    const std::string_view entry = bytes.substr(at, header.length);
    counters[text_at(entry, header.name_offset)] = header.type == 'B'
                                                       ? text_at(entry, header.data_offset)
                                                       : std::to_string(read_at<int64_t>(entry, header.data_offset));
    at += header.length;
  }
  return counters;
}

}  // namespace tenure::viewer
