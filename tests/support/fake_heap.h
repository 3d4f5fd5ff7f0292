#pragma once

#include "model/profile.h"
#include "model/recording.h"

namespace tenure::test {

// Feeds a profile with a life story that the test dictates, in place of a JVM.
class FakeHeap {
 public:
  static constexpr uint64_t kObjectBytes = 1024;

  static model::JvmInfo jvm() {
    return {.pid = 7, .java_release = 8, .collector = model::Collector::serial, .has_counters = true};
  }

  explicit FakeHeap(const model::TenuringRules& rules = {}) : profile(jvm(), "", rules) {}

  model::Origin origin(const std::string& method, uint32_t line = 1) {
    model::NameTable& names = profile.names();
    const std::array frames{names.frame("Shop", method, "Shop.java", line)};
    const model::NameTable::InternedStack stack = names.stack(frames, false);
    return {names.site({stack.top, stack.application_frame, names.object_class("byte[]", {}, {})}), stack.id,
            names.thread("main")};
  }

  void allocate(uint32_t id, const model::Origin& from) {
    profile.totals().allocated_bytes += kObjectBytes;
    profile.on_birth({model::SampleId{id}, from, kObjectBytes, kObjectBytes, profile.totals().allocated_bytes});
  }

  void collect_young(const std::vector<model::Fate>& fates, uint32_t threshold = model::kMaxAge) {
    profile.on_pause({.young_collections = 1,
                      .pause_us = 1000,
                      .allocated_bytes = profile.totals().allocated_bytes,
                      .survivor_limit_bytes = 1024 * kObjectBytes,
                      .threshold = threshold,
                      .promoted_bytes = 0},
                     fates);
  }

  // What a viewer with this cursor gets now.
  void read_into(model::Recording& recording, model::Profile::Cursor& cursor) {
    cursor.want_summary();
    while (std::optional<model::Update> update = profile.read(cursor)) recording.apply(std::move(*update));
  }

  model::Recording recording() {
    model::Recording result;
    model::Profile::Cursor cursor;
    read_into(result, cursor);
    return result;
  }

  model::Profile profile;
};

inline model::Fate dead(uint32_t id) { return {model::SampleId{id}, model::Fate::Kind::dead}; }
inline model::Fate alive(uint32_t id, model::Space space, uint8_t age = 0) {
  return {model::SampleId{id}, model::Fate::Kind::alive, {space, age}};
}

}  // namespace tenure::test
