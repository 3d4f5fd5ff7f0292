#pragma once

#include <cstdint>

#include "agent/hotspot/vm_structs.h"
#include "model/pinned.h"
#include "model/process_state.h"

namespace tenure::agent::hotspot {

struct SampledAllocation {
  const char* thread = nullptr;
  Address object = nullptr;   // it has no header yet
  uint64_t size = 0;          // 0 if it must be read from the header later
  uint64_t counts_above = 0;  // it is a sample only if it turns out larger than this
  double interval = 0;
  bool outside_tlab = false;
};

// Where the sampler's findings go. Calls come on allocating threads at moments when no safepoint can begin, so
// they never overlap a GC callback, and must not wait or call JNI.
class AllocationSink : Pinned {
 public:
  virtual ~AllocationSink() = default;

  // The mean distance between sample points from now on.
  [[nodiscard]] virtual double interval() const noexcept = 0;
  // Returns a ticket for `on_initialized`, or 0.
  virtual uint64_t on_sample(const SampledAllocation& sample) noexcept = 0;
  // The same thread is allocating again, so that object has its header by now.
  virtual void on_initialized(uint64_t ticket) noexcept = 0;
  // For every object outside a TLAB, sampled or not.
  virtual void on_placed(const char* object, uint64_t size) noexcept = 0;
  // The JVM is about to throw OutOfMemoryError, or to exit instead.
  virtual void on_exhausted(model::ExhaustionKind kind) noexcept = 0;
};

}  // namespace tenure::agent::hotspot
