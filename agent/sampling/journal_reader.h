#pragma once

#include "agent/sampling/events.h"
#include "model/profile.h"

namespace tenure::agent {

// Feeds the journal's events to the profile, turning keys into ids. It runs on the agent's thread.
class JournalReader {
 public:
  JournalReader(model::Profile& profile, uint64_t started_ns) : profile_(profile), started_ns_(started_ns) {}

  void read(const BirthEvent& event);
  void read(const StackDefinition& definition);
  void read(ClassDefinition& definition);
  void read(const ThreadDefinition& definition);
  void read(PauseEvent& event);

  // Keys pile up as code is recompiled and classes unload. Dropping them costs only new definitions.
  [[nodiscard]] Forget wish_to_forget() const;

  [[nodiscard]] uint64_t hook_ns() const { return hook_ns_; }
  [[nodiscard]] uint64_t in_pause_ns() const { return in_pause_ns_; }

 private:
  struct FrameSpan {
    uint32_t first = 0;
    uint32_t count = 0;
  };

  model::Profile& profile_;
  uint64_t started_ns_;
  model::FlatTable<uint64_t, FrameSpan> frames_{64'000};
  std::vector<model::FrameId> frame_ids_;
  model::FlatTable<uint64_t, model::NameTable::InternedStack> stacks_{48'000};
  model::FlatTable<uint64_t, model::ClassId> classes_{16'000};
  model::FlatTable<uint32_t, model::StringId> threads_{48'000};
  std::vector<model::FrameId> scratch_;
  uint64_t hook_ns_ = 0;
  uint64_t in_pause_ns_ = 0;
};

}  // namespace tenure::agent
