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
      list_(structs.address({"Threads::_thread_list", "ThreadsSMRSupport::_java_thread_list"})),
      next_(structs.optional_offset({"JavaThread::_next"})),
      list_length_(next_ ? 0 : structs.offset("ThreadsList::_length")),
      list_threads_(next_ ? 0 : structs.offset("ThreadsList::_threads")),
      object_(structs.offset({"JavaThread::_vthread", "JavaThread::_threadObj"})),
      retired_bytes_(structs.offset("Thread::_allocated_bytes")),
      tlab_start_(structs.offset("Thread::_tlab") + structs.offset("ThreadLocalAllocBuffer::_start")),
      tlab_top_(structs.offset("Thread::_tlab") + structs.offset("ThreadLocalAllocBuffer::_top")),
      name_field_(offset_of(jni, "java/lang/Thread", "name", "[C")) {
  if (name_field_ == 0) {
    name_field_ = offset_of(jni, "java/lang/Thread", "name", "Ljava/lang/String;");
    string_coder_field_ = offset_of(jni, "java/lang/String", "coder", "B");
    string_value_field_ = offset_of(jni, "java/lang/String", "value", string_coder_field_ != 0 ? "[B" : "[C");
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

const char* Threads::any() const {
  return next_ ? pointer_at(list_) : pointer_at(pointer_at(pointer_at(list_), list_threads_));
}

std::vector<const char*> Threads::all() const {
  const char* list = pointer_at(list_);
  if (!next_) {
    const auto* first = load<const char* const*>(list, list_threads_);
    return {first, first + load<uint32_t>(list, list_length_)};
  }
  std::vector<const char*> threads;
  for (const char* thread = list; thread != nullptr; thread = pointer_at(thread, *next_)) threads.push_back(thread);
  return threads;
}

Threads::Name Threads::name(const char* thread) const {
  const char* object = pointer_at(thread, object_);
  if (object != nullptr && !next_) object = pointer_at(object);
  if (object != nullptr) object = objects_.reference(object, name_field_);
  if (object == nullptr) return {};
  const bool is_utf16 = string_coder_field_ == 0 || load<uint8_t>(object, string_coder_field_) != 0;
  if (string_value_field_ != 0) object = objects_.reference(object, string_value_field_);
  return {object == nullptr ? "" : objects_.elements(object), is_utf16};
}

uint64_t Threads::allocated_bytes(const char* thread) const {
  const auto start = load<uint64_t>(thread, tlab_start_);
  const auto top = load<uint64_t>(thread, tlab_top_);
  // An ending thread asks while a GC may be clearing these.
  return load<uint64_t>(thread, retired_bytes_) + (start != 0 && top > start ? top - start : 0);
}

}  // namespace tenure::agent::hotspot
