#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

namespace tenure {

inline constexpr uint64_t kKiB = 1024;
inline constexpr uint64_t kMiB = 1024 * kKiB;
inline constexpr uint64_t kGiB = 1024 * kMiB;

constexpr uint64_t align_down(uint64_t value, uint64_t alignment) { return value / alignment * alignment; }
constexpr uint64_t align_up(uint64_t value, uint64_t alignment) { return align_down(value + alignment - 1, alignment); }

// Unsigned subtraction that stops at zero.
constexpr uint64_t excess(uint64_t value, uint64_t base) { return value > base ? value - base : 0; }

constexpr double real(uint64_t value) { return static_cast<double>(value); }

constexpr double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

template <std::ranges::input_range Range>
constexpr auto sum_of(const Range& values) {
  return std::ranges::fold_left(values, std::ranges::range_value_t<Range>{}, std::plus{});
}

constexpr double seconds_of(uint64_t microseconds) { return static_cast<double>(microseconds) / 1e6; }

}  // namespace tenure
