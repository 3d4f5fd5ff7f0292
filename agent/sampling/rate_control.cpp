#include "agent/sampling/rate_control.h"

#include <algorithm>
#include <cmath>

#include "model/units.h"

namespace tenure::agent {
namespace {

constexpr double kCpuShare = 0.005;
constexpr double kSamplesPerEden = 4096;
constexpr double kShortestInterval = 4 * kKiB;
constexpr double kLongestInterval = 16 * kMiB;
constexpr double kMemoryNs = 1e9;
// What a sample costs where we cannot time it: HotSpot's slow path and its walk over the handle.
constexpr double kUntimedNsPerSample = 250;

// A pause's cost grows with the samples in Eden.
double shortest_interval(uint64_t eden_bytes) {
  return std::clamp(static_cast<double>(eden_bytes) / kSamplesPerEden, kShortestInterval, kLongestInterval);
}

}  // namespace

double RateControl::first_interval(uint64_t eden_bytes) { return std::max<double>(shortest_interval(eden_bytes), 64 * kKiB); }

double RateControl::next_interval(const Reading& reading, uint64_t eden_bytes) {
  const double kept = std::exp(-static_cast<double>(reading.at_ns - last_.at_ns) / kMemoryNs);
  const auto fade = [&](double& sum, uint64_t Reading::* field) {
    sum = sum * kept + static_cast<double>(excess(reading.*field, last_.*field));
  };
  fade(process_cpu_, &Reading::process_cpu_ns);
  fade(sampling_cpu_, &Reading::sampling_cpu_ns);
  fade(bytes_, &Reading::allocated_bytes);
  fade(samples_, &Reading::samples);
  last_ = reading;

  // A few samples at a typical cost keep a quiet spell's fixed costs from passing for the cost of a sample.
  constexpr double kPriorSamples = 200;
  constexpr double kPriorNs = 1000;
  const double cost = (sampling_cpu_ + kPriorSamples * kPriorNs) / (samples_ + kPriorSamples) + kUntimedNsPerSample;
  const double affordable = ratio(bytes_ * cost, process_cpu_ * kCpuShare);
  return std::clamp(affordable, shortest_interval(eden_bytes), kLongestInterval);
}

}  // namespace tenure::agent
