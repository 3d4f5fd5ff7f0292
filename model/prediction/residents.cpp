#include "model/prediction/residents.h"

#include <algorithm>
#include <utility>

#include "model/units.h"

namespace tenure::model {
namespace {

// What a full GC leaves in young is not counted among the promoted.
bool moved_all_to_old(const Measured& measured) {
  return measured.before &&
         measured.after.eden.used + measured.after.survivor_bytes() < measured.before->eden.used / 100;
}

}  // namespace

std::vector<Residents> residents_at_each_gc(const Recording& recording) {
  std::vector<Residents> all;
  // The first recordings do not tell the newborn from the residents.
  if (std::ranges::all_of(recording.collections,
                          [](const Collection& one) { return one.estimated.newborn_bytes.empty(); }))
    return all;
  const Collection* last = nullptr;
  for (const Collection& collection : recording.collections) {
    const Measured& measured = collection.measured;
    if (!measured.empties_eden()) continue;
    const Collection* previous = std::exchange(last, &collection);
    if (previous == nullptr || (measured.full_collections > 0 && !moved_all_to_old(measured))) continue;
    const Estimated& found = collection.estimated;
    all.push_back({&collection, real(sum_of(previous->estimated.age_bytes)),
                   real(sum_of(found.age_bytes)) + found.promoted.bytes - real(sum_of(found.newborn_bytes)),
                   real(excess(measured.allocated_bytes, previous->measured.allocated_bytes))});
  }
  return all;
}

Residents combined(std::span<const Residents> residents) {
  Residents sum;
  for (const Residents& one : residents) {
    sum.before += one.before;
    sum.alive += one.alive;
    sum.cycle_bytes += one.cycle_bytes;
  }
  return sum;
}

}  // namespace tenure::model
