#pragma once

#include <jvmti.h>

#include <optional>
#include <vector>

#include "agent/hotspot/handle_blocks.h"
#include "agent/hotspot/objects.h"
#include "model/ids.h"
#include "model/pinned.h"

namespace tenure::agent::hotspot {

// JNI weak handles, made in advance because a hook cannot call JNI. Writing an object's address behind one makes
// the collector follow that object for us, and clear the handle when it dies.
class WeakSlots : Pinned {
 public:
  // It must also be destroyed on the thread that `jni` belongs to.
  WeakSlots(const VmStructs& structs, jvmtiEnv* jvmti, JNIEnv* jni, size_t count);
  ~WeakSlots();

  [[nodiscard]] size_t size() const { return handles_.size(); }
  [[nodiscard]] jweak handle(model::SampleId id) const { return handles_[model::index_of(id)]; }
  Address& operator[](model::SampleId id) const { return *slot_of(handle(id)); }

  // Gives a sample the handle at that place in HotSpot's walk, by a swap with the sample that has it. Only in a pause.
  void move_to(size_t place, model::SampleId id);

 private:
  jvmtiEnv* jvmti_;
  JNIEnv* jni_;
  std::optional<HandleBlocks> blocks_;
  std::vector<jweak> handles_;
  std::vector<uint32_t> places_;
  std::vector<model::SampleId> owners_;  // by place
};

}  // namespace tenure::agent::hotspot
