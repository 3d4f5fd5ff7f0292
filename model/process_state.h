// The JVM's memory beyond the heap, and the ways in which it runs out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tenure::model {

enum class MemoryArea : uint8_t {
  other,
  eden,
  survivors,
  tenured,
  metaspace,
  class_space,
  code_cache,
  thread_stacks,
  direct_buffers,
  libraries,
};

struct AreaUse {
  MemoryArea area{};
  std::optional<uint64_t> used_bytes;
  std::optional<uint64_t> committed_bytes;
  std::optional<uint64_t> resident_bytes;
};

struct LoaderType {
  std::string name;
  uint64_t live_loaders = 0;
  uint64_t live_classes = 0;
  uint64_t unloaded_classes = 0;  // since the recording began
  uint64_t loaded_classes = 0;    // since the recording began
  uint64_t kept_classes = 0;      // of those, the ones that lived through a GC that unloads classes
};

struct MemoryMap {
  uint64_t at_us = 0;
  uint64_t resident_bytes = 0;
  std::vector<AreaUse> areas;
  uint32_t threads = 0;
  std::vector<LoaderType> loaders;
};

enum class ExhaustionKind : uint8_t { heap, gc_overhead, metaspace, native_threads };

struct Exhaustion {
  ExhaustionKind kind{};
  uint64_t first_at_us = 0;
};

}  // namespace tenure::model
