#pragma once

#include <cstdint>

#include "model/jvm_info.h"

namespace tenure::model {

// Follows the committed size at which metaspace asks for a GC. The JVM publishes it nowhere.
class ShadowMetaspace {
 public:
  explicit ShadowMetaspace(const JvmInfo& jvm);

  [[nodiscard]] uint64_t threshold() const { return threshold_; }

  // Between GCs the JVM lifts the threshold just enough to let metaspace grow.
  void grew_to(uint64_t committed);
  // After a full GC or a cycle that can unload classes.
  void resize(uint64_t committed);

 private:
  uint64_t floor_;
  uint64_t ceiling_;
  uint64_t min_free_percent_;
  uint64_t max_free_percent_;
  uint64_t min_step_;
  uint64_t threshold_;
  uint64_t shrink_percent_ = 0;
};

}  // namespace tenure::model
