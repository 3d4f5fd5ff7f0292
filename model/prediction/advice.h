#pragma once

#include "model/prediction/prediction.h"

namespace tenure::model {

struct Choice {
  enum class Merit : uint8_t { best, least_pause, same_young_size };
  Merit merit{};
  std::vector<std::string> options;  // to add after the recorded ones
  Prediction prediction;
};

struct Advice {
  enum class Kind : uint8_t { change_flags, change_nothing, change_code, record_more };
  Kind kind{};
  Prediction present;
  bool blames_buffers = false;  // for full GCs that the JDK asks for
  std::vector<Choice> choices;  // the best first
  // A setting that would help, but at the price of more pause time.
  std::optional<Choice> best_effort;
};

// Searches the settings of the recorded collector within `heap_budget`, or else within the recorded heap.
Advice advise(const Workload& workload, Verdict verdict, std::optional<uint64_t> heap_budget = {});

}  // namespace tenure::model
