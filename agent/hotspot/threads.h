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

  // Only in a pause.
  [[nodiscard]] const char* any() const;
  [[nodiscard]] std::vector<const char*> all() const;

  // In the heap, so good until the next GC. A virtual thread has its own, not its carrier's.
  struct Name {
    std::string_view bytes;
    bool is_utf16 = true;  // or else Latin-1
  };
  [[nodiscard]] Name name(const char* thread) const;

  // What ThreadMXBean reports: the JVM's own count of the bytes in this thread's objects.
  [[nodiscard]] uint64_t allocated_bytes(const char* thread) const;

 private:
  const Objects& objects_;
  JavaVM* vm_;
  Offset jni_offset_ = 0;
  Address list_;
  std::optional<Offset> next_;  // without it the list is an array, and threads hold their objects by handles
  Offset list_length_, list_threads_, object_, retired_bytes_, tlab_start_, tlab_top_;
  Offset name_field_ = 0;
  Offset string_value_field_ = 0;  // 0 where the name is a bare char[]
  Offset string_coder_field_ = 0;  // 0 where every string is UTF-16
};

}  // namespace tenure::agent::hotspot
