#pragma once

#include "agent/hotspot/allocation_sink.h"
#include "agent/sampling/name_capture.h"
#include "agent/sampling/object_tracker.h"
#include "agent/sampling/rate_control.h"

namespace tenure::agent {

// The part of a sample's work that is done on the allocating thread: keys for its stack, thread and class, a
// slot to follow it by, and one event. An object has no class yet when it is sampled, so the event waits until
// its thread allocates again or a pause begins.
class SampleRecorder final : public hotspot::AllocationSink {
 public:
  using ExhaustionHandler = void (*)(model::ExhaustionKind) noexcept;

  SampleRecorder(const hotspot::Vm& vm, hotspot::WeakSlots& slots, ExhaustionHandler on_exhaustion);

  [[nodiscard]] double interval() const noexcept override;
  uint64_t on_sample(const hotspot::SampledAllocation& sample) noexcept override;
  void on_initialized(uint64_t ticket) noexcept override;
  void on_placed(const char* object, uint64_t size) noexcept override { tracker_.note_placed(object, size); }
  void on_exhausted(model::ExhaustionKind kind) noexcept override { on_exhaustion_(kind); }

  void set_rate(const SamplingRate& rate) {
    interval_.store(rate.interval, std::memory_order_relaxed);
    allowance_.store(rate.allowance, std::memory_order_relaxed);
  }
  [[nodiscard]] uint64_t lost_samples() const { return lost_.load(std::memory_order_relaxed); }

  // At the start of a pause.
  void finish_waiting_samples();
  // After sampling has stopped, outside a pause, where only JNI may look at the heap.
  void finish_waiting_samples(jvmtiEnv* jvmti, JNIEnv* jni);

  Journal& journal() { return journal_; }
  NameCapture& names() { return names_; }
  ObjectTracker& tracker() { return tracker_; }

 private:
  struct Waiting {
    BirthEvent event;
    float interval = 0;
    uint32_t counts_above = 0;
  };

  void finish(model::SampleId id);
  template <class ClassKey>
  void announce(model::SampleId id, uint64_t size, ClassKey class_key);
  void lose(model::SampleId id);

  const hotspot::Vm& vm_;
  const hotspot::WeakSlots& slots_;
  ExhaustionHandler on_exhaustion_;
  Journal journal_;
  NameCapture names_;
  ObjectTracker tracker_;
  std::vector<Waiting> waiting_;
  uint32_t pauses_ = 1;  // a ticket from before the last pause is void
  std::atomic<double> interval_{0};
  std::atomic<double> allowance_{SamplingRate{}.allowance};
  std::atomic<uint64_t> lost_{0};
};

}  // namespace tenure::agent
