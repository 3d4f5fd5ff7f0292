// Lifetimes are kept on a logarithmic scale, eight bins to a doubling.
#pragma once

#include <cmath>
#include <cstdint>

namespace tenure::model {

inline constexpr uint16_t kBinsPerDoubling = 8;
inline constexpr uint16_t kLifetimeBins = 64 * kBinsPerDoubling + 2;

// The nearest bin among every `step`th one. Bin 0 is a lifetime of zero.
inline uint16_t lifetime_bin(uint64_t value, uint16_t step = 1) {
  if (value == 0) return 0;
  const float steps = std::log2(static_cast<float>(value)) * kBinsPerDoubling / static_cast<float>(step);
  return static_cast<uint16_t>(1 + step * std::lrint(steps));
}

// Rounded up, so that "larger than a power of two" can be told exactly.
inline uint16_t size_bin(uint64_t bytes) {
  return static_cast<uint16_t>(1 + std::ceil(std::log2(static_cast<double>(bytes)) * kBinsPerDoubling));
}

inline double lifetime_of_bin(uint16_t bin) {
  return bin == 0 ? 0 : std::exp2(static_cast<double>(bin - 1) / kBinsPerDoubling);
}

}  // namespace tenure::model
