#pragma once

#include <jvmti.h>

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "model/process_state.h"

namespace tenure::agent {

// Counts classes by the type of their loader. JVMTI has no event for unloading, so the unloaded are those that
// were linked and are no longer there; a class that goes without ever being linked is not counted.
class ClassCensus {
 public:
  // Any thread may call this one, at any time.
  void on_class_prepared(jvmtiEnv* jvmti, JNIEnv* jni, jclass type);

  void restart();
  void on_unloading_collection();

  struct Result {
    std::vector<model::LoaderType> loaders;
    std::optional<uint64_t> direct_buffer_bytes;
  };
  // Takes about a millisecond for each thousand classes, and waits out every pause meanwhile. Empty once it has waited
  // longer than `patience`.
  std::optional<Result> take(jvmtiEnv* jvmti, JNIEnv* jni, std::chrono::nanoseconds patience);

 private:
  struct Live {
    uint64_t loaders = 0;
    uint64_t classes = 0;
    uint64_t linked = 0;
  };
  struct History {
    Live at_start;
    uint64_t linked = 0;
    uint64_t linked_before_unloading = 0;
  };

  History& history_of(const std::string& loader_type);

  std::mutex mutex_;  // never held across a call into the JVM
  std::map<std::string, History> types_;
  bool started_ = false;
};

}  // namespace tenure::agent
