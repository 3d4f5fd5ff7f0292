#include "model/sample_census.h"

#include <algorithm>
#include <map>
#include <utility>

#include "model/units.h"

namespace tenure::model {
namespace {

constexpr size_t kHolders = 16;

uint64_t whole(double weight) { return static_cast<uint64_t>(weight); }

bool shows_life(const Measured& measured, const Fate& fate) {
  // A marking pause takes every young object to be alive, without looking.
  if (!measured.empties_eden()) return false;
  // A sample that is still in Eden was born after a collection that posted no events.
  return fate.placement.space != Space::eden || measured.pause_us;
}

}  // namespace

PromotionCause SampleCensus::cause_of(const Birth& birth) const {
  if (rules_.is_humongous(birth.size)) return PromotionCause::humongous;
  const bool large = rules_.allocates_in_old({birth.size, birth.outside_tlab, 0, eden_capacity_});
  // Whatever else is born in old met a full Eden that could not be collected.
  return large ? PromotionCause::large_object : PromotionCause::gc_locker;
}

PromotionCause SampleCensus::cause_of(const Sample& sample, const Collection& collection) const {
  const Measured& measured = collection.measured;
  std::optional<uint32_t> threshold = measured.threshold;
  if (!threshold && collection.predicted) threshold = collection.predicted->own_threshold;
  const uint32_t age = sample.placement.age;
  if (measured.full_collections > 0) {
    // The young collection that came first had already promoted those that were old enough.
    const bool due = measured.young_collections > 0 && threshold && TenuringRules::promotes(age, *threshold);
    if (!due) return PromotionCause::full_gc;
  }
  return threshold ? rules_.cause(age, *threshold, pressure_) : PromotionCause::unknown;
}

void SampleCensus::on_birth(const Birth& birth, Totals& totals) {
  const SiteLedger::Counted counted = ledger_.count_allocation(birth);
  ++totals.samples;
  totals.sampled.add(birth.weight, birth.size);
  if (counted.folded) ++totals.folded_samples;

  if (samples_.size() <= index_of(birth.id)) samples_.resize(index_of(birth.id) + 1);
  const Moment now{birth.allocated_bytes, birth.at_us, collections_};
  Sample& sample = samples_[index_of(birth.id)];
  sample = {.origin = counted.origin,
            .size = birth.size,
            .weight = birth.weight,
            .born = now,
            .last_alive = now,
            .placement = {Space::eden}};
  if (birth.in_old) {
    const PromotionCause cause = cause_of(birth);
    promote(sample, cause, totals);
    sample.old_since_pause = pause_ + 1;
    add_by_index(born_old_, index_of(cause), whole(birth.weight));
    ++totals.births_in_old;
  }
}

void SampleCensus::promote(Sample& sample, PromotionCause cause, Totals& totals) {
  sample.placement.space = Space::tenured;
  sample.old_since_pause = pause_;
  sample.promotion_row = ledger_.promotion_row(sample.origin);
  PromotionRow& row = ledger_.change_promotion(sample.promotion_row);
  ++row.samples;
  row.promoted.add(sample.weight, sample.size);
  row.unknown_bytes += whole(sample.weight);
  add_by_index(row.by_cause, index_of(cause), whole(sample.weight));
  add_by_index(totals.promoted_by_cause, index_of(cause), whole(sample.weight));
}

uint64_t& SampleCensus::live_sum(const Sample& sample) {
  PromotionRow& row = ledger_.change_promotion(sample.promotion_row);
  return sample.confirmed ? row.alive_bytes : row.unknown_bytes;
}

// A cycle finds what was dead when it began. Those that died since are not found, so counting the time since would
// make every lifetime look longer.
Moment SampleCensus::dead_by(const Sample& sample, const Moment& now, const Collection& collection) const {
  const bool by_marking =
      collection.measured.kind == PauseKind::remark && marking_ && sample.placement.space == Space::tenured;
  return by_marking && sample.old_since_pause <= marking_->pause ? marking_->began : now;
}

void SampleCensus::apply(const Fate& fate, const Moment& now, Collection& collection, Totals& totals) {
  Sample& sample = samples_[index_of(fate.id)];
  Estimated& estimated = collection.estimated;
  const bool was_old = sample.placement.space == Space::tenured;
  switch (fate.kind) {
    case Fate::Kind::alive:
      if (shows_life(collection.measured, fate)) sample.last_alive = now;
      if (sample.placement.space == Space::eden && fate.placement.space != Space::eden) {
        const uint64_t part = excess(sample.born.allocated_bytes, eden_emptied_at_) * kNewbornParts /
                              (excess(now.allocated_bytes, eden_emptied_at_) + 1);
        add_by_index(estimated.newborn_bytes, std::min(part, kNewbornParts - 1), whole(sample.weight));
      }
      if (fate.placement.space == Space::tenured) {
        const PromotionCause cause = cause_of(sample, collection);
        promote(sample, cause, totals);
        estimated.promoted.add(sample.weight, sample.size);
        add_by_index(estimated.promoted_by_cause, index_of(cause), whole(sample.weight));
      } else if (fate.placement.space == Space::survivor && collection.measured.full_collections == 0) {
        add_at_age(estimated.age_bytes, fate.placement.age, whole(sample.weight));
      }
      sample.placement = fate.placement;
      return;
    case Fate::Kind::reweighed:
      if (was_old) live_sum(sample) += whole(fate.weight) - whole(sample.weight);
      sample.weight = fate.weight;
      return;
    case Fate::Kind::dead:
      ledger_.count_death({sample.origin.site, sample.born, sample.last_alive, dead_by(sample, now, collection)},
                          sample.weight);
      if (was_old) ledger_.change_promotion(sample.promotion_row).died_bytes += whole(sample.weight);
      [[fallthrough]];
    case Fate::Kind::thinned_out:
      if (was_old) live_sum(sample) -= whole(sample.weight);
      sample.placement = {};
  }
}

void SampleCensus::confirm_old(const Moment& when, uint64_t pause, Estimated& estimated) {
  std::map<SiteId, Holder> holders;
  for (Sample& sample : samples_) {
    if (sample.placement.space != Space::tenured || sample.old_since_pause > pause) continue;
    sample.last_alive = when;
    if (!sample.confirmed) {
      live_sum(sample) -= whole(sample.weight);
      sample.confirmed = true;
      live_sum(sample) += whole(sample.weight);
    }
    Holder& holder = holders[sample.origin.site];
    holder.site = sample.origin.site;
    holder.live.add(sample.weight, sample.size);
    if (sample.born.allocated_bytes > when.allocated_bytes / 3 * 2) holder.recent_bytes += whole(sample.weight);
    estimated.live_old.add(sample.weight, sample.size);
  }
  estimated.saw_old = true;
  for (const auto& [site, holder] : holders) estimated.holders.push_back(holder);
  std::ranges::sort(estimated.holders, std::greater{}, [](const Holder& holder) { return holder.live.bytes; });
  estimated.holders.resize(std::min(kHolders, holders.size()));
  estimated.holders.shrink_to_fit();
}

void SampleCensus::on_pause(Collection& collection, std::span<const Fate> fates, Totals& totals) {
  const Measured& measured = collection.measured;
  ++pause_;
  if (measured.empties_eden()) ++collections_;
  const Moment now{measured.allocated_bytes, measured.start_us, collections_};
  collection.estimated.promoted_by_cause = std::exchange(born_old_, {});
  for (const Fate& fate : fates) apply(fate, now, collection, totals);
  if (measured.empties_eden()) eden_emptied_at_ = now.allocated_bytes;

  // The reason that the policy gives now is for the threshold of the next collection.
  if (measured.threshold_pressure != ThresholdPressure::none) pressure_ = measured.threshold_pressure;
  eden_capacity_ = measured.after.eden.capacity;

  if (measured.full_collections > 0) {
    confirm_old(now, pause_, collection.estimated);
    marking_.reset();
  } else if (measured.kind == PauseKind::remark && marking_) {
    confirm_old(marking_->began, marking_->pause, collection.estimated);
    marking_.reset();
  }
  // What this very pause promoted counts as marked, dead or not.
  if (measured.starts_marking) marking_ = Marking{now, pause_ - 1};
}

std::vector<LifetimeCell> SampleCensus::still_alive() const {
  std::vector<std::pair<Lifetime, double>> weighted;
  for (const Sample& sample : samples_) {
    if (sample.placement.space == Space::none) continue;
    weighted.emplace_back(Lifetime{sample.origin.site, sample.born, sample.last_alive, {}}, sample.weight);
  }
  return SiteLedger::cells_of(weighted);
}

}  // namespace tenure::model
