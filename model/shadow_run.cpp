#include "model/shadow_run.h"

#include <algorithm>
#include <cmath>

#include "model/random.h"
#include "model/units.h"

namespace tenure::model {
namespace {

// The age table with each running sum moved by `sigmas` standard errors, plus `extra` bytes at age 1.
AgeTable shifted(const AgeTable& ages, const std::vector<double>& variance, double sigmas, uint64_t extra) {
  AgeTable result;
  auto sum = static_cast<double>(extra);
  double sum_variance = 0;
  uint64_t emitted = 0;
  for (size_t i = 0; i < kMaxAge; ++i) {
    if (i < ages.size()) sum += static_cast<double>(ages[i]);
    if (i < variance.size()) sum_variance += variance[i];
    const auto moved = static_cast<uint64_t>(std::max(0.0, sum + sigmas * std::sqrt(sum_variance)));
    result.push_back(excess(moved, emitted));
    emitted += result.back();
  }
  return result;
}

void score(Agreement& agreement, Placement predicted, Placement real) {
  const bool predicted_old = predicted.space == Space::tenured;
  const bool really_old = real.space == Space::tenured;
  if (predicted_old != really_old) {
    ++(really_old ? agreement.promoted_early : agreement.promoted_late);
  } else {
    // Collectors differ in what they do to the age of an old object, and it no longer matters.
    ++(really_old || predicted == real ? agreement.right : agreement.wrong_age);
  }
}

}  // namespace

ShadowRun::ShadowRun(const JvmInfo& jvm, const TenuringRules& rules)
    : heap_(rules),
      eden_capacity_(jvm.eden_capacity_at_start),
      tenured_at_start_(jvm.tenured_bytes_at_start),
      unseen_bytes_(jvm.young_bytes_at_start),
      ages_known_(!jvm.attached) {}

bool ShadowRun::on_birth(const Birth& birth) {
  const uint64_t eden_used = excess(birth.allocated_bytes, eden_emptied_at_ + birth.size);
  const bool in_old = rules().allocates_in_old({.bytes = birth.size,
                                                .outside_tlab = birth.outside_tlab,
                                                .eden_free = excess(eden_capacity_, eden_used),
                                                .eden_capacity = eden_capacity_});
  // The order in which a collector reaches objects is unknown, so any sample may be the one to overflow.
  const auto copy_order = static_cast<uint32_t>(mix(birth.allocated_bytes + index_of(birth.id)));
  heap_.place(birth.id, {birth.size, birth.weight, copy_order}, {birth.in_old ? Space::tenured : Space::eden});
  return in_old == birth.in_old;
}

std::optional<Predicted> ShadowRun::choose_threshold(const Measured& measured) const {
  // G1 sizes its survivors, and so picks the threshold, at the start of the pause that uses it.
  const uint64_t capacity = rules().collector == Collector::g1 ? measured.survivor_limit_bytes : survivor_capacity_;
  const std::optional<uint32_t> own = rules().next_threshold(fitted_ages_, capacity);
  if (!own) {
    if (!measured.threshold) return std::nullopt;
    return Predicted{.threshold = *measured.threshold, .threshold_source = ThresholdSource::jvm_time_driven};
  }
  if (measured.survivor_limit_bytes == 0) return std::nullopt;

  Predicted predicted{.own_threshold = own, .threshold = *own};
  constexpr double kSigmas = 3;
  const bool blind = !ages_known_ && rules().collector != Collector::parallel;
  if (blind) predicted.own_threshold.reset();
  const auto lowest = rules().next_threshold(shifted(ages_, age_variance_, kSigmas, unseen_bytes_), capacity);
  const auto highest = rules().next_threshold(shifted(ages_, age_variance_, -kSigmas, 0), capacity);
  if (measured.threshold && measured.threshold != predicted.own_threshold &&
      (blind || (measured.threshold >= lowest && measured.threshold <= highest))) {
    predicted.threshold = *measured.threshold;
    predicted.threshold_source = ThresholdSource::jvm_too_close;
  }
  return predicted;
}

// A few dozen samples often add up to more than a survivor space holds when the real objects do not. So the demand
// is blended with that of earlier pauses while it is within their noise, and only a clear excess overflows.
uint64_t ShadowRun::room_for_samples(uint32_t threshold, uint64_t survivor_limit) {
  const Estimate demand = heap_.survivor_demand(threshold);
  const double change = demand.bytes - usual_demand_.bytes;
  constexpr double kSigmas = 3.5;
  constexpr double kGain = 0.25;
  if (usual_demand_.bytes > 0 && std::abs(change) < kSigmas * std::sqrt(demand.variance)) {
    usual_demand_ = {usual_demand_.bytes + kGain * change,
                     (1 - kGain) * (1 - kGain) * usual_demand_.variance + kGain * kGain * demand.variance};
  } else {
    usual_demand_ = demand;
  }
  const auto limit = static_cast<double>(survivor_limit);
  if (usual_demand_.bytes - 2 * std::sqrt(usual_demand_.variance) <= limit) return UINT64_MAX;
  return static_cast<uint64_t>(limit * demand.bytes / usual_demand_.bytes);
}

void ShadowRun::remember(const ShadowHeap::YoungOutcome& outcome, const Measured& measured) {
  ages_ = outcome.age_bytes;
  age_variance_ = outcome.age_variance;
  // Only Serial's survivor space holds nothing but objects. With copy buffers its size is an upper bound.
  const double fit = ratio(static_cast<double>(measured.after.survivor_bytes()), static_cast<double>(sum_of(ages_)));
  const double scale = rules().collector == Collector::serial || measured.survivors_full ? fit : std::min(fit, 1.0);
  fitted_ages_ = ages_;
  for (uint64_t& bytes : fitted_ages_) bytes = static_cast<uint64_t>(static_cast<double>(bytes) * scale);
  ages_known_ = measured.pause_us.has_value();
  survivor_capacity_ = measured.survivor_limit_bytes;
  if (++young_collections_ > kMaxAge) unseen_bytes_ = 0;
}

std::optional<Predicted> ShadowRun::predict(const Measured& measured) {
  if (measured.full_collections > 0) {
    // A young collection in the same pause left an age table that nobody saw.
    if (measured.young_collections > 0) ages_known_ = false;
    return Predicted{.promoted_bytes = heap_.collect_full(measured.after.tenured.capacity)};
  }
  if (measured.young_collections == 0) return std::nullopt;
  std::optional<Predicted> predicted = choose_threshold(measured);
  if (!predicted) return std::nullopt;

  const ShadowHeap::YoungOutcome outcome =
      heap_.collect_young(predicted->threshold, room_for_samples(predicted->threshold, measured.survivor_limit_bytes));
  predicted->age_bytes = outcome.age_bytes;
  predicted->promoted_bytes = outcome.promoted_bytes;
  predicted->overflow = outcome.overflow;
  remember(outcome, measured);
  predicted->next_threshold = rules().next_threshold(fitted_ages_, measured.survivor_limit_bytes);
  return predicted;
}

void ShadowRun::on_pause(Collection& collection, std::span<const Fate> fates) {
  const Measured& measured = collection.measured;
  for (const Fate& fate : fates) {
    if (fate.kind == Fate::Kind::dead) heap_.remove(fate.id);
  }
  collection.predicted = predict(measured);
  if (collection.predicted) collection.predicted->tenured_bytes = tenured_at_start_ + heap_.tenured_bytes();

  // Without events, samples born after the collection cannot be told from those that it moved.
  const bool scored = collection.predicted && measured.pause_us;
  for (const Fate& fate : fates) {
    if (fate.kind == Fate::Kind::thinned_out) heap_.remove(fate.id);
    if (fate.kind == Fate::Kind::reweighed) heap_.reweigh(fate.id, fate.weight);
    if (fate.kind != Fate::Kind::alive) continue;
    if (scored) score(collection.agreement, heap_.placement(fate.id), fate.placement);
    heap_.move(fate.id, fate.placement);
  }
  if (measured.empties_eden()) {
    eden_capacity_ = measured.after.eden.capacity;
    eden_emptied_at_ = measured.allocated_bytes;
  }
}

}  // namespace tenure::model
