#include "agent/hotspot/threads.h"

#include <bit>

namespace tenure::agent::hotspot {
namespace {

// HotSpot's id of an instance field is its offset above two tag bits. With -Xcheck:jni a checksum follows.
Offset offset_of(JNIEnv* jni, const char* class_name, const char* name, const char* type) {
  jfieldID field = jni->GetFieldID(jni->FindClass(class_name), name, type);
  jni->ExceptionClear();
  const auto bits = std::bit_cast<uintptr_t>(field);
  constexpr uintptr_t kChecked = 1;
  constexpr uintptr_t kCheckedOffsetMask = 0x7F;
  return static_cast<Offset>((bits & kChecked) != 0 ? (bits >> 2U) & kCheckedOffsetMask : bits >> 2U);
}

}  // namespace

Threads::Threads(const VmStructs& structs, const Objects& objects, JavaVM* vm, jvmtiEnv* jvmti, JNIEnv* jni)
    : objects_(objects),
      vm_(vm),
      list_(structs.address("Threads::_thread_list")),
      next_(structs.offset("JavaThread::_next")),
      object_(structs.offset("JavaThread::_threadObj")),
      retired_bytes_(structs.offset("Thread::_allocated_bytes")),
      tlab_start_(structs.offset("Thread::_tlab") + structs.offset("ThreadLocalAllocBuffer::_start")),
      tlab_top_(structs.offset("Thread::_tlab") + structs.offset("ThreadLocalAllocBuffer::_top")),
      name_field_(offset_of(jni, "java/lang/Thread", "name", "[C")) {
  if (name_field_ == 0) {
    name_field_ = offset_of(jni, "java/lang/Thread", "name", "Ljava/lang/String;");
    string_value_field_ = offset_of(jni, "java/lang/String", "value", "[C");
    self_check(name_field_ != 0 && string_value_field_ != 0, "java.lang.Thread has no name");
  }
  jthread self = nullptr;
  jfieldID native_thread = jni->GetFieldID(jni->FindClass("java/lang/Thread"), "eetop", "J");
  self_check(native_thread != nullptr && jvmti->GetCurrentThread(&self) == JVMTI_ERROR_NONE,
             "java.lang.Thread does not lead to its native thread");
  jni_offset_ = reinterpret_cast<Address>(jni) - std::bit_cast<Address>(jni->GetLongField(self, native_thread));
  self_check(jni_offset_ > 0 && jni_offset_ < structs.size("JavaThread"), "JNIEnv is not part of the thread");
}

Address Threads::current() const {
  void* jni = nullptr;
  return vm_->GetEnv(&jni, JNI_VERSION_1_6) == JNI_OK ? of(static_cast<JNIEnv*>(jni)) : nullptr;
}

std::string_view Threads::name(const char* thread) const {
  const char* object = pointer_at(thread, object_);
  if (object != nullptr) object = objects_.reference(object, name_field_);
  if (object != nullptr && string_value_field_ != 0) object = objects_.reference(object, string_value_field_);
  return object == nullptr ? "" : objects_.elements(object);
}

uint64_t Threads::allocated_bytes(const char* thread) const {
  const auto start = load<uint64_t>(thread, tlab_start_);
  const auto top = load<uint64_t>(thread, tlab_top_);
  // An ending thread asks while a GC may be clearing these.
  return load<uint64_t>(thread, retired_bytes_) + (start != 0 && top > start ? top - start : 0);
}

}  // namespace tenure::agent::hotspot
