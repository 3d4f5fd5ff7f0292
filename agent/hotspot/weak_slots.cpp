#include "agent/hotspot/weak_slots.h"

#include "agent/jvmti/environment.h"

namespace tenure::agent::hotspot {

using model::index_of;

WeakSlots::WeakSlots(const VmStructs& structs, jvmtiEnv* jvmti, JNIEnv* jni, size_t count)
    : jvmti_(jvmti), jni_(jni), blocks_(HandleBlocks::find(structs)) {
  // Clearing a new handle from here would race with a GC. Its referent is garbage, so the next GC does it.
  jobject placeholder = jni->NewIntArray(0);
  for (handles_.reserve(count); handles_.size() < count && placeholder != nullptr;) {
    jweak handle = jni->NewWeakGlobalRef(placeholder);
    if (handle == nullptr) break;
    places_.push_back(static_cast<uint32_t>(handles_.size()));
    owners_.push_back(model::SampleId{places_.back()});
    handles_.push_back(handle);
  }
  jni->ExceptionClear();
  jni->DeleteLocalRef(placeholder);
}

void WeakSlots::move_to(size_t place, model::SampleId id) {
  const model::SampleId other = owners_[place];
  std::swap((*this)[id], (*this)[other]);
  std::swap(handles_[index_of(id)], handles_[index_of(other)]);
  std::swap(owners_[places_[index_of(id)]], owners_[place]);
  std::swap(places_[index_of(id)], places_[index_of(other)]);
}

WeakSlots::~WeakSlots() {
  for (jweak handle : handles_) jni_->DeleteWeakGlobalRef(handle);
  if (blocks_) at_safepoint(jvmti_, [this] { blocks_->set_aside_deleted(); });
}

}  // namespace tenure::agent::hotspot
