#pragma once

#include <span>

#include "model/site_ledger.h"
#include "model/tenuring_rules.h"

namespace tenure::model {

// Follows what really happened to each sample, and books it: allocation, promotion and its cause, death.
class SampleCensus {
 public:
  explicit SampleCensus(const TenuringRules& rules) : rules_(rules) {}

  void on_birth(const Birth& birth, Totals& totals);
  // Fills in `estimated`.
  void on_pause(Collection& collection, std::span<const Fate> fates, Totals& totals);

  [[nodiscard]] std::vector<LifetimeCell> still_alive() const;
  SiteLedger& ledger() { return ledger_; }

 private:
  struct Sample {
    Origin origin;
    uint32_t promotion_row = 0;
    uint64_t size = 0;
    double weight = 0;
    Moment born;
    Moment last_alive;
    uint64_t old_since_pause = 0;
    Placement placement;
    bool confirmed = false;  // an old collection found it alive
  };

  void promote(Sample& sample, PromotionCause cause, Totals& totals);
  [[nodiscard]] PromotionCause cause_of(const Sample& sample, const Collection& collection) const;
  [[nodiscard]] PromotionCause cause_of(const Birth& birth) const;
  uint64_t& live_sum(const Sample& sample);
  [[nodiscard]] Moment dead_by(const Sample& sample, const Moment& now, const Collection& collection) const;
  void apply(const Fate& fate, const Moment& now, Collection& collection, Totals& totals);
  void confirm_old(const Moment& when, uint64_t pause, Estimated& estimated);

  TenuringRules rules_;
  SiteLedger ledger_;
  std::vector<Sample> samples_;
  uint64_t collections_ = 0;
  uint64_t eden_emptied_at_ = 0;  // on the allocation clock
  uint64_t pause_ = 0;
  uint64_t eden_capacity_ = 0;
  ThresholdPressure pressure_{};
  BytesByCause born_old_;  // since the last pause

  // A concurrent cycle finds what was alive when it began.
  struct Marking {
    Moment began;
    uint64_t pause = 0;
  };
  std::optional<Marking> marking_;
};

}  // namespace tenure::model
