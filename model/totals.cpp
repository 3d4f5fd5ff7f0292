#include "model/totals.h"

#include "model/units.h"

namespace tenure::model {
namespace {

uint64_t& pause_sum(Totals& totals, PauseKind kind) {
  if (kind == PauseKind::full) return totals.full_pause_us;
  return kind == PauseKind::young || kind == PauseKind::mixed ? totals.young_pause_us : totals.marking_pause_us;
}

void add_model_score(Totals& totals, const Collection& collection, const Predicted& predicted) {
  const Measured& measured = collection.measured;
  (collection.overflowed() ? totals.overflow_agreement : totals.agreement) += collection.agreement;
  if (measured.promoted_bytes) totals.predicted_promoted_bytes += predicted.promoted_bytes;
  if (measured.full_collections > 0) return;
  ++totals.predicted_collections;
  add_each(totals.predicted_age_bytes, predicted.age_bytes);
  if (predicted.threshold_source == ThresholdSource::jvm_time_driven) ++totals.thresholds_time_driven;
  if (predicted.threshold_source == ThresholdSource::jvm_too_close) ++totals.thresholds_too_close;
  if (predicted.own_threshold && measured.threshold) {
    ++totals.thresholds_compared;
    if (predicted.own_threshold == measured.threshold) ++totals.thresholds_right;
  }
}

}  // namespace

void Totals::add(const Collection& collection) {
  const Measured& measured = collection.measured;
  young_collections += measured.young_collections;
  full_collections += measured.full_collections;
  if (measured.kind == PauseKind::remark) ++marking_cycles;
  if (measured.kind == PauseKind::mixed) ++mixed_collections;
  pause_sum(*this, measured.kind) += measured.pause_us.value_or(0);
  if (measured.before) eden_bytes += excess(measured.before->eden.used, measured.after.eden.used);

  if (measured.promoted_bytes) {
    measured_promoted_bytes += *measured.promoted_bytes;
    estimated_promoted += collection.estimated.promoted;
  }
  measured_direct_bytes += measured.direct_bytes;

  add_each(measured_age_bytes, measured.age_bytes);
  add_each(measured_age_bytes, measured.previous_age_bytes);
  add_each(estimated_age_bytes, collection.estimated.age_bytes);
  if (collection.overflowed()) ++overflows;
  if (collection.predicted) add_model_score(*this, collection, *collection.predicted);
}

}  // namespace tenure::model
