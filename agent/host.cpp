#include "agent/host.h"

#include <cstdlib>

#include "agent/hotspot/tlab_sampler.h"
#include "agent/jvmti/environment.h"
#include "agent/sampling/pause_observer.h"

namespace tenure::agent {
namespace {

void JNICALL on_gc_start(jvmtiEnv* /*jvmti*/) {
  if (PauseObserver* observer = Host::get().pause_observer) observer->on_start();
}

void JNICALL on_gc_finish(jvmtiEnv* /*jvmti*/) {
  if (PauseObserver* observer = Host::get().pause_observer) observer->on_finish();
}

void JNICALL on_thread_end(jvmtiEnv* /*jvmti*/, JNIEnv* jni, jthread /*thread*/) {
  hotspot::TlabSampler::count_last_bytes(jni);
}

void JNICALL on_class_prepare(jvmtiEnv* jvmti, JNIEnv* jni, jthread /*thread*/, jclass type) try {
  Host::get().classes.on_class_prepared(jvmti, jni, type);
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): one class goes uncounted
}

void JNICALL on_resource_exhausted(jvmtiEnv* /*jvmti*/, JNIEnv* /*jni*/, jint flags, const void* /*reserved*/,
                                   const char* description) try {
  using model::ExhaustionKind;
  const std::string_view what = description == nullptr ? "" : description;
  Mailbox& mailbox = Host::get().mailbox;
  if ((flags & JVMTI_RESOURCE_EXHAUSTED_THREADS) != 0) mailbox.post_exhaustion(ExhaustionKind::native_threads);
  if (what == "Metaspace" || what == "Compressed class space") mailbox.post_exhaustion(ExhaustionKind::metaspace);
  if (what == "Java heap space") mailbox.post_exhaustion(ExhaustionKind::heap);
  if (what == "GC overhead limit exceeded") mailbox.post_exhaustion(ExhaustionKind::gc_overhead);
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the JVM reports the error by itself
}

void JNICALL on_vm_death(jvmtiEnv* /*jvmti*/, JNIEnv* jni) {
  hotspot::TlabSampler::count_last_bytes(jni);
  Host& host = Host::get();
  // Other threads run on while we hold up the exit. A pinned array keeps GCs off, and letting go would start one.
  if (host.exit_pin != nullptr) jni->GetPrimitiveArrayCritical(host.exit_pin, nullptr);
  host.mailbox.post_exit(Mailbox::Exit::orderly);
}

}  // namespace

Host& Host::get() {
  static Host* const host = new Host;  // NOLINT(cppcoreguidelines-owning-memory)
  return *host;
}

void Host::connect(JavaVM* java) {
  if (jvmti != nullptr) return;
  java_vm = java;
  void* environment = nullptr;
  const jint result = java->GetEnv(&environment, JVMTI_VERSION_1_2);
  if (result == JNI_EDETACHED) throw hotspot::Unsupported("this JVM is still starting; try again in a moment");
  if (result != JNI_OK) throw hotspot::Unsupported("this JVM has no JVMTI 1.2");
  auto* made = static_cast<jvmtiEnv*>(environment);

  jvmtiCapabilities capabilities{};
  capabilities.can_generate_garbage_collection_events = 1;
  capabilities.can_generate_resource_exhaustion_heap_events = 1;
  capabilities.can_generate_resource_exhaustion_threads_events = 1;
  capabilities.can_tag_objects = 1;
  jvmtiEventCallbacks callbacks{};
  callbacks.VMInit = on_vm_init;
  callbacks.VMDeath = on_vm_death;
  callbacks.ThreadEnd = on_thread_end;
  callbacks.ClassPrepare = on_class_prepare;
  callbacks.ResourceExhausted = on_resource_exhausted;
  callbacks.GarbageCollectionStart = on_gc_start;
  callbacks.GarbageCollectionFinish = on_gc_finish;
  if (made->AddCapabilities(&capabilities) != JVMTI_ERROR_NONE ||
      made->SetEventCallbacks(&callbacks, sizeof callbacks) != JVMTI_ERROR_NONE) {
    throw hotspot::Unsupported("this JVM does not offer GC events");
  }
  jvmti = made;
  // -XX:+ExitOnOutOfMemoryError leaves without telling JVMTI.
  std::ignore = std::atexit([] { Host::get().mailbox.post_exit(Mailbox::Exit::abrupt); });
}

void Host::inspect_vm(JNIEnv* jni) {
  if (vm) return;
  const LocalFrame frame(jni);
  vm = std::make_unique<hotspot::Vm>(java_vm, jvmti, jni);
  if (vm->collector != model::Collector::g1 || !vm->traits.g1_hangs_at_exit) return;
  exit_pin = static_cast<jarray>(jni->NewGlobalRef(jni->NewIntArray(1)));  // NOLINT(*-static-cast-downcast): JNI's way
  jni->ExceptionClear();
}

void Host::set_events(bool on) const {
  for (const jvmtiEvent event :
       {JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, JVMTI_EVENT_GARBAGE_COLLECTION_START, JVMTI_EVENT_THREAD_END,
        JVMTI_EVENT_CLASS_PREPARE, JVMTI_EVENT_RESOURCE_EXHAUSTED, JVMTI_EVENT_VM_DEATH}) {
    jvmti->SetEventNotificationMode(on ? JVMTI_ENABLE : JVMTI_DISABLE, event, nullptr);
  }
}

}  // namespace tenure::agent
