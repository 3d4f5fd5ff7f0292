#include "agent/hotspot/weak_slots.h"

#include "agent/jvmti/environment.h"

namespace tenure::agent::hotspot {

WeakSlots::WeakSlots(const VmStructs& structs, jvmtiEnv* jvmti, JNIEnv* jni, size_t count)
    : jvmti_(jvmti), jni_(jni), blocks_(HandleBlocks::find(structs)) {
  // Clearing a new handle from here would race with a GC. Its referent is garbage, so the next GC does it.
  jobject placeholder = jni->NewIntArray(0);
  for (handles_.reserve(count); handles_.size() < count && placeholder != nullptr;) {
    jweak handle = jni->NewWeakGlobalRef(placeholder);
    if (handle == nullptr) break;
    handles_.push_back(handle);
  }
  jni->ExceptionClear();
  jni->DeleteLocalRef(placeholder);
}

WeakSlots::~WeakSlots() {
  for (jweak handle : handles_) jni_->DeleteWeakGlobalRef(handle);
  if (blocks_) at_safepoint(jvmti_, [this] { blocks_->set_aside_deleted(); });
}

}  // namespace tenure::agent::hotspot
