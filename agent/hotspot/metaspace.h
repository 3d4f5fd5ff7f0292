#pragma once

#include <span>

#include "agent/hotspot/perf_counters.h"
#include "model/collection.h"

namespace tenure::agent::hotspot {

// Metaspace around a pause. The JVM refreshes its counters only at the end of a collection.
class Metaspace {
 public:
  explicit Metaspace(const PerfCounters& counters);

  void begin_pause();
  void end_pause(model::Measured& measured);

  struct Use {
    std::optional<uint64_t> used;
    std::optional<uint64_t> committed;
  };
  // As of the last collection. Class space is part of the whole.
  [[nodiscard]] Use whole() const { return {used_.number(), committed_.number()}; }
  [[nodiscard]] Use class_space() const { return {class_used_.number(), class_committed_.number()}; }

 private:
  [[nodiscard]] std::optional<uint64_t> used_now() const;
  void find_running_totals(uint64_t used);

  Counter used_, committed_, class_used_, class_committed_, unloaded_classes_;
  std::span<const uint64_t> candidates_;
  const uint64_t* running_totals_ = nullptr;
  int64_t searches_left_ = 3;
  std::optional<uint64_t> used_before_;
  std::optional<uint64_t> unloaded_before_;
};

}  // namespace tenure::agent::hotspot
