#pragma once

#include <jni.h>

#include <unordered_set>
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

  // JDK 8 points a deleted handle at a marker object, which every GC visits until the table's free list is rebuilt.
  // That happens when the table runs out, so take handles until a deleted one comes back.
  ~WeakSlots() {
    jobject placeholder = jni_->NewIntArray(0);
    for (jweak handle : handles_) jni_->DeleteWeakGlobalRef(handle);
    try {
      std::unordered_set<jweak> deleted(handles_.begin(), handles_.end());
      while (jweak handle = jni_->NewWeakGlobalRef(placeholder)) {
        jni_->DeleteWeakGlobalRef(handle);
        if (!deleted.insert(handle).second) break;
      }
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the handles are freed all the same
    }
    jni_->ExceptionClear();
    jni_->DeleteLocalRef(placeholder);
  }

  [[nodiscard]] size_t size() const { return handles_.size(); }
  [[nodiscard]] jweak handle(model::SampleId id) const { return handles_[model::index_of(id)]; }
  Address& operator[](model::SampleId id) const { return *slot_of(handle(id)); }

 private:
  JNIEnv* jni_;
  std::vector<jweak> handles_;
};

}  // namespace tenure::agent::hotspot
