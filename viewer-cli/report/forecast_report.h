// The outputs of `predict`, `advise` and `compare`.
#pragma once

#include "model/prediction/advice.h"
#include "model/prediction/observed.h"
#include "viewer-cli/report/sections.h"

namespace tenure::viewer {

// A recording, ready for questions about other flags. The recording must outlive it.
struct Evidence {
  explicit Evidence(const model::Recording& source)
      : recording(source),
        lifetimes(source.summary),
        workload(source, lifetimes),
        observed(observed_outcome(source, workload)) {}

  const model::Recording& recording;
  model::Lifetimes lifetimes;
  model::Workload workload;
  model::Outcome observed;
};

std::string joined(const std::vector<std::string>& words);
std::string spaces_text(const model::Prediction& prediction);
// What a prediction cannot know from this recording.
std::vector<std::string> prediction_caveats(const model::Workload& workload, const model::Prediction& prediction);

// The main figures, observed beside predicted.
Section prediction_section(const Evidence& evidence, const model::Prediction& prediction);
std::string prediction_text(const Evidence& evidence, const model::Prediction& prediction,
                            const std::vector<std::string>& remarks);
std::string prediction_json(const Evidence& evidence, const model::Prediction& prediction,
                            const std::vector<std::string>& remarks);

// For the report's opening; it follows "Next: ".
std::string advice_sentence(const model::Workload& workload, const model::Outcome& observed,
                            const model::Advice& advice);
std::string advice_text(const Evidence& evidence, const model::Advice& advice);
std::string advice_json(const Evidence& evidence, const model::Advice& advice);

struct Comparison {
  const Evidence& before;
  const Evidence& after;
  model::Prediction predicted;  // from `before`, for the flags of `after`
};
std::string comparison_text(const Comparison& comparison);
std::string comparison_json(const Comparison& comparison);

}  // namespace tenure::viewer
