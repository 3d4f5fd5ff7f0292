// Reads HotSpot's class metadata. The caller must know that the class cannot be unloaded meanwhile: one of
// its methods is on this thread's stack, or the thread holds one of its objects.
#pragma once

#include <string>
#include <vector>

#include "agent/hotspot/vm_structs.h"
#include "model/name_table.h"

namespace tenure::agent::hotspot {

// Still in the JVM's own spelling.
struct SourceFrame {
  std::string class_name;
  std::string method;
  std::string file;
  uint32_t line = 0;
};

// HotSpot's variable-length numbers, as used in line tables and in compiled code's debug data.
class PackedReader {
 public:
  PackedReader(const char* bytes, uint8_t bias) : next_(bytes), bias_(bias) {}

  uint8_t byte() { return static_cast<uint8_t>(*next_++); }
  uint32_t number();
  int32_t signed_number();

 private:
  const char* next_;
  uint8_t bias_;
};

class Classes {
 public:
  Classes(const VmStructs& structs, const ReleaseTraits& traits);

  [[nodiscard]] PackedReader packed(const char* bytes) const { return {bytes, bias_}; }

  [[nodiscard]] std::string_view name(const char* klass) const { return symbol(pointer_at(klass, klass_name_)); }
  // Positive for an instance: its size. Negative for an array: its header and element sizes, packed.
  [[nodiscard]] int32_t layout_helper(const char* klass) const { return load<int32_t>(klass, layout_helper_); }
  // The instance fields, inherited ones too, with types as descriptors and without sizes.
  [[nodiscard]] std::vector<model::FieldDescription> fields(const char* klass) const;

  [[nodiscard]] const char* bytecodes(const char* method) const {
    return pointer_at(method, const_method_) + const_method_bytes_;
  }
  // Tells apart methods that have had one address: redefinition frees a Method without any GC.
  [[nodiscard]] uint64_t fingerprint(const char* method) const;
  [[nodiscard]] bool is_native(const char* method) const;
  [[nodiscard]] bool is_method(const char* method, std::string_view class_name, std::string_view method_name) const;
  [[nodiscard]] SourceFrame describe(const char* method, int64_t bci) const;

 private:
  [[nodiscard]] std::string_view symbol(const char* symbol) const;
  [[nodiscard]] std::string_view pool_symbol(const char* pool, uint16_t index) const;
  [[nodiscard]] uint32_t line_of(const char* method, int64_t bci) const;

  struct FieldRecord {
    uint32_t access, name, type, offset;
  };
  [[nodiscard]] std::vector<FieldRecord> own_fields(const char* klass) const;

  Offset symbol_length_, symbol_body_;
  Offset klass_name_, layout_helper_, super_, klass_pool_, source_file_, klass_fields_;
  bool source_file_in_pool_;
  std::optional<Offset> field_count_;  // without it, fields are packed numbers
  uint8_t bias_;
  Offset pool_holder_, pool_bytes_;
  Offset const_method_, access_flags_;
  Offset const_method_bytes_, method_pool_, method_flags_, method_words_, code_size_, method_name_;
  Offset array_data_;
};

}  // namespace tenure::agent::hotspot
