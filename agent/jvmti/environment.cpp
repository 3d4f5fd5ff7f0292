#include "agent/jvmti/environment.h"

#include <array>

#include "model/text.h"

namespace tenure::agent {

std::string system_property(jvmtiEnv* jvmti, const char* name) {
  char* value = nullptr;
  if (jvmti->GetSystemProperty(name, &value) != JVMTI_ERROR_NONE) return "";
  return JvmtiMemory<char>(value, {jvmti}).get();
}

std::string class_name(jvmtiEnv* jvmti, jclass type) {
  char* signature = nullptr;
  if (jvmti->GetClassSignature(type, &signature, nullptr) != JVMTI_ERROR_NONE) return "";
  return model::java_type_name(JvmtiMemory<char>(signature, {jvmti}).get());
}

void at_safepoint(jvmtiEnv* jvmti, std::function<void()> work) {
  // A heap walk that ends at its first root has marked nothing, and so has nothing to undo.
  jvmtiHeapCallbacks callbacks{};
  callbacks.heap_reference_callback = [](jvmtiHeapReferenceKind, const jvmtiHeapReferenceInfo*, jlong, jlong, jlong,
                                         jlong*, jlong*, jint, void* given) -> jint {
    (*static_cast<std::function<void()>*>(given))();
    return JVMTI_VISIT_ABORT;
  };
  jvmti->FollowReferences(0, nullptr, nullptr, &callbacks, &work);
}

void pass_safepoint(jvmtiEnv* jvmti) {
  // The cheapest call that needs one: no frames of the calling thread. For a single thread, later JDKs skip it.
  jthread self = nullptr;
  jvmti->GetCurrentThread(&self);
  const std::array threads{self, self};
  jvmtiStackInfo* stacks = nullptr;
  if (jvmti->GetThreadListStackTraces(threads.size(), threads.data(), 0, &stacks) == JVMTI_ERROR_NONE) {
    JvmtiDeleter{jvmti}(stacks);
  }
}

}  // namespace tenure::agent
