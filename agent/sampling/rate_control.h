#pragma once

#include <cstdint>

namespace tenure::agent {

struct SamplingRate {
  double interval = 0;
  // How many events may wait for the agent's thread. A burst would otherwise be sampled at a quiet spell's rate.
  double allowance = 1e9;
};

// Chooses the sampling interval at which sampling takes a set share of the process's own CPU time.
class RateControl {
 public:
  // Sums since sampling began.
  struct Reading {
    uint64_t at_ns = 0;
    uint64_t process_cpu_ns = 0;
    uint64_t hook_cpu_ns = 0;
    uint64_t reading_cpu_ns = 0;
    uint64_t allocated_bytes = 0;
    uint64_t samples = 0;
    uint64_t fixed_cpu_ns = 0;  // of the agent, whatever the interval: in pauses, surveys and output
  };

  // Near the usual range: a dense start would fill a short recording with samples that say little about the rest.
  static SamplingRate first(uint64_t eden_bytes);

  SamplingRate next(const Reading& reading, uint64_t eden_bytes);

 private:
  Reading last_;
  // Recent sums, fading with time.
  double process_cpu_ = 0;
  double hook_cpu_ = 0;
  double reading_cpu_ = 0;
  double fixed_cpu_ = 0;
  double bytes_ = 0;
  double samples_ = 0;
};

}  // namespace tenure::agent
