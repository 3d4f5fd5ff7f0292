// Reads objects in the Java heap. No GC may run meanwhile.
#pragma once

#include <jni.h>

#include <array>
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

  // Checks the layout on a known array.
  Objects(const VmStructs& structs, const VmFlags& flags, const Classes& classes, JNIEnv* jni);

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
    [[nodiscard]] Address widen(uint32_t narrow) const;
    [[nodiscard]] Address decode(const char* field) const {
      return on ? widen(load<uint32_t>(field)) : pointer_at(field);
    }
  };

  void learn_filler(JNIEnv* jni);

  const Classes& classes_;
  Compression oops_;
  Compression klasses_;
  size_t alignment_;
  Offset monitor_header_;
  uint32_t klass_shift_in_mark_;  // 0 unless headers are compact
  Offset length_offset_;          // which is also where an instance's fields begin
  bool locks_displace_header_;
  bool monitors_displace_header_;
  std::array<char, 16> filler_header_{};
  size_t filler_header_bytes_ = 0;
};

// The word behind a JNI handle, which holds the object's address.
inline Address* slot_of(jobject handle) {
  constexpr uintptr_t kKindBits = 3;
  return std::bit_cast<Address*>(std::bit_cast<uintptr_t>(handle) & ~kKindBits);
}

}  // namespace tenure::agent::hotspot
