#pragma once

#include <cstdint>

namespace tenure::model {

// Sample points fall on allocated bytes as a Poisson process, one per `interval` bytes on average. An
// object that holds a point is sampled, and stands for its size divided by the chance of that.
double sample_weight(uint64_t size, double interval);

struct Range {
  double low = 0;
  double high = 0;
};

// A Horvitz-Thompson sum of sample weights.
struct Estimate {
  double bytes = 0;
  double variance = 0;

  void add(double weight, uint64_t size) {
    bytes += weight;
    variance += weight * (weight - static_cast<double>(size));
  }
  Estimate& operator+=(const Estimate& other) {
    bytes += other.bytes;
    variance += other.variance;
    return *this;
  }

  // The 95% interval. It is skewed like a Poisson count's, so it also holds for a handful of samples.
  [[nodiscard]] Range interval() const;
};

}  // namespace tenure::model
