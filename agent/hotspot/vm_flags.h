#pragma once

#include <string_view>
#include <vector>

#include "agent/hotspot/vm_structs.h"
#include "model/jvm_info.h"

namespace tenure::agent::hotspot {

// The JVM's -XX flags, where it keeps them. Text flags are left out, as they can hold secrets.
class VmFlags {
 public:
  explicit VmFlags(const VmStructs& structs);

  // 0 for a flag that this JVM lacks.
  [[nodiscard]] uint64_t number(std::string_view name) const;
  [[nodiscard]] bool is_on(std::string_view name) const { return number(name) != 0; }
  void set(std::string_view name, bool on) const;

  // Those that bear on GC, and any other that is not at its default.
  [[nodiscard]] std::vector<model::Flag> effective() const;
  // As they were given. HotSpot forgets a flag's origin when it rounds the value.
  [[nodiscard]] std::vector<std::string> given(const VmStructs& structs) const;
  [[nodiscard]] const std::string& all_names() const { return all_names_; }

 private:
  enum class Type : uint8_t { text, boolean, int32, uint32, int64, uint64, real };
  struct Entry {
    std::string_view name;
    Type type;
    Address value;
    Address origin;
  };

  static Type type_of(Address entry, Offset type_offset, bool typed_by_name);
  static uint64_t bits_of(const Entry& entry);
  [[nodiscard]] const Entry* find(std::string_view name) const;

  std::vector<Entry> entries_;
  std::string all_names_ = " ";
};

}  // namespace tenure::agent::hotspot
