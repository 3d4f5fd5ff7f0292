#pragma once

#include "model/collection.h"

namespace tenure::model {

// Sums since the recording began, so that a viewer that missed collections still has them. Every field
// only grows: a window's totals are the difference of two.
struct Totals {
  uint64_t elapsed_us = 0;
  uint64_t allocated_bytes = 0;
  uint64_t samples = 0;
  Estimate sampled;
  uint64_t lost_samples = 0;
  uint64_t folded_samples = 0;

  uint64_t young_collections = 0;
  uint64_t full_collections = 0;
  uint64_t marking_cycles = 0;
  uint64_t mixed_collections = 0;
  uint64_t young_pause_us = 0;
  uint64_t full_pause_us = 0;
  uint64_t marking_pause_us = 0;
  uint64_t eden_bytes = 0;  // collected, with the unused ends of TLABs

  // Over the pauses for which the JVM has a figure for promotion.
  uint64_t measured_promoted_bytes = 0;
  Estimate estimated_promoted;
  uint64_t predicted_promoted_bytes = 0;

  uint64_t measured_direct_bytes = 0;
  BytesByCause promoted_by_cause;

  AgeTable measured_age_bytes;
  AgeTable estimated_age_bytes;
  AgeTable predicted_age_bytes;

  Agreement agreement;  // in pauses without overflow
  Agreement overflow_agreement;
  uint64_t overflows = 0;
  uint64_t predicted_collections = 0;
  uint64_t thresholds_compared = 0;
  uint64_t thresholds_right = 0;
  uint64_t thresholds_time_driven = 0;
  uint64_t thresholds_too_close = 0;
  uint64_t births_in_old = 0;
  uint64_t births_misplaced = 0;

  uint64_t hook_cpu_us = 0;
  uint64_t agent_thread_cpu_us = 0;
  uint64_t in_pause_us = 0;
  uint64_t process_cpu_us = 0;

  void add(const Collection& collection);
};

// All that the JVM counted into old, whether promoted or born there.
inline uint64_t measured_promotion(const Totals& totals) {
  return totals.measured_promoted_bytes + totals.measured_direct_bytes;
}

}  // namespace tenure::model
