#pragma once

#include <cmath>
#include <cstdint>

namespace tenure::model {

// SplitMix64's finaliser: every input bit reaches every output bit.
constexpr uint64_t mix(uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBULL;
  return bits ^ (bits >> 31U);
}

// One word of state, so that every Java thread can have its own.
struct Random {
  static constexpr uint64_t kStep = 0x9E3779B97F4A7C15ULL;
  uint64_t state = 0;

  uint64_t bits() { return mix(state += kStep); }
  // In (0, 1].
  double uniform() { return static_cast<double>((bits() >> 11U) + 1) * 0x1p-53; }
  double exponential(double mean) { return -std::log(static_cast<float>(uniform())) * mean; }
};

}  // namespace tenure::model
