// What the agent sees of a sample, in the order that it happens.
#pragma once

#include "model/shadow_heap.h"
#include "model/site_rows.h"

namespace tenure::model {

// A moment on each of the clocks that a lifetime is measured by.
struct Moment {
  uint64_t allocated_bytes = 0;
  uint64_t microseconds = 0;
  uint64_t collections = 0;
};

struct Birth {
  SampleId id{};
  Origin origin;
  uint64_t size = 0;
  double weight = 0;
  uint64_t allocated_bytes = 0;
  uint64_t at_us = 0;
  bool in_old = false;
  bool outside_tlab = false;
};

// A pause reports every young sample, and the old ones to which something happened.
struct Fate {
  enum class Kind : uint8_t {
    alive,
    dead,
    thinned_out,  // no longer followed
    reweighed,    // now also stands for others that were thinned out
  };
  SampleId id{};
  Kind kind{};
  Placement placement;
  float weight = 0;  // if reweighed
};

}  // namespace tenure::model
