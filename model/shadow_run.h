#pragma once

#include <span>

#include "model/observations.h"

namespace tenure::model {

// Runs the shadow heap beside a real one. For each pause it predicts, then scores, and only then looks at
// where the JVM put each sample and moves its own there, so that one miss is counted once.
class ShadowRun {
 public:
  ShadowRun(const JvmInfo& jvm, const TenuringRules& rules);

  // Returns whether the model put the object in the same generation as the JVM.
  bool on_birth(const Birth& birth);
  // Fills in `predicted` and `agreement`.
  void on_pause(Collection& collection, std::span<const Fate> fates);

  [[nodiscard]] const TenuringRules& rules() const { return heap_.rules(); }

 private:
  [[nodiscard]] std::optional<Predicted> choose_threshold(const Measured& measured) const;
  std::optional<Predicted> predict(const Measured& measured);
  uint64_t room_for_samples(uint32_t threshold, uint64_t survivor_limit);
  void remember(const ShadowHeap::YoungOutcome& outcome, const Measured& measured);

  ShadowHeap heap_;
  uint64_t eden_capacity_;
  uint64_t eden_emptied_at_ = 0;
  uint64_t tenured_at_start_;
  uint32_t young_collections_ = 0;

  // The table that the next threshold comes from, and how far each of its running sums may be off.
  AgeTable ages_;
  std::vector<double> age_variance_;
  AgeTable fitted_ages_;   // scaled to the bytes in the survivor space, which is a better guess
  uint64_t unseen_bytes_;  // survivors that may be older than the recording
  bool ages_known_;
  uint64_t survivor_capacity_ = 0;
  Estimate usual_demand_;
};

}  // namespace tenure::model
