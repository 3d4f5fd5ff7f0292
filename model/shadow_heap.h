#pragma once

#include <optional>
#include <vector>

#include "model/tenuring_rules.h"

namespace tenure::model {

enum class Space : uint8_t { none, eden, survivor, tenured };

struct Placement {
  Space space = Space::none;
  uint8_t age = 0;
  bool operator==(const Placement&) const = default;
};

struct ShadowObject {
  uint64_t size = 0;
  double weight = 0;        // the bytes that it stands for
  uint32_t copy_order = 0;  // when survivors overflow, the lowest are copied first
};

// Eden, two survivors and Tenured, holding objects that are moved by a collector's rules alone. It is told
// of births, deaths and the sizes of spaces, and answers where each object is and how old.
class ShadowHeap {
 public:
  explicit ShadowHeap(const TenuringRules& rules) : rules_(rules) {}

  void place(SampleId id, const ShadowObject& object, Placement placement);
  // The object is unreachable, or no longer followed.
  void remove(SampleId id) { move(id, {}); }
  // Overrides the rules.
  void move(SampleId id, Placement placement);
  void reweigh(SampleId id, double weight);

  struct YoungOutcome {
    AgeTable age_bytes;
    std::vector<double> age_variance;
    uint64_t promoted_bytes = 0;
    bool overflow = false;
  };
  // The bytes that a young collection would want to keep young.
  Estimate survivor_demand(uint32_t threshold);
  YoungOutcome collect_young(uint32_t threshold, uint64_t survivor_capacity);
  // Moves every young object to Tenured, as far as it has room. Returns the bytes moved.
  uint64_t collect_full(uint64_t tenured_capacity);

  [[nodiscard]] Placement placement(SampleId id) const { return slots_[index_of(id)].placement; }
  [[nodiscard]] uint64_t tenured_bytes() const { return tenured_bytes_; }
  // Which survivor space, 0 or 1, holds the survivors now.
  [[nodiscard]] unsigned occupied_survivor() const { return occupied_survivor_; }
  [[nodiscard]] const TenuringRules& rules() const { return rules_; }

 private:
  struct Slot {
    ShadowObject object;
    Placement placement;
    bool listed = false;  // in `young_`
    [[nodiscard]] uint64_t bytes() const { return static_cast<uint64_t>(object.weight); }
  };

  void prune_young();

  TenuringRules rules_;
  std::vector<Slot> slots_;
  std::vector<SampleId> young_;
  uint64_t tenured_bytes_ = 0;
  unsigned occupied_survivor_ = 0;
};

}  // namespace tenure::model
