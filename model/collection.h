// One GC pause. What the JVM says, what samples suggest and what the model expects are kept apart.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/estimate.h"
#include "model/ids.h"

namespace tenure::model {

inline constexpr uint32_t kMaxAge = 15;

// Bytes in the survivor space by age; index 0 is age 1.
using AgeTable = std::vector<uint64_t>;

void add_at_age(AgeTable& table, uint32_t age, uint64_t bytes);

enum class PauseKind : uint8_t { young, mixed, full, initial_mark, remark };

enum class PromotionCause : uint8_t {
  unknown,
  survivor_overflow,
  survivor_target,
  gc_cost_rule,
  maximum_age,
  full_gc,
  large_object,
  humongous,
  gc_locker,
};
inline constexpr size_t kPromotionCauses = index_of(PromotionCause::gc_locker) + 1;

constexpr bool is_born_old(PromotionCause cause) { return cause >= PromotionCause::large_object; }

// Indexed by `PromotionCause`; trailing zeros are left out.
using BytesByCause = std::vector<uint64_t>;

void add_by_index(std::vector<uint64_t>& sums, size_t index, uint64_t bytes);
void add_each(std::vector<uint64_t>& sums, const std::vector<uint64_t>& more);

struct SpaceUse {
  uint64_t used = 0;
  uint64_t capacity = 0;
};

struct HeapShape {
  SpaceUse eden;
  SpaceUse survivor0;
  SpaceUse survivor1;  // G1 has only this one, as in jstat
  SpaceUse tenured;
  uint64_t humongous_bytes = 0;  // part of `tenured`
  std::optional<uint64_t> metaspace_used;
  std::optional<uint64_t> metaspace_committed;

  [[nodiscard]] uint64_t survivor_bytes() const { return survivor0.used + survivor1.used; }
};

// Why Parallel's adaptive policy moved the threshold down.
enum class ThresholdPressure : uint8_t { none, gc_cost, survivors };

struct Measured {
  PauseKind kind{};
  std::optional<std::string> cause;
  uint32_t young_collections = 0;
  uint32_t full_collections = 0;
  uint64_t start_us = 0;
  std::optional<uint64_t> pause_us;  // unknown for a collection that posts no events
  uint64_t allocated_bytes = 0;      // since the recording began
  std::optional<HeapShape> before;
  HeapShape after;
  uint64_t survivor_limit_bytes = 0;  // the room that this pause had for survivors; 0 if unknown
  std::optional<uint32_t> threshold;
  std::optional<uint32_t> next_threshold;
  ThresholdPressure threshold_pressure{};
  std::optional<uint64_t> promoted_bytes;  // unknown when the pause also collected old
  uint64_t direct_bytes = 0;               // old's growth since the last pause
  AgeTable age_bytes;
  AgeTable previous_age_bytes;  // G1 publishes a pause's table one pause late
  bool survivors_full = false;
  bool starts_marking = false;
  bool during_marking = false;
  bool evacuation_failed = false;
  StackId requester{};  // of System.gc()

  // A marking pause does not.
  [[nodiscard]] bool empties_eden() const { return young_collections + full_collections > 0; }
};

// What a site still held in old after an old collection.
struct Holder {
  SiteId site{};
  Estimate live;
  uint64_t recent_bytes = 0;  // born in the last third of the recording until then
};

struct Estimated {
  AgeTable age_bytes;
  Estimate promoted;  // by this pause; without objects born in old
  BytesByCause promoted_by_cause;
  bool saw_old = false;  // this pause told which old objects were alive
  Estimate live_old;
  std::vector<Holder> holders;
  // Survivors from Eden, by the part of the time since the last collection in which they were born.
  std::vector<uint64_t> newborn_bytes;
};
inline constexpr size_t kNewbornParts = 8;

enum class ThresholdSource : uint8_t {
  model,
  jvm_time_driven,  // Parallel's adaptive rule depends on pause times
  jvm_too_close,    // sampling error leaves more than one answer open, and the JVM's is among them
};

struct Predicted {
  std::optional<uint32_t> own_threshold;  // the model's best guess, which is what gets scored
  uint32_t threshold = 0;                 // the one that it placed samples with
  ThresholdSource threshold_source{};
  std::optional<uint32_t> next_threshold;
  AgeTable age_bytes;
  uint64_t promoted_bytes = 0;
  bool overflow = false;
  uint64_t tenured_bytes = 0;
};

// Samples that were young and lived through the pause, the model's placement against the JVM's.
struct Agreement {
  uint64_t right = 0;
  uint64_t promoted_early = 0;
  uint64_t promoted_late = 0;
  uint64_t wrong_age = 0;

  [[nodiscard]] uint64_t samples() const { return right + promoted_early + promoted_late + wrong_age; }
  Agreement& operator+=(const Agreement& other);
};

struct Collection {
  uint64_t index = 0;
  Measured measured;
  Estimated estimated;
  std::optional<Predicted> predicted;
  Agreement agreement;
  std::optional<uint64_t> predicted_metaspace_threshold;  // in force when the pause began

  // A large object can overflow a survivor space that is far from full; then both the model and the samples say so.
  [[nodiscard]] bool overflowed() const {
    const size_t cause = index_of(PromotionCause::survivor_overflow);
    const bool seen = cause < estimated.promoted_by_cause.size() && estimated.promoted_by_cause[cause] > 0;
    return measured.survivors_full || (seen && predicted && predicted->overflow);
  }
};

}  // namespace tenure::model
