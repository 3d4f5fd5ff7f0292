#include "model/analysis/diagnosis.h"

#include <algorithm>
#include <cmath>

#include "model/analysis/old_collections.h"
#include "model/units.h"

namespace tenure::model {
namespace {

// Shares of all allocation.
constexpr double kNegligible = 0.001;
constexpr double kMaterial = 0.005;

constexpr uint64_t kSamplesForVerdict = 10;
constexpr double kSettledShare = 1.0 / 3;
constexpr double kMiBs = kMiB;

double clock_of(const Collection& collection) { return static_cast<double>(collection.measured.allocated_bytes); }

struct Held {
  double bytes = 0;
  double variance = 0;
  double recent_bytes = 0;
};

Held held_by(const SiteGroup& group, const Collection& look) {
  Held held;
  for (const Holder& holder : look.estimated.holders) {
    if (!std::ranges::binary_search(group.sites, holder.site)) continue;
    held.bytes += holder.live.bytes;
    held.variance += holder.live.variance;
    held.recent_bytes += static_cast<double>(holder.recent_bytes);
  }
  return held;
}

double died_share_of_settled(const SiteGroup& group) {
  return ratio(static_cast<double>(group.died_bytes), static_cast<double>(group.died_bytes + group.alive_bytes));
}

}  // namespace

Diagnosis::Diagnosis(const Recording& recording) : recording_(recording), lifetimes_(recording.summary) {
  const auto ran_out = std::ranges::find_if(recording.exhaustions, [](const Exhaustion& exhaustion) {
    return exhaustion.kind <= ExhaustionKind::gc_overhead;
  });
  for (size_t position = 0; position < recording.collections.size(); ++position) {
    const Collection& collection = recording.collections[position];
    if (collection.index >= recording.summarised_collections) break;
    if (collection.estimated.saw_old) looks_.push_back(&collection);
    if (collection.estimated.saw_old && ran_out != recording.exhaustions.end() &&
        collection.measured.start_us <= ran_out->first_at_us)
      look_before_running_out_ = &collection;
    if (old_filled_at(recording, position)) ++fillings_;
  }
  measure_recent_promotion();
  std::vector<SiteGroup> groups = group_sites(recording, Grouping::site);
  for (const SiteGroup& group : groups) whole_.add(group);
  for (SiteGroup& group : groups) {
    const SiteVerdict verdict = judge(group);
    if (verdict.verdict != Verdict::healthy) findings_.push_back({std::move(group), verdict});
  }
  std::ranges::stable_sort(findings_, std::greater{}, [](const Finding& finding) { return finding.verdict.bytes; });
  verdict_ = overall();
}

void Diagnosis::measure_recent_promotion() {
  const auto& collections = recording_.collections;
  if (collections.size() < 2) return;
  // What --settle sweeps into old is not the program's doing.
  size_t position = collections.size() - (ends_settled(recording_) ? 2 : 1);
  const Collection& last = collections[position];
  const double from = clock_of(last) - (clock_of(last) - clock_of(collections.front())) / 3;
  for (; position > 0 && clock_of(collections[position]) > from; --position) {
    const Collection& collection = collections[position];
    const auto& promoted = collection.measured.promoted_bytes;
    recent_promotion_ += static_cast<double>(promoted ? *promoted + collection.measured.direct_bytes
                                                      : sum_of(collection.estimated.promoted_by_cause));
  }
  recent_allocation_ = clock_of(last) - clock_of(collections[position]);
  recent_survivor_growth_ = static_cast<double>(
      excess(last.measured.after.survivor_bytes(), collections[position].measured.after.survivor_bytes()));
}

// After an attach, sampled objects replace older ones that we never saw, which looks like growth. The JVM's own
// figure for old must have risen too.
Diagnosis::Growth Diagnosis::growth_of_old(double expected_bytes) const {
  if (!recording_.jvm.attached) return Growth::yes;
  // A concurrent cycle frees its garbage some time after the look, so take the lowest level since.
  uint64_t earlier = recording_.jvm.tenured_bytes_at_start;
  uint64_t latest = UINT64_MAX;
  for (const Collection& collection : recording_.collections) {
    uint64_t& low = collection.index < looks_.back()->index ? earlier : latest;
    low = std::min(low, collection.measured.after.tenured.used);
  }
  if (static_cast<double>(excess(latest, earlier)) > expected_bytes / 4) return Growth::yes;
  return looks_.size() > 1 ? Growth::no : Growth::cannot_tell;
}

Diagnosis::Growth Diagnosis::growth_of(const SiteGroup& group) const {
  if (looks_.empty()) return Growth::no;
  const Collection& last = *looks_.back();
  const Held held = held_by(group, last);
  const double noticeable = std::min(2 * kMiBs, static_cast<double>(recording_.jvm.number("MaxHeapSize")) / 100);
  // A steady leak has a third of its bytes from the last third of the time; what start-up left has none.
  constexpr double kRecentShare = 0.15;
  if (held.bytes < noticeable || held.recent_bytes < held.bytes * kRecentShare) return Growth::no;

  // It must not have stopped since.
  const double since = recording_.collections.empty() ? 0 : clock_of(recording_.collections.back()) - clock_of(last);
  if (since > clock_of(last) / 2 && static_cast<double>(group.unknown_bytes) < held.bytes * since / clock_of(last) / 4)
    return Growth::no;

  // Looks in the later part of the recording show a level that rises, or one that has flattened.
  std::vector<double> levels;
  for (const Collection* look : looks_) {
    const double when = ratio(clock_of(*look), clock_of(last));
    if (when > 0.4 && when < 0.85) levels.push_back(held_by(group, *look).bytes);
  }
  constexpr double kRise = 1.1;
  const bool has_risen = levels.empty() || held.bytes > std::ranges::max(levels) * kRise;
  // Where objects turn over, each look is a new draw, and some rise by chance.
  const double chance = 3.5 * std::sqrt(2 * held.variance);
  const bool keeps_rising = levels.size() >= 2 && std::ranges::is_sorted(levels) &&
                            levels.back() > levels.front() * kRise && held.bytes - levels.front() > chance;
  constexpr double kFewDeaths = 0.2;
  return has_risen && (died_share_of_settled(group) < kFewDeaths || keeps_rising) ? growth_of_old(held.bytes)
                                                                                  : Growth::no;
}

// A death is early if a young generation of a third of the heap could have waited for it.
double Diagnosis::died_early_share(const SiteGroup& group) const {
  const uint64_t eden = recording_.collections.empty() ? 0 : recording_.collections.back().measured.after.eden.capacity;
  const auto horizon = static_cast<double>((kMaxAge + 1) * std::max(eden, recording_.jvm.number("MaxHeapSize") / 3));
  const double long_lived = lifetimes_.curve(group.sites, LifetimeUnit::allocated_bytes).surviving(horizon);
  return std::min(1 - ratio(long_lived, ratio(group.promoted.bytes, group.allocated.bytes)),
                  died_share_of_settled(group));
}

bool Diagnosis::is_kept_by_dead_objects(const SiteGroup& group) const {
  const double per_collection =
      ratio(group.promoted.bytes, static_cast<double>(recording_.summary.totals.young_collections));
  double held = 0;
  for (const Collection* look : looks_) held += held_by(group, *look).bytes;
  const PromotionCause cause = main_cause(group.by_cause);
  return !is_born_old(cause) && cause != PromotionCause::full_gc && group.promoted.bytes > group.allocated.bytes / 2 &&
         ratio(held, static_cast<double>(looks_.size())) < per_collection / 4 && !looks_.empty();
}

SiteVerdict Diagnosis::judge(const SiteGroup& group) const {
  if (group.promoted_samples == 0) return {};
  // What happens after OutOfMemoryError, when the program lets go, says nothing of its cause.
  if (look_before_running_out_ != nullptr) {
    const Held held = held_by(group, *look_before_running_out_);
    const bool much = held.bytes > static_cast<double>(recording_.jvm.number("MaxHeapSize")) / 10;
    if (much && look_before_running_out_->estimated.live_old.bytes >
                    static_cast<double>(look_before_running_out_->measured.after.tenured.capacity) / 3)
      return {Verdict::growing, held.bytes};
  }
  const bool enough_samples = group.promoted_samples >= kSamplesForVerdict;
  // Objects far larger than the interval are all sampled, so even one tells the whole story.
  const bool known = enough_samples || group.promoted.variance < group.promoted.bytes;
  const Growth growth = known ? growth_of(group) : Growth::no;
  const bool settled = 1 - group.share(group.unknown_bytes) >= kSettledShare && !looks_.empty();
  if (growth == Growth::yes && settled) return {Verdict::growing, held_by(group, *looks_.back()).bytes};

  const double of_promotion = ratio(group.promoted.bytes, whole_.promoted.bytes);
  constexpr double kMajorPart = 0.1;
  const bool matters =
      group.promoted.bytes > whole_.allocated.bytes * kNegligible || (of_promotion > kMajorPart && fillings_ >= 2);
  if (growth == Growth::no && (!matters || promotes_next_to_nothing())) return {};
  if (!settled || !known || growth != Growth::no) return {Verdict::undetermined, group.promoted.bytes};
  const double early = died_early_share(group);
  if (early < 0.5) return {};
  if (!enough_samples) return {Verdict::undetermined, group.promoted.bytes};  // a few deaths are not yet a habit
  return {Verdict::premature_promotion, early * group.promoted.bytes, is_kept_by_dead_objects(group)};
}

bool Diagnosis::promotes_next_to_nothing() const {
  constexpr uint64_t kEnoughCollections = 4;
  // Start-up's own objects reach old some time in the first 16 collections.
  const double allowed = std::max(kMiBs, recent_allocation_ * kNegligible / 2);
  return recording_.summary.totals.young_collections >= kEnoughCollections && recording_.collections.size() >= 2 &&
         recent_promotion_ + recent_survivor_growth_ < allowed && fillings_ < 2;
}

Verdict Diagnosis::overall() const {
  const double premature = bytes(Verdict::premature_promotion);
  const double growing = bytes(Verdict::growing);
  const bool ran_out = look_before_running_out_ != nullptr;
  const bool premature_matters =
      premature > whole_.promoted.bytes / 4 && (premature > whole_.allocated.bytes * kMaterial || fillings_ >= 2);
  if (growing > 0 && (ran_out || !premature_matters || growing > premature)) return Verdict::growing;
  if (premature_matters) return Verdict::premature_promotion;
  if (ran_out) return Verdict::undetermined;
  if (promotes_next_to_nothing()) return Verdict::healthy;

  // Healthy is a claim too: most of what was promoted must have been followed to an old collection.
  const Totals& totals = recording_.summary.totals;
  const bool followed =
      totals.estimated_promoted.interval().high + kMiBs > static_cast<double>(totals.measured_promoted_bytes) / 3;
  const bool settled =
      !looks_.empty() && totals.young_collections > 0 && 1 - whole_.share(whole_.unknown_bytes) >= kSettledShare;
  return followed && settled && bytes(Verdict::undetermined) < whole_.promoted.bytes / 2 + 1 ? Verdict::healthy
                                                                                             : Verdict::undetermined;
}

std::vector<const Diagnosis::Finding*> Diagnosis::findings(Verdict verdict) const {
  std::vector<const Finding*> result;
  for (const Finding& finding : findings_) {
    if (finding.verdict.verdict == verdict) result.push_back(&finding);
  }
  return result;
}

double Diagnosis::bytes(Verdict verdict) const {
  double sum = 0;
  for (const Finding* finding : findings(verdict)) sum += finding->verdict.bytes;
  return sum;
}

std::vector<const LoaderType*> Diagnosis::leaking_loaders() const {
  std::vector<const LoaderType*> leaking;
  if (!recording_.memory) return leaking;
  for (const LoaderType& type : recording_.memory->loaders) {
    // Reflection makes one loader for each method that is called often, so a large service has hundreds.
    const uint64_t many = type.name.ends_with("reflect.DelegatingClassLoader") ? 5000 : 100;
    if (type.live_loaders >= many && type.kept_classes >= many && type.kept_classes > type.unloaded_classes)
      leaking.push_back(&type);
  }
  return leaking;
}

}  // namespace tenure::model
