#pragma once

#include <deque>
#include <memory>

#include "model/name_table.h"
#include "model/sample_census.h"
#include "model/shadow_metaspace.h"
#include "model/shadow_run.h"

namespace tenure::model {

// Everything that the agent knows. Readers pull updates from it at their own pace; it keeps no queue for them.
class Profile {
 public:
  // How many collections a late or slow reader can catch up on.
  static constexpr size_t kHistory = 2000;

  Profile(const JvmInfo& jvm, std::string known_flags) : Profile(jvm, std::move(known_flags), TenuringRules::of(jvm)) {}
  Profile(JvmInfo jvm, std::string known_flags, const TenuringRules& rules);

  void on_birth(const Birth& birth);
  void on_pause(Measured measured, std::span<const Fate> fates);
  void on_memory_map(MemoryMap map);
  void on_exhaustion(const Exhaustion& exhaustion);

  [[nodiscard]] bool is_exhausted() const { return !exhaustions_.empty(); }
  NameTable& names() { return names_; }
  Totals& totals() { return totals_; }
  [[nodiscard]] const JvmInfo& jvm() const { return jvm_; }
  [[nodiscard]] const std::deque<Collection>& history() const { return history_; }

  // What one reader has been given.
  class Cursor {
   public:
    // Makes the following updates carry the site figures too.
    void want_summary() { wants_summary_ = true; }

   private:
    friend class Profile;
    bool greeted_ = false;
    bool knows_flags_ = false;
    bool wants_summary_ = false;
    NameTable::Position names_;
    uint64_t collections_ = 0;
    uint64_t memory_maps_ = 0;
    size_t exhaustions_ = 0;
    SiteLedger::Scan scan_;
    std::shared_ptr<const std::vector<LifetimeCell>> still_alive_;  // set during a summary
    size_t still_alive_sent_ = 0;
  };
  // The next update, of bounded size, or nothing when the reader has caught up.
  std::optional<Update> read(Cursor& cursor);

 private:
  bool read_collections(Cursor& cursor, Update& update) const;
  void read_summary(Cursor& cursor, Update& update);
  void follow_metaspace(Collection& collection);

  JvmInfo jvm_;
  std::string known_flags_;
  NameTable names_;
  SampleCensus census_;
  ShadowRun shadow_;
  ShadowMetaspace metaspace_;
  bool metaspace_known_;
  Totals totals_;
  std::deque<Collection> history_;
  uint64_t collections_ = 0;
  MemoryMap memory_;
  uint64_t memory_maps_ = 0;
  std::vector<Exhaustion> exhaustions_;
  std::shared_ptr<const std::vector<LifetimeCell>> still_alive_;  // good until the next birth or pause
};

}  // namespace tenure::model
