// Samples allocation. JDK 8 has no event for it; the event of later releases is biased with small TLABs, costs
// more, and can be had by only one agent at a time.
//
// Sample points fall on each thread's allocated bytes at exponential distances. The thread's TLAB is made to
// end at the next point, so the object that holds the point takes HotSpot's slow path, and no other object
// pays anything. HotSpot still takes the same memory from Eden as it would without us: the part of the TLAB
// beyond the point is kept back under a filler object, and handed out when the point has been passed. So GCs
// come at the same moments, and a GC or a thread's exit at any time finds a heap that it can walk.
#pragma once

#include <functional>

#include "agent/hotspot/allocation_sink.h"
#include "agent/hotspot/eden_shortcuts.h"
#include "agent/hotspot/vm.h"

namespace tenure::agent::hotspot {

// At most one exists at a time.
class TlabSampler {
 public:
  // Runs the self-check, during which `attach` makes the calling thread a Java thread; `detach` undoes that for
  // another try. Throws `Unsupported`.
  TlabSampler(const Vm& vm, const std::function<void()>& attach, const std::function<void()>& detach);

  // The part of `start` that can throw `Unsupported`.
  void prepare();
  void start(AllocationSink& sink);
  // `safepoint` must bring the JVM to one. After it, no thread is in a call to the sink.
  void stop(const std::function<void()>& safepoint);

  // The JVM's own count of allocated bytes since `start`. It is read off each thread when that meets a hook.
  static uint64_t allocated_bytes();
  // For a thread that is about to end. It need not be in the VM.
  static void count_last_bytes(JNIEnv* jni);

 private:
  const Vm& vm_;
  std::optional<EdenShortcuts> shortcuts_;
};

}  // namespace tenure::agent::hotspot
