#pragma once

#include <jvmti.h>

#include <string_view>

#include "agent/hotspot/objects.h"

namespace tenure::agent::hotspot {

// Fields of HotSpot's JavaThread. A thread may use its own; those of others only during a pause.
class Threads {
 public:
  Threads(const VmStructs& structs, const Objects& objects, JavaVM* vm, jvmtiEnv* jvmti, JNIEnv* jni);

  // Null on a thread that is not a Java thread.
  [[nodiscard]] Address current() const;
  [[nodiscard]] Address of(JNIEnv* jni) const { return reinterpret_cast<Address>(jni) - jni_offset_; }

  [[nodiscard]] Address first() const { return pointer_at(list_); }
  [[nodiscard]] Address next(const char* thread) const { return pointer_at(thread, next_); }

  // UTF-16, in the heap: good until the next GC.
  [[nodiscard]] std::string_view name(const char* thread) const;

  // What ThreadMXBean reports: the JVM's own count of the bytes in this thread's objects.
  [[nodiscard]] uint64_t allocated_bytes(const char* thread) const;

 private:
  const Objects& objects_;
  JavaVM* vm_;
  Offset jni_offset_ = 0;
  Address list_;
  Offset next_, object_, retired_bytes_, tlab_start_, tlab_top_;
  Offset name_field_ = 0;
  Offset string_value_field_ = 0;  // 0 where the name is a bare char[]
};

}  // namespace tenure::agent::hotspot
