#pragma once

#include <span>

#include "model/recording.h"

namespace tenure::model {

// What the survivor space held before a collection, and how much of that the collection found alive, by the samples.
struct Residents {
  const Collection* collection = nullptr;
  double before = 0;
  double alive = 0;
  double cycle_bytes = 0;
};

// For each collection that tells.
std::vector<Residents> residents_at_each_gc(const Recording& recording);
Residents combined(std::span<const Residents> residents);

}  // namespace tenure::model
