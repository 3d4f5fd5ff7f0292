#pragma once

#include <deque>
#include <stdexcept>
#include <unordered_map>

#include "model/random.h"
#include "model/update.h"

namespace tenure::model {

struct DamagedUpdate : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct OriginHash {
  size_t operator()(const Origin& origin) const {
    return mix(mix(index_of(origin.site) << 32U | index_of(origin.stack)) + index_of(origin.thread));
  }
};

struct LifetimeKeyHash {
  size_t operator()(const LifetimeKey& key) const {
    return mix(index_of(key.site) << 32U | index_of(key.unit) << 24U | size_t{key.alive_bin} << 12U | key.dead_bin);
  }
};

// The site figures and the totals that go with them.
struct Summary {
  Totals totals;
  std::unordered_map<Origin, AllocationRow, OriginHash> allocations;
  std::unordered_map<Origin, PromotionRow, OriginHash> promotions;
  std::unordered_map<LifetimeKey, LifetimeCell, LifetimeKeyHash> deaths;
  std::vector<LifetimeCell> still_alive;
};

// What a viewer knows after reading a stream. Every id in it is known to be in range.
struct Recording {
  JvmInfo jvm;
  std::string known_flags;
  Names names;
  std::deque<Collection> collections;
  uint64_t missed_collections = 0;
  Summary summary;
  uint64_t summaries = 0;
  uint64_t summarised_at_us = 0;
  uint64_t summarised_collections = 0;  // the index after the last collection that `summary` counts
  std::optional<MemoryMap> memory;
  std::vector<Exhaustion> exhaustions;
  std::optional<End> end;
  uint64_t window_start_us = 0;

  // Throws `DamagedUpdate`. Site figures take effect together, when their summary ends.
  void apply(Update update);

  // For a viewer that stays for weeks. Returns how many went.
  size_t forget_old_pauses();

  [[nodiscard]] const std::string& text(StringId id) const { return names.strings[index_of(id)]; }
  [[nodiscard]] const Site& site(SiteId id) const { return names.sites[index_of(id)]; }
  [[nodiscard]] const Class& object_class(ClassId id) const { return names.classes[index_of(id)]; }
  [[nodiscard]] const Method& method(FrameId id) const {
    return names.methods[index_of(names.frames[index_of(id)].method)];
  }
  // Bytes of objects in a byte of Eden, each time from the second that it was emptied. The rest is unused TLABs.
  [[nodiscard]] std::vector<double> eden_fills() const;
  // Top frame first.
  [[nodiscard]] std::vector<FrameId> frames(StackId stack) const;

 private:
  void append_names(Names more);
  void check_rows(const Update& update) const;
  void end_summary(const Totals& totals);

  Update pending_;
};

}  // namespace tenure::model
