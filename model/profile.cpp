#include "model/profile.h"

#include <algorithm>
#include <utility>

namespace tenure::model {
namespace {

constexpr size_t kEntriesPerUpdate = 1024;
constexpr size_t kCollectionsPerUpdate = 64;

}  // namespace

Profile::Profile(JvmInfo jvm, std::string known_flags, const TenuringRules& rules)
    : jvm_(std::move(jvm)),
      known_flags_(std::move(known_flags)),
      census_(rules),
      shadow_(jvm_, rules),
      metaspace_(jvm_),
      metaspace_known_(!jvm_.attached) {}

void Profile::on_birth(const Birth& birth) {
  census_.on_birth(birth, totals_);
  if (!shadow_.on_birth(birth)) ++totals_.births_misplaced;
  still_alive_.reset();
}

void Profile::follow_metaspace(Collection& collection) {
  const Measured& measured = collection.measured;
  if (!measured.after.metaspace_committed) return;
  if (metaspace_known_) collection.predicted_metaspace_threshold = metaspace_.threshold();
  metaspace_.grew_to(*measured.after.metaspace_committed);
  if (measured.full_collections > 0 || measured.kind == PauseKind::remark) {
    metaspace_.resize(*measured.after.metaspace_committed);
    // After an attach, only a GC that the threshold itself caused shows where it stood.
    if (measured.cause == "Metadata GC Threshold") metaspace_known_ = true;
  }
}

void Profile::on_pause(Measured measured, std::span<const Fate> fates) {
  Collection collection{.index = collections_++, .measured = std::move(measured)};
  shadow_.on_pause(collection, fates);
  census_.on_pause(collection, fates, totals_);
  follow_metaspace(collection);
  totals_.add(collection);
  if (history_.size() == kHistory) history_.pop_front();
  history_.push_back(std::move(collection));
  still_alive_.reset();
}

void Profile::on_memory_map(MemoryMap map) {
  memory_ = std::move(map);
  ++memory_maps_;
}

void Profile::on_exhaustion(const Exhaustion& exhaustion) {
  if (!std::ranges::contains(exhaustions_, exhaustion.kind, &Exhaustion::kind)) exhaustions_.push_back(exhaustion);
}

bool Profile::read_collections(Cursor& cursor, Update& update) const {
  const uint64_t oldest = collections_ - history_.size();
  if (cursor.collections_ < oldest) {
    update.missed_collections = oldest - cursor.collections_;
    cursor.collections_ = oldest;
  }
  while (cursor.collections_ < collections_ && update.collections.size() < kCollectionsPerUpdate) {
    update.collections.push_back(history_[cursor.collections_++ - oldest]);
  }
  return cursor.collections_ == collections_;
}

void Profile::read_summary(Cursor& cursor, Update& update) {
  if (!cursor.still_alive_) {
    cursor.wants_summary_ = false;
    census_.ledger().begin(cursor.scan_);
    if (!still_alive_) still_alive_ = std::make_shared<const std::vector<LifetimeCell>>(census_.still_alive());
    cursor.still_alive_ = still_alive_;
    cursor.still_alive_sent_ = 0;
  }
  if (!census_.ledger().read(cursor.scan_, update, kEntriesPerUpdate)) return;
  const auto rest = std::span(*cursor.still_alive_).subspan(cursor.still_alive_sent_);
  const auto part = rest.first(std::min(kEntriesPerUpdate, rest.size()));
  update.still_alive.assign_range(part);
  cursor.still_alive_sent_ += part.size();
  if (part.size() < rest.size()) return;
  cursor.still_alive_.reset();
  update.ends_summary = true;
  update.totals = totals_;
}

std::optional<Update> Profile::read(Cursor& cursor) {
  const bool summary = cursor.wants_summary_ || cursor.still_alive_;
  if (cursor.greeted_ && !summary && cursor.collections_ == collections_ &&
      cursor.exhaustions_ == exhaustions_.size()) {
    return std::nullopt;
  }
  Update update;
  if (!std::exchange(cursor.greeted_, true)) return Update{.jvm = jvm_};
  if (!std::exchange(cursor.knows_flags_, true)) update.known_flags = known_flags_;
  if (!names_.read(cursor.names_, update.names, kEntriesPerUpdate)) return update;
  if (!read_collections(cursor, update)) return update;
  while (cursor.exhaustions_ < exhaustions_.size()) update.exhaustions.push_back(exhaustions_[cursor.exhaustions_++]);
  if (!summary) return update;
  if (std::exchange(cursor.memory_maps_, memory_maps_) != memory_maps_) update.memory = memory_;
  read_summary(cursor, update);
  return update;
}

}  // namespace tenure::model
