#pragma once

#include <cstdint>

namespace tenure::agent {

// Chooses the sampling interval at which sampling takes a set share of the process's own CPU time.
class RateControl {
 public:
  // Sums since sampling began.
  struct Reading {
    uint64_t at_ns = 0;
    uint64_t process_cpu_ns = 0;
    uint64_t sampling_cpu_ns = 0;
    uint64_t allocated_bytes = 0;
    uint64_t samples = 0;
  };

  // Near the usual range: a dense start would fill a short recording with samples that say little about the rest.
  static double first_interval(uint64_t eden_bytes);

  double next_interval(const Reading& reading, uint64_t eden_bytes);

 private:
  Reading last_;
  // Recent sums, fading with time.
  double process_cpu_ = 0;
  double sampling_cpu_ = 0;
  double bytes_ = 0;
  double samples_ = 0;
};

}  // namespace tenure::agent
