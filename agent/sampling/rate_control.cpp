#include "agent/sampling/rate_control.h"

#include <algorithm>
#include <cmath>

#include "model/sampling_cost.h"
#include "model/units.h"

namespace tenure::agent {
namespace {

constexpr double kSamplesPerEden = 4096;
constexpr double kShortestInterval = 4 * kKiB;
constexpr double kLongestInterval = 16 * kMiB;
constexpr double kMemoryNs = 5e8;
constexpr double kLeastAllowance = 2400;
constexpr double kUsualShare = 0.005;

// Less than usual where fixed costs are high.
double lasting_share(double fixed_share) { return std::clamp(0.006 - fixed_share, kUsualShare / 2, kUsualShare); }

// Heavy samples spoil the estimates of a young recording. A share that falls no faster than 1/t never widens them.
double least_share(uint64_t process_cpu_ns) {
  constexpr double kUsualForNs = 1e10;
  return kUsualShare * kUsualForNs / std::max(kUsualForNs, static_cast<double>(process_cpu_ns));
}

// Once 48 ms more: a short recording needs enough samples to say anything.
double opening_share(uint64_t process_cpu_ns) { return 0.04 * std::exp(-static_cast<double>(process_cpu_ns) / 1.2e9); }

// A pause's cost grows with the samples in Eden.
double shortest_interval(uint64_t eden_bytes) {
  return std::clamp(static_cast<double>(eden_bytes) / kSamplesPerEden, kShortestInterval, kLongestInterval);
}

}  // namespace

SamplingRate RateControl::first(uint64_t eden_bytes) {
  return {std::max<double>(shortest_interval(eden_bytes), 32 * kKiB), kLeastAllowance};
}

SamplingRate RateControl::next(const Reading& reading, uint64_t eden_bytes) {
  const auto recent_cpu = static_cast<double>(excess(reading.process_cpu_ns, last_.process_cpu_ns));
  const double kept = std::exp(-static_cast<double>(reading.at_ns - last_.at_ns) / kMemoryNs);
  const auto fade = [&](double& sum, uint64_t Reading::* field) {
    sum = sum * kept + static_cast<double>(excess(reading.*field, last_.*field));
  };
  fade(process_cpu_, &Reading::process_cpu_ns);
  fade(hook_cpu_, &Reading::hook_cpu_ns);
  fade(reading_cpu_, &Reading::reading_cpu_ns);
  fade(fixed_cpu_, &Reading::fixed_cpu_ns);
  fade(bytes_, &Reading::allocated_bytes);
  fade(samples_, &Reading::samples);
  last_ = reading;

  // A few samples at a typical cost keep a quiet spell's fixed costs from passing for the cost of a sample.
  constexpr double kPriorSamples = 200;
  constexpr double kPriorNs = 1400;
  const double sampling_cpu = hook_cpu_ + reading_cpu_ + model::untimed_ns(samples_, hook_cpu_);
  const double cost = (sampling_cpu + kPriorSamples * kPriorNs) / (samples_ + kPriorSamples);
  const double cold_cost = cost + model::cold_ns(hook_cpu_ / (samples_ + kPriorSamples));
  const double lasting = lasting_share(ratio(fixed_cpu_, process_cpu_)) * cost / cold_cost;
  const double share = std::max(lasting, least_share(reading.process_cpu_ns)) + opening_share(reading.process_cpu_ns);
  const double affordable = ratio(bytes_ * cost, process_cpu_ * share);
  // Samples thin out from half of the allowance on, and each may come with a definition.
  constexpr double kAllowancePerSample = 6;
  return {std::clamp(affordable, shortest_interval(eden_bytes), kLongestInterval),
          std::max(kLeastAllowance, kAllowancePerSample * recent_cpu * share / cost)};
}

}  // namespace tenure::agent
