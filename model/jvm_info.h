// Like every struct that an `Update` holds, these mirror protocol/stream.proto field by field.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tenure::model {

enum class Collector : uint8_t { unknown, serial, parallel, cms, g1 };

// HotSpot derives some sizes from where a flag came from, not only from its value.
enum class FlagOrigin : uint8_t { by_default, command_line, environment, file, management, ergonomic, other };

struct Flag {
  std::string name;
  std::string value;
  FlagOrigin origin{};
};

struct JvmInfo {
  uint32_t pid = 0;
  std::string agent_version;
  uint32_t java_release = 0;
  std::string vm_version;
  std::string main_class;
  Collector collector{};
  std::vector<Flag> flags;
  uint64_t started_unix_ms = 0;
  bool attached = false;
  bool has_counters = false;
  uint32_t processors = 0;
  uint64_t physical_memory_bytes = 0;
  uint64_t young_bytes_at_start = 0;
  uint64_t tenured_bytes_at_start = 0;
  uint64_t eden_capacity_at_start = 0;
  std::vector<std::string> options;  // the heap and -XX options as given, without those whose value is text

  [[nodiscard]] const Flag* flag(std::string_view name) const;
  // A numeric flag's value; true reads as 1.
  [[nodiscard]] uint64_t number(std::string_view name, uint64_t fallback = 0) const;
};

std::string_view name_of(Collector collector);

}  // namespace tenure::model
