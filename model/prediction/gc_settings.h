#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/jvm_info.h"
#include "model/units.h"

namespace tenure::model {

// HotSpot would refuse these flags, or the model does not cover one. The text names the flag.
struct InvalidFlags : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What a user has asked of the JVM. HotSpot treats a flag that was given differently from one that has the same
// value by default, so only given ones are held.
struct GcSettings {
  // Those of a recording, on its machine.
  static GcSettings of(const JvmInfo& jvm, const std::string& known_flags);

  // Applies JVM options on top; the last of a repeated one wins. Options that do not bear on GC are passed over.
  // Returns the names of the flags that were set. Throws `InvalidFlags`.
  std::vector<std::string> apply(const std::vector<std::string>& options);

  [[nodiscard]] std::optional<uint64_t> get(std::string_view flag) const {
    const auto found = given.find(flag);
    return found == given.end() ? std::nullopt : std::optional(found->second);
  }

  uint32_t release = 8;
  Collector collector = Collector::serial;
  std::map<std::string, uint64_t, std::less<>> given;
  uint64_t default_max_heap = kGiB;
  uint64_t default_initial_heap = 64 * kMiB;
  uint64_t gc_threads = 2;
  std::vector<std::string> recorded_options;  // these are in the evidence already, whether modelled or not
  std::string known_flags;                    // empty if any name may exist
};

// As an option, such as "-XX:+UseG1GC".
std::string collector_option(Collector collector);

}  // namespace tenure::model
