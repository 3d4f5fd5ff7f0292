#pragma once

#include "agent/host.h"
#include "agent/hotspot/tlab_sampler.h"
#include "agent/options.h"
#include "agent/sampling/journal_reader.h"
#include "agent/sampling/pause_observer.h"
#include "agent/sampling/rate_control.h"
#include "model/pinned.h"

namespace tenure::agent {

// Everything that a session changes inside the JVM: hooks, events and handles. It feeds a profile, and undoes
// its changes when it stops. All calls belong to the agent's thread, which must be a Java thread.
class Capture : Pinned {
 public:
  Capture(Host& host, JNIEnv* jni, hotspot::TlabSampler& sampler, const Options& options, model::Profile& profile);
  ~Capture();

  // Brings the profile up to date, and steers the sampling rate. Returns how many events had been waiting.
  size_t collect();
  void stop();

  [[nodiscard]] uint64_t elapsed_us() const;

 private:
  void steer();

  Host& host_;
  JNIEnv* jni_;
  hotspot::TlabSampler& sampler_;
  std::optional<uint64_t> fixed_interval_;
  model::Profile& profile_;
  uint64_t started_ns_;
  uint64_t process_cpu_at_start_ns_;
  hotspot::WeakSlots slots_;
  SampleRecorder recorder_;
  PauseObserver observer_;
  JournalReader reader_;
  RateControl rate_;
  uint64_t reading_ns_ = 0;
  bool running_ = false;
};

}  // namespace tenure::agent
