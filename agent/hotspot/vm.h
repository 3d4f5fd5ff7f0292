#pragma once

#include <jvmti.h>

#include "agent/hotspot/heap.h"
#include "agent/hotspot/metaspace.h"

namespace tenure::agent::hotspot {

// What the agent knows of this JVM's insides. Making it changes nothing, and throws `Unsupported` if anything
// is not as expected. There is one, and it is never destroyed: hooks run until the process's last moment.
struct Vm {
  Vm(JavaVM* java_vm, jvmtiEnv* jvmti, JNIEnv* jni);

  [[nodiscard]] model::JvmInfo describe(jvmtiEnv* jvmti) const;

  const ReleaseTraits& traits;
  VmStructs structs;
  VmFlags flags;
  model::Collector collector;
  PerfCounters counters;
  Classes classes;
  Objects objects;
  Threads threads;
  FrameWalker walker;
  Metaspace metaspace;
  std::unique_ptr<Heap> heap;
};

// Before the JVM has generated its code: keeps C1 from refilling TLABs by itself.
void prepare_launch();

}  // namespace tenure::agent::hotspot
