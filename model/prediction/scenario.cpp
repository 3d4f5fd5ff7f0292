#include "model/prediction/scenario.h"

#include <algorithm>
#include <format>

namespace tenure::model {

ScenarioRun::ScenarioRun(const HeapGeometry& geometry)
    : heap_(geometry.rules),
      eden_capacity_(geometry.eden_in(geometry.initial_young)),
      survivor_capacity_(geometry.survivor_in(geometry.initial_young)),
      old_capacity_(excess(geometry.max_heap, geometry.initial_young)),
      threshold_(geometry.rules.first_threshold) {
  if (geometry.rules.adaptive)
    throw ScenarioError(
        "adaptive Parallel follows pause times, which a scenario lacks; add -XX:-UseAdaptiveSizePolicy");
}

uint64_t ScenarioRun::used(Space space) const {
  uint64_t bytes = 0;
  for (uint32_t id = 0; id < objects_.size(); ++id)
    bytes += heap_.placement(SampleId{id}).space == space ? objects_[id].bytes : 0;
  return bytes;
}

void ScenarioRun::free_dead(bool also_old) {
  constexpr size_t kMostWork = 200'000'000;
  work_ += objects_.size();
  if (snapshots_.size() == kMaxCollections || work_ > kMostWork)
    throw ScenarioError(
        std::format("it is too long; the limit is {} GCs, and fewer with many live objects", kMaxCollections));
  for (uint32_t id = 0; id < objects_.size(); ++id) {
    Object& object = objects_[id];
    if (object.bytes == 0 || object.dies_at > clock_ ||
        (!also_old && heap_.placement(SampleId{id}).space == Space::tenured))
      continue;
    heap_.remove(SampleId{id});
    object = {};
    free_.push_back(SampleId{id});
  }
}

void ScenarioRun::take_snapshot(Snapshot snapshot) {
  eden_used_ = used(Space::eden);
  snapshot.heap = {{eden_used_, eden_capacity_},
                   {0, survivor_capacity_},
                   {0, survivor_capacity_},
                   {heap_.tenured_bytes(), old_capacity_}};
  (heap_.occupied_survivor() == 0 ? snapshot.heap.survivor0 : snapshot.heap.survivor1).used = used(Space::survivor);
  snapshot.next_threshold = threshold_;
  for (uint32_t id = 0; id < objects_.size(); ++id) {
    const Object& object = objects_[id];
    if (!object.name.empty())
      snapshot.objects.push_back({object.name, object.bytes, heap_.placement(SampleId{id}), object.dies_at > clock_});
  }
  snapshots_.push_back(std::move(snapshot));
}

void ScenarioRun::collect_young() {
  free_dead(false);
  const uint32_t threshold = threshold_;
  const auto staying = std::min(static_cast<uint64_t>(heap_.survivor_demand(threshold).bytes), survivor_capacity_);
  if (heap_.tenured_bytes() + used(Space::eden) + used(Space::survivor) - staying > old_capacity_) {
    collect_full();
    return;
  }
  const ShadowHeap::YoungOutcome outcome = heap_.collect_young(threshold, survivor_capacity_);
  threshold_ = heap_.rules().next_threshold(outcome.age_bytes, survivor_capacity_).value_or(threshold);
  take_snapshot({.kind = PauseKind::young,
                 .threshold = threshold,
                 .promoted_bytes = outcome.promoted_bytes,
                 .overflow = outcome.overflow});
}

void ScenarioRun::collect_full() {
  free_dead(true);
  take_snapshot(
      {.kind = PauseKind::full, .threshold = threshold_, .promoted_bytes = heap_.collect_full(old_capacity_)});
}

void ScenarioRun::add(Object object) {
  if (++created_ > kMaxObjects)
    throw ScenarioError(std::format("it makes more than {} objects; use larger ones", kMaxObjects));
  const uint64_t bytes = object.bytes;
  const bool in_old = heap_.rules().allocates_in_old({bytes, true, excess(eden_capacity_, eden_used_), eden_capacity_});
  const auto fits = [&] {
    return in_old ? heap_.tenured_bytes() + bytes <= old_capacity_ : eden_used_ + bytes <= eden_capacity_;
  };
  if (!fits() && !in_old) collect_young();
  if (!fits()) collect_full();
  if (!fits())
    throw ScenarioError(std::format("OutOfMemoryError: no room for {} bytes after {} GCs", bytes, snapshots_.size()));

  if (free_.empty()) {
    free_.push_back(SampleId{static_cast<uint32_t>(objects_.size())});
    objects_.emplace_back();
  }
  const SampleId id = free_.back();
  free_.pop_back();
  heap_.place(id, {bytes, static_cast<double>(bytes), static_cast<uint32_t>(created_)},
              {in_old ? Space::tenured : Space::eden});
  if (!object.name.empty()) reachable_[object.name] = id;
  objects_[index_of(id)] = std::move(object);
  eden_used_ += in_old ? 0 : bytes;
  clock_ += bytes;
}

void ScenarioRun::create(const std::string& name, uint64_t bytes) {
  if (name.empty() || reachable_.contains(name))
    throw ScenarioError(std::format("'{}' is empty or already the name of a live object", name));
  if (reachable_.size() == kMaxNamedObjects)
    throw ScenarioError(std::format("it has more than {} named objects", kMaxNamedObjects));
  add({name, bytes});
}

void ScenarioRun::drop(const std::string& name) {
  const auto found = reachable_.find(name);
  if (found == reachable_.end()) throw ScenarioError(std::format("no live object is called '{}'", name));
  objects_[index_of(found->second)].dies_at = 0;
  reachable_.erase(found);
}

void ScenarioRun::allocate(uint64_t total_bytes, const std::vector<Stream>& streams) {
  // The stream that is furthest behind its share goes next.
  std::vector<double> progress(streams.size());
  for (const uint64_t end = clock_ + total_bytes; clock_ < end;) {
    const auto next = static_cast<size_t>(std::ranges::min_element(progress) - progress.begin());
    const Stream& stream = streams[next];
    progress[next] += static_cast<double>(stream.object_bytes) / stream.share;
    const auto mean = static_cast<double>(stream.mean_lifetime.value_or(0));
    const auto lifetime = static_cast<uint64_t>(stream.exponential ? random_.exponential(mean) : mean);
    add({"", stream.object_bytes, stream.mean_lifetime ? clock_ + stream.object_bytes + lifetime : UINT64_MAX});
  }
}

}  // namespace tenure::model
