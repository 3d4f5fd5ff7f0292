#pragma once

#include <cstdint>
#include <filesystem>

#include "model/collection.h"

namespace tenure::test {

// The JVM's own account of a run.
struct GcLog {
  uint64_t young_collections = 0;
  uint64_t full_collections = 0;
  uint64_t remarks = 0;
  uint64_t promoted_bytes = 0;  // in pauses that collect young alone; not for G1
  model::AgeTable age_bytes;
  std::string text;
};

GcLog read_gc_log(const std::filesystem::path& path);

// The share of bytes that would have to move to another age for the tables to have one shape.
double share_in_wrong_age(const model::AgeTable& first, const model::AgeTable& second);

}  // namespace tenure::test
