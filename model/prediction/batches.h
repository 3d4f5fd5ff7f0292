// A program that fills a batch steadily and then drops it whole has the most survivors just before they all die. A
// survival curve cannot say so. But young GCs show when each batch ended, and that gives every lifetime.
#pragma once

#include <functional>
#include <optional>

#include "model/prediction/residents.h"

namespace tenure::model {

class Batches {
 public:
  // Empty unless nearly all that survives is in such batches, and most outlast a GC cycle. `alive_after` gives the
  // bytes that a collection found alive.
  static std::optional<Batches> find(const Recording& recording, std::span<const Residents> residents,
                                     double sample_scale, const std::function<double(const Collection&)>& alive_after);

  // Of what was born between two clocks, on the clock of the collections.
  [[nodiscard]] double alive(double from, double to, double now) const;

 private:
  double rate_ = 0;  // bytes of batch in a byte allocated
  std::vector<double> ends_;
};

}  // namespace tenure::model
