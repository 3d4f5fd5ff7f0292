#pragma once

#include <jvmti.h>

#include <atomic>

#include "agent/hotspot/vm.h"
#include "agent/jvmti/class_census.h"
#include "agent/mailbox.h"

namespace tenure::agent {

class PauseObserver;

// What lasts from the first load to the end of the process, across sessions. It is never destroyed, as the JVM's
// threads still call in while exit handlers run.
struct Host {
  static Host& get();

  // Once. Throws `hotspot::Unsupported`.
  void connect(JavaVM* java);
  // Once `connect` has worked, in the live phase. Throws `hotspot::Unsupported`.
  void inspect_vm(JNIEnv* jni);
  // The events that a session needs.
  void set_events(bool on) const;

  JavaVM* java_vm = nullptr;
  jvmtiEnv* jvmti = nullptr;
  std::unique_ptr<hotspot::Vm> vm;
  jarray exit_pin = nullptr;  // where a GC during the JVM's exit could hang it
  Mailbox mailbox;
  ClassCensus classes;
  std::atomic<PauseObserver*> pause_observer{nullptr};
  jvmtiEventVMInit on_vm_init = nullptr;
};

}  // namespace tenure::agent
