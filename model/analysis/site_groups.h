#pragma once

#include <functional>
#include <vector>

#include "model/recording.h"

namespace tenure::model {

enum class Grouping : uint8_t {
  site,             // the allocating frame, the nearest application frame and the class
  frame_and_class,  // whoever called
  line,             // the nearest application frame
  object_class,
  thread,
  stack,
};

struct SiteGroup {
  Origin example;  // the row that promoted most, or else allocated most
  std::vector<SiteId> sites;
  uint64_t samples = 0;
  Estimate allocated;
  uint64_t promoted_samples = 0;
  Estimate promoted;
  BytesByCause by_cause;
  uint64_t died_bytes = 0;
  uint64_t alive_bytes = 0;
  uint64_t unknown_bytes = 0;

  // Adds the figures, not the sites.
  void add(const SiteGroup& other);
  // Of the promoted bytes.
  [[nodiscard]] double share(uint64_t fate_bytes) const;
};

using OriginFilter = std::function<bool(const Origin&)>;

// Most promoted first, then most allocated.
std::vector<SiteGroup> group_sites(const Recording& recording, Grouping grouping, const OriginFilter& keep = {});

PromotionCause main_cause(const BytesByCause& bytes);

}  // namespace tenure::model
