#pragma once

#include <memory>

#include "agent/hotspot/frame_walker.h"
#include "agent/hotspot/perf_counters.h"
#include "agent/hotspot/threads.h"
#include "agent/hotspot/vm_flags.h"
#include "model/pinned.h"
#include "model/process_state.h"
#include "model/shadow_heap.h"

namespace tenure::agent::hotspot {

struct CollectionCounts {
  uint32_t young = 0;
  uint32_t full = 0;
  bool operator==(const CollectionCounts&) const = default;
};

struct HeapSources {
  const VmStructs& structs;
  const VmFlags& flags;
  const PerfCounters& counters;
  const Threads& threads;
  const ReleaseTraits& traits;
  AddressRange interpreter;
};

struct HeapPart {
  model::MemoryArea area;
  AddressRange committed;
  uint64_t used_bytes = 0;
};

// One collector's view of the Java heap. Only a pause gets exact answers; at other times the same calls are
// safe, but a figure may be a moment old.
class Heap : Pinned {
 public:
  explicit Heap(const HeapSources& sources);
  virtual ~Heap() = default;

  [[nodiscard]] Address address() const { return heap_; }
  // Moves with every collection, also those that post no events.
  [[nodiscard]] uint32_t total_collections() const { return load<uint32_t>(total_collections_); }
  [[nodiscard]] virtual CollectionCounts counts() const;

  [[nodiscard]] virtual model::Space space_of(const char* object) const = 0;
  [[nodiscard]] virtual model::HeapShape shape() const = 0;
  [[nodiscard]] virtual std::vector<HeapPart> parts() const = 0;

  // G1 frees a dead humongous object early unless a handle points to it, so such an object gets none.
  [[nodiscard]] virtual bool is_humongous(uint64_t /*bytes*/) const { return false; }
  [[nodiscard]] virtual bool starts_humongous(const char* /*address*/) const { return false; }

  // These two fill in what the collector knows of a pause. `end_pause` finds the counts of collections
  // there, and returns false if nothing happened that is worth a record.
  virtual void begin_pause(model::Measured& measured) = 0;
  virtual bool end_pause(model::Measured& measured) = 0;

 protected:
  // Not exported, but declared right after the total.
  [[nodiscard]] uint32_t total_full_collections() const { return load<uint32_t>(total_collections_, sizeof(uint32_t)); }

 private:
  Address heap_;
  const char* total_collections_;
};

// Throws `Unsupported`, naming any other collector.
model::Collector collector_of(const VmFlags& flags);

std::unique_ptr<Heap> make_generational_heap(const HeapSources& sources, model::Collector collector);
std::unique_ptr<Heap> make_g1_heap(const HeapSources& sources);

// The tenuring figures that the JVM publishes for jstat.
class PolicyCounters {
 public:
  explicit PolicyCounters(const PerfCounters& counters);

  [[nodiscard]] std::optional<uint32_t> threshold() const;
  [[nodiscard]] uint64_t desired_survivor_bytes() const { return desired_.number().value_or(0); }
  [[nodiscard]] model::AgeTable age_table() const;
  [[nodiscard]] model::ThresholdPressure pressure() const;

 private:
  Counter threshold_, desired_, lowered_for_cost_, lowered_for_limit_, overflowed_;
  std::vector<Counter> ages_;
};

}  // namespace tenure::agent::hotspot
