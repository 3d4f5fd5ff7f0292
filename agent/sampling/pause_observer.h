#pragma once

#include "agent/sampling/sample_recorder.h"

namespace tenure::agent {

// Turns GC events into one `PauseEvent` for each pause. The events wrap a VM operation, which can hold no
// collection, several, or other such pairs; and some collections post none. Counting decides what happened.
// It runs on the VM thread, and makes no JNI call.
class PauseObserver {
 public:
  PauseObserver(hotspot::Vm& vm, SampleRecorder& recorder, uint64_t started_ns);

  void on_start() noexcept;
  void on_finish() noexcept;
  // After sampling has stopped, for collections without events since the last pause.
  void catch_up() { report_unseen_collections(false); }

  // From the agent's thread. It takes effect at the next pause.
  void ask_to_forget(Forget what) { forget_.store(what, std::memory_order_relaxed); }

 private:
  void report_unseen_collections(bool in_pause);
  void count(model::Measured& measured);
  [[nodiscard]] uint64_t find_requester();
  void report(PauseEvent event, bool in_pause);

  hotspot::Vm& vm_;
  SampleRecorder& recorder_;
  hotspot::Counter cause_;
  hotspot::Counter last_cause_;
  uint64_t started_ns_;
  hotspot::CollectionCounts counts_;
  uint32_t total_collections_;
  uint64_t tenured_bytes_;
  bool fell_behind_ = false;
  std::atomic<Forget> forget_{Forget::nothing};

  struct Open {
    PauseEvent event;
    uint64_t began_ns = 0;
    bool after_unseen = false;
  };
  std::optional<Open> open_;
};

}  // namespace tenure::agent
