#pragma once

#include <cstdint>
#include <ctime>

namespace tenure::agent {

inline uint64_t nanoseconds_on(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec);
}

inline uint64_t now_ns() { return nanoseconds_on(CLOCK_MONOTONIC); }

}  // namespace tenure::agent
