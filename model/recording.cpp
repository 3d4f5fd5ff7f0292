#include "model/recording.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "model/lifetime_bins.h"
#include "model/units.h"

namespace tenure::model {
namespace {

void require(bool holds, const char* what) {
  if (!holds) throw DamagedUpdate(what);
}

template <class Id, class List>
void require_in(Id id, const List& list) {
  require(index_of(id) < list.size(), "it refers to a name that was never defined");
}

void require_sane(const Estimate& estimate) {
  constexpr double kMostBytes = 1e19;
  require(estimate.bytes >= 0 && estimate.bytes < kMostBytes && std::isfinite(estimate.variance),
          "an estimate is out of range");
}

void require_causes(const BytesByCause& bytes) { require(bytes.size() <= kPromotionCauses, "a cause is unknown"); }

template <class List, class More>
void append(List& list, More& more) {
  list.append_range(more | std::views::as_rvalue);
}

}  // namespace

void Recording::append_names(Names more) {
  append(names.strings, more.strings);
  for (const Method& method : more.methods) {
    for (const StringId id : {method.class_name, method.name, method.file}) require_in(id, names.strings);
  }
  append(names.methods, more.methods);
  for (const Frame& frame : more.frames) require_in(frame.method, names.methods);
  append(names.frames, more.frames);
  for (const Stack& stack : more.stacks) {
    require_in(stack.frame, names.frames);
    if (!names.stacks.empty()) require_in(stack.caller, names.stacks);
    names.stacks.push_back(stack);
  }
  for (const Class& layout : more.classes) {
    require_in(layout.name, names.strings);
    for (const Field& field : layout.fields) {
      for (const StringId id : {field.name, field.type}) require_in(id, names.strings);
    }
  }
  append(names.classes, more.classes);
  for (const Site& site : more.sites) {
    for (const FrameId id : {site.frame, site.application_frame}) require_in(id, names.frames);
    require_in(site.object_class, names.classes);
  }
  append(names.sites, more.sites);
}

void Recording::check_rows(const Update& update) const {
  const auto require_origin = [this](const Origin& origin) {
    require_in(origin.site, names.sites);
    require_in(origin.stack, names.stacks);
    require_in(origin.thread, names.strings);
  };
  for (const AllocationRow& row : update.allocations) {
    require_origin(row.origin);
    require_sane(row.allocated);
  }
  for (const PromotionRow& row : update.promotions) {
    require_origin(row.origin);
    require_sane(row.promoted);
    require_causes(row.by_cause);
  }
  for (const auto* cells : {&update.deaths, &update.still_alive}) {
    for (const auto& [key, samples, bytes] : *cells) {
      require_in(key.site, names.sites);
      const bool ordered = key.dead_bin == 0 || key.alive_bin < key.dead_bin;
      require(ordered && key.alive_bin < kLifetimeBins && key.dead_bin < kLifetimeBins, "a lifetime is out of range");
    }
  }
  for (const Collection& collection : update.collections) {
    require_in(collection.measured.requester, names.stacks);
    require_causes(collection.estimated.promoted_by_cause);
    require_sane(collection.estimated.promoted);
    for (const Holder& holder : collection.estimated.holders) {
      require_in(holder.site, names.sites);
      require_sane(holder.live);
    }
  }
  if (update.totals) {
    require_causes(update.totals->promoted_by_cause);
    require_sane(update.totals->sampled);
    require_sane(update.totals->estimated_promoted);
  }
}

void Recording::end_summary(const Totals& totals) {
  Update rows = std::exchange(pending_, {});
  for (const AllocationRow& row : rows.allocations) summary.allocations[row.origin] = row;
  for (PromotionRow& row : rows.promotions) summary.promotions[row.origin] = std::move(row);
  for (const LifetimeCell& cell : rows.deaths) summary.deaths[cell.key] = cell;
  summary.still_alive = std::move(rows.still_alive);
  summary.totals = totals;
  ++summaries;
  summarised_at_us = totals.elapsed_us;
  if (!collections.empty()) summarised_collections = collections.back().index + 1;
}

void Recording::apply(Update update) {
  append_names(std::move(update.names));
  check_rows(update);
  if (update.jvm) jvm = std::move(*update.jvm);
  if (!update.known_flags.empty()) known_flags = std::move(update.known_flags);
  missed_collections += update.missed_collections;
  append(collections, update.collections);
  append(exhaustions, update.exhaustions);
  if (update.memory) memory = std::move(update.memory);
  append(pending_.allocations, update.allocations);
  append(pending_.promotions, update.promotions);
  append(pending_.deaths, update.deaths);
  append(pending_.still_alive, update.still_alive);
  if (update.ends_summary && update.totals) end_summary(*update.totals);
  if (update.end) end = std::move(update.end);
}

size_t Recording::forget_old_pauses() {
  constexpr size_t kKept = 20'000;
  size_t forgotten = 0;
  for (; collections.size() > kKept; ++forgotten) collections.pop_front();
  return forgotten;
}

std::vector<double> Recording::eden_fills() const {
  std::vector<double> fills;
  const Collection* previous = nullptr;
  for (const Collection& collection : collections) {
    const Measured& measured = collection.measured;
    if (!measured.empties_eden()) continue;
    const Collection* const earlier = std::exchange(previous, &collection);
    // A collection that was asked for may find Eden next to empty.
    if (earlier == nullptr || !measured.before || measured.before->eden.used <= measured.before->eden.capacity / 2)
      continue;
    const uint64_t objects =
        excess(measured.allocated_bytes, earlier->measured.allocated_bytes + measured.direct_bytes);
    // More than Eden holds means that collections were missed.
    if (objects < 2 * measured.before->eden.used) fills.push_back(real(objects) / real(measured.before->eden.used));
  }
  return fills;
}

std::vector<FrameId> Recording::frames(StackId stack) const {
  std::vector<FrameId> result;
  for (; stack != StackId{}; stack = names.stacks[index_of(stack)].caller) {
    result.push_back(names.stacks[index_of(stack)].frame);
  }
  return result;
}

}  // namespace tenure::model
