#include "model/prediction/nepotism.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/units.h"

namespace tenure::model {
namespace {

// An array of primitives keeps nothing alive.
bool references_died_in_old(const Recording& recording) {
  static const std::set<std::string> primitive{"boolean[]", "byte[]", "char[]",  "short[]",
                                               "int[]",     "long[]", "float[]", "double[]"};
  uint64_t all = 0;
  uint64_t with_references = 0;
  for (const auto& [origin, row] : recording.summary.promotions) {
    all += row.died_bytes;
    if (!primitive.contains(recording.text(recording.object_class(recording.site(origin.site).object_class).name)))
      with_references += row.died_bytes;
  }
  return with_references > all / 100;
}

// A program knows nothing of the tenuring threshold, so its objects should not die just as they are promoted.
bool ends_at_promotion(const Nepotism& found, const LifetimeTable& lifetimes) {
  const auto alive = [&](double cycles) { return lifetimes.alive_at(cycles * found.cycle_bytes); };
  constexpr double kCliff = 0.3;
  return alive(found.oldest_age + 0.85) - alive(found.oldest_age + 1.25) > kCliff * alive(0.5);
}

}  // namespace

std::optional<Nepotism> Nepotism::find(const Recording& recording, std::span<const Residents> residents,
                                       const LifetimeTable& lifetimes) {
  std::vector<Residents> young;
  std::vector<Residents> full;
  AgeTable ages;
  for (const Residents& gc : residents) {
    if (gc.before == 0) continue;
    (gc.collection->measured.full_collections == 0 ? young : full).push_back(gc);
    add_each(ages, gc.collection->estimated.age_bytes);
  }
  constexpr size_t kFewestForSpread = 10;
  if (young.size() < kFewestForSpread) return std::nullopt;
  const Residents in_young = combined(young);
  const Residents in_full = combined(full);
  while (!ages.empty() && ages.back() < sum_of(ages) / 100) ages.pop_back();
  Nepotism found{std::min(1.0, ratio(in_young.alive, in_young.before)),
                 std::max(0.0, ratio(in_full.alive, in_full.before)), in_young.cycle_bytes / real(young.size()),
                 real(ages.size())};
  // Objects die in batches, so the spread is that of whole collections and not of samples.
  double squares = 0;
  for (const Residents& one : young) squares += std::pow(one.alive - found.kept_by_young_gc * one.before, 2);
  const double error = ratio(std::sqrt(squares / real(young.size()) * real(full.size())), in_full.before);
  constexpr double kLeastDifference = 0.1;
  if (!full.empty() && found.kept_by_young_gc - found.kept_by_full_gc > std::max(2 * error, kLeastDifference))
    return found;

  found.kept_by_full_gc = std::max(0.0, found.kept_by_full_gc - 2 * error);
  if (found.kept_by_young_gc - found.kept_by_full_gc < 3 * kLeastDifference || !references_died_in_old(recording))
    return std::nullopt;
  found.sign = ends_at_promotion(found, lifetimes) ? Sign::cliff : Sign::none;
  // The mean over the programs in which full GCs show it.
  constexpr double kUsuallyAlive = 0.25;
  if (found.sign == Sign::cliff) found.kept_by_full_gc = kUsuallyAlive * found.kept_by_young_gc;
  return found;
}

LifetimeTable Nepotism::lifetimes_at(double holding, const LifetimeTable& seen, Reading reading) const {
  if (!bears_on(reading)) return seen;
  constexpr double kAllHeldAt = 0.75;
  double held = std::min(holding / kAllHeldAt, 1.0);
  // What outlasts every young GC is promoted whatever the sizes, and then holds the next.
  const double endless = sign == Sign::none ? 0 : std::pow(kept_by_young_gc, kMaxAge);
  if (reading == Reading::longest) held = std::max(held, endless);
  if (reading == Reading::shortest) held = std::min(std::pow(held, 4), 1 - endless);

  const auto alive_between = [&](double from_cycles, double to_cycles) {
    return (seen.alive_up_to(to_cycles * cycle_bytes) - seen.alive_up_to(from_cycles * cycle_bytes)) /
           ((to_cycles - from_cycles) * cycle_bytes);
  };
  const double late_in_first_cycle = alive_between(0.5, 1);
  const double found_alive_in_old = alive_between(2 * oldest_age + 2, 2 * oldest_age + 3);
  const double kept = reading == Reading::longest ? 1 : kept_by_full_gc / kept_by_young_gc;
  return seen.changed([&](double age, double alive) {
    const double cycles = age / cycle_bytes;
    // The full GCs looked at objects of about one and a half cycles, and nothing is held at birth.
    const double really = cycles < 1.5 ? std::lerp(1.0, kept, cycles / 1.5) : std::pow(kept, cycles - 0.5);
    const double if_free = std::lerp(std::min(alive, found_alive_in_old), alive, really);
    // What is held lives until it is promoted, and not just to the age at which the recording promoted it.
    const bool resident = cycles > 1 && cycles < kMaxAge + 1;
    const double if_held = resident ? late_in_first_cycle * std::pow(kept_by_young_gc, cycles - 0.75) : 0;
    return std::lerp(if_free, std::max(alive, if_held), held);
  });
}

}  // namespace tenure::model
