#pragma once

#include <jni.h>

#include <vector>

#include "agent/hotspot/objects.h"
#include "model/ids.h"
#include "model/pinned.h"

namespace tenure::agent::hotspot {

// JNI weak handles, made in advance because a hook cannot call JNI. Writing an object's address behind one makes
// the collector follow that object for us, and clear the handle when it dies.
class WeakSlots : Pinned {
 public:
  // It must also be destroyed on the thread that `jni` belongs to.
  WeakSlots(JNIEnv* jni, size_t count) : jni_(jni) {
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

  ~WeakSlots() {
    for (jweak handle : handles_) jni_->DeleteWeakGlobalRef(handle);
  }

  [[nodiscard]] size_t size() const { return handles_.size(); }
  [[nodiscard]] jweak handle(model::SampleId id) const { return handles_[model::index_of(id)]; }
  Address& operator[](model::SampleId id) const { return *slot_of(handle(id)); }

 private:
  JNIEnv* jni_;
  std::vector<jweak> handles_;
};

}  // namespace tenure::agent::hotspot
