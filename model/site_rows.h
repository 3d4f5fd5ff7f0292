// What samples say about each place that allocates. A row holds sums since the recording began, and
// replaces an earlier row with the same key.
#pragma once

#include "model/collection.h"

namespace tenure::model {

struct Origin {
  SiteId site{};
  StackId stack{};
  StringId thread{};
  bool operator==(const Origin&) const = default;
};

struct AllocationRow {
  Origin origin;
  uint64_t samples = 0;
  Estimate allocated;
};

struct PromotionRow {
  Origin origin;
  uint64_t samples = 0;
  Estimate promoted;
  BytesByCause by_cause;
  // Old samples are thinned, so these three add up to `promoted` only within sampling error.
  uint64_t died_bytes = 0;
  uint64_t alive_bytes = 0;    // at the last old collection
  uint64_t unknown_bytes = 0;  // no old collection has looked at them yet
};

// Four bytes wide, so that `LifetimeKey` has no padding to hash.
enum class LifetimeUnit : uint32_t {
  allocated_bytes,
  microseconds,
  collections,
  object_size,  // no lifetime: large objects by size, rounded up to `dead_bin`
};

// Objects of one site that were last seen alive at one age and first seen dead at another.
struct LifetimeKey {
  SiteId site{};
  LifetimeUnit unit{};
  uint16_t alive_bin = 0;
  uint16_t dead_bin = 0;  // 0 while they live
  auto operator<=>(const LifetimeKey&) const = default;
};

struct LifetimeCell {
  LifetimeKey key;
  uint64_t samples = 0;
  uint64_t bytes = 0;
};

}  // namespace tenure::model
