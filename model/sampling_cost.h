#pragma once

#include <algorithm>
#include <cstdint>

namespace tenure::model {

// What samples cost where the agent reads no clock: HotSpot's slow path, its walk over their handles, and the rest of
// the hooks. Fitted to counts by perf; the timed part of a hook shows how cold the caches are for these too.
constexpr double untimed_ns(double samples, double timed_hook_ns) { return 450 * samples + 0.8 * timed_hook_ns; }

// What each costs on top in a service that waits between requests, whose caches are cold for the slow path as well.
constexpr double cold_ns(double timed_ns_each) { return std::clamp(5 * (timed_ns_each - 400), 0.0, 1600.0); }

// HotSpot's walk over the handles that are not in use.
inline constexpr uint64_t kUntimedPauseNs = 30'000;

}  // namespace tenure::model
