#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/hotspot/vm_structs.h"

namespace tenure::agent::hotspot {

// One of the counters that jstat reads. It may be absent.
class Counter {
 public:
  Counter() = default;
  Counter(const char* data, size_t length) : data_(data), length_(length) {}

  [[nodiscard]] std::optional<uint64_t> number() const {
    return data_ == nullptr ? std::nullopt : std::optional(load<uint64_t>(data_));
  }
  [[nodiscard]] std::string_view text() const {
    return data_ == nullptr ? "" : std::string_view(data_, ::strnlen(data_, length_));
  }

 private:
  const char* data_ = nullptr;
  size_t length_ = 0;
};

// Read in memory, so -XX:+PerfDisableSharedMem changes nothing. With -XX:-UsePerfData there are none.
class PerfCounters {
 public:
  explicit PerfCounters(const VmStructs& structs);

  [[nodiscard]] bool exist() const { return !counters_.empty(); }
  [[nodiscard]] Counter operator[](std::string_view name) const;

 private:
  std::vector<std::pair<std::string_view, Counter>> counters_;
};

}  // namespace tenure::agent::hotspot
