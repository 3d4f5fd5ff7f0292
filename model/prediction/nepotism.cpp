#include "model/prediction/nepotism.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "model/units.h"

namespace tenure::model {
namespace {

// What the survivor space held before a collection, and how much of that the collection found alive.
struct Residents {
  double before = 0;
  double alive = 0;
  double cycle_bytes = 0;

  Residents operator+(const Residents& other) const {
    return {before + other.before, alive + other.alive, cycle_bytes + other.cycle_bytes};
  }
};

Residents residents_of(const Collection& collection, const Collection& previous) {
  const Estimated& found = collection.estimated;
  return {real(sum_of(previous.estimated.age_bytes)),
          real(sum_of(found.age_bytes)) + found.promoted.bytes - real(sum_of(found.newborn_bytes)),
          real(excess(collection.measured.allocated_bytes, previous.measured.allocated_bytes))};
}

// What a full GC leaves in young is not counted among the promoted.
bool moved_all_to_old(const Measured& measured) {
  return measured.before &&
         measured.after.eden.used + measured.after.survivor_bytes() < measured.before->eden.used / 100;
}

}  // namespace

std::optional<Nepotism> Nepotism::find(const Recording& recording) {
  std::vector<Residents> young;
  std::vector<Residents> full;
  AgeTable ages;
  bool tells_newborn = false;
  const Collection* last = nullptr;
  for (const Collection& collection : recording.collections) {
    const Measured& measured = collection.measured;
    const Collection* previous = std::exchange(last, measured.empties_eden() ? &collection : last);
    tells_newborn |= !collection.estimated.newborn_bytes.empty();
    if (previous == nullptr || !measured.empties_eden() || previous->estimated.age_bytes.empty()) continue;
    if (measured.full_collections == 0) {
      young.push_back(residents_of(collection, *previous));
      add_each(ages, collection.estimated.age_bytes);
    } else if (moved_all_to_old(measured)) {
      full.push_back(residents_of(collection, *previous));
    }
  }
  constexpr size_t kFewestForSpread = 10;
  if (!tells_newborn || young.size() < kFewestForSpread || full.empty()) return std::nullopt;
  const Residents in_young = std::reduce(young.begin(), young.end());
  const Residents in_full = std::reduce(full.begin(), full.end());
  while (!ages.empty() && ages.back() < sum_of(ages) / 100) ages.pop_back();
  const Nepotism found{std::min(1.0, ratio(in_young.alive, in_young.before)),
                       std::max(0.0, ratio(in_full.alive, in_full.before)), in_young.cycle_bytes / real(young.size()),
                       real(ages.size())};
  // Objects die in batches, so the spread is that of whole collections and not of samples.
  double squares = 0;
  for (const Residents& one : young) squares += std::pow(one.alive - found.kept_by_young_gc * one.before, 2);
  const double error = ratio(std::sqrt(squares / real(young.size()) * real(full.size())), in_full.before);
  constexpr double kLeastDifference = 0.1;
  const bool clear = found.kept_by_young_gc - found.kept_by_full_gc > std::max(3 * error, kLeastDifference);
  return clear ? std::optional(found) : std::nullopt;
}

LifetimeTable Nepotism::lifetimes_at(double holding, const LifetimeTable& seen, Reading reading) const {
  constexpr double kAllHeldAt = 0.75;
  double held = std::min(holding / kAllHeldAt, 1.0);
  // What outlasts every young GC is promoted whatever the sizes, and then holds the next.
  const double endless = std::pow(kept_by_young_gc, kMaxAge);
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
