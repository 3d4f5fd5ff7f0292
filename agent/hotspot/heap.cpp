#include "agent/hotspot/heap.h"

#include <format>

namespace tenure::agent::hotspot {

using model::Collector;

Heap::Heap(const HeapSources& sources)
    : heap_(pointer_at(sources.structs.address("Universe::_collectedHeap"))),
      total_collections_(heap_ + sources.structs.offset("CollectedHeap::_total_collections")) {}

CollectionCounts Heap::counts() const {
  const uint32_t full = total_full_collections();
  return {total_collections() - full, full};
}

Collector collector_of(const VmFlags& flags) {
  if (flags.is_on("UseG1GC")) return Collector::g1;
  if (flags.is_on("UseParallelGC")) return Collector::parallel;
  if (flags.is_on("UseConcMarkSweepGC")) return Collector::cms;
  for (const char* other : {"ZGC", "ShenandoahGC", "EpsilonGC"}) {
    if (flags.is_on(std::format("Use{}", other))) {
      throw Unsupported(std::format("this JVM runs {}; Tenure works with Serial, Parallel, CMS and G1", other));
    }
  }
  return Collector::serial;
}

PolicyCounters::PolicyCounters(const PerfCounters& counters)
    : threshold_(counters["sun.gc.policy.tenuringThreshold"]),
      desired_(counters["sun.gc.policy.desiredSurvivorSize"]),
      lowered_for_cost_(counters["sun.gc.policy.decrementTenuringThresholdForGcCost"]),
      lowered_for_limit_(counters["sun.gc.policy.decrementTenuringThresholdForSurvivorLimit"]),
      overflowed_(counters["sun.gc.policy.survivorOverflowed"]) {
  for (uint32_t age = 1; age <= model::kMaxAge; ++age) {
    ages_.push_back(counters[std::format("sun.gc.generation.0.agetable.bytes.{:02}", age)]);
  }
}

std::optional<uint32_t> PolicyCounters::threshold() const {
  const std::optional<uint64_t> value = threshold_.number();
  return value ? std::optional(static_cast<uint32_t>(*value)) : std::nullopt;
}

model::AgeTable PolicyCounters::age_table() const {
  model::AgeTable table;
  for (uint32_t age = 1; age <= model::kMaxAge; ++age) {
    if (const uint64_t bytes = ages_[age - 1].number().value_or(0); bytes > 0) model::add_at_age(table, age, bytes);
  }
  return table;
}

model::ThresholdPressure PolicyCounters::pressure() const {
  if (lowered_for_limit_.number() > 0U || overflowed_.number() > 0U) return model::ThresholdPressure::survivors;
  return lowered_for_cost_.number() > 0U ? model::ThresholdPressure::gc_cost : model::ThresholdPressure::none;
}

}  // namespace tenure::agent::hotspot
