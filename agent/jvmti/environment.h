// Small wrappers around JVMTI calls.
#pragma once

#include <jvmti.h>

#include <functional>
#include <memory>
#include <string>

#include "model/pinned.h"

namespace tenure::agent {

struct JvmtiDeleter {
  jvmtiEnv* jvmti;
  void operator()(void* memory) const { jvmti->Deallocate(static_cast<unsigned char*>(memory)); }
};
template <class T>
using JvmtiMemory = std::unique_ptr<T, JvmtiDeleter>;

// Empty if it is not set.
std::string system_property(jvmtiEnv* jvmti, const char* name);

// As Java source spells it.
std::string class_name(jvmtiEnv* jvmti, jclass type);

// Returns once every Java thread has been at a safepoint. The calling thread must be a Java thread.
void pass_safepoint(jvmtiEnv* jvmti);

// Runs `work` on the VM's thread while all Java threads stand still. It must not call the JVM or throw.
void at_safepoint(jvmtiEnv* jvmti, std::function<void()> work);

// Frees the local references made during its life.
class LocalFrame : Pinned {
 public:
  explicit LocalFrame(JNIEnv* jni, jint capacity = 32) : jni_(jni), pushed_(jni->PushLocalFrame(capacity) == JNI_OK) {}
  ~LocalFrame() {
    jni_->ExceptionClear();
    if (pushed_) jni_->PopLocalFrame(nullptr);
  }

 private:
  JNIEnv* jni_;
  bool pushed_;
};

}  // namespace tenure::agent
