// Reads objects in the Java heap. No GC may run meanwhile.
#pragma once

#include <jni.h>

#include <bit>
#include <string>

#include "agent/hotspot/classes.h"
#include "agent/hotspot/vm_flags.h"

namespace tenure::agent::hotspot {

struct ClassDescription {
  std::string name;  // in the JVM's spelling
  model::Class layout;
  std::vector<model::FieldDescription> fields;
};

class Objects {
 public:
  // The shortest stretch of heap that a filler can cover, with any header.
  static constexpr size_t kMinFillerBytes = 24;

  Objects(const VmStructs& structs, const VmFlags& flags, const Classes& classes);

  // Reads a known array through the layout.
  void check(JNIEnv* jni) const;

  [[nodiscard]] Address klass(const char* object) const;
  [[nodiscard]] uint64_t size(const char* object) const;
  [[nodiscard]] uint8_t age(const char* object) const;
  [[nodiscard]] size_t alignment() const { return alignment_; }
  [[nodiscard]] ClassDescription describe(const char* klass) const;

  [[nodiscard]] Address reference(const char* object, Offset field) const;
  // The elements of an array, as bytes.
  [[nodiscard]] std::string_view elements(const char* array) const;

  // Makes the bytes read as a dead int[], so that the collector can walk over them.
  void fill(Address start, size_t bytes) const;

 private:
  struct Compression {
    bool on = false;
    Address base = nullptr;
    uint32_t shift = 0;
    [[nodiscard]] Address decode(const char* field) const;
  };

  [[nodiscard]] Offset length_offset() const { return klasses_.on ? 12 : 16; }

  const Classes& classes_;
  Compression oops_;
  Compression klasses_;
  size_t alignment_;
  Offset monitor_header_;
  Address int_array_klass_;
};

// The word behind a JNI handle, which holds the object's address.
inline Address* slot_of(jobject handle) {
  constexpr uintptr_t kKindBits = 3;
  return std::bit_cast<Address*>(std::bit_cast<uintptr_t>(handle) & ~kKindBits);
}

}  // namespace tenure::agent::hotspot
