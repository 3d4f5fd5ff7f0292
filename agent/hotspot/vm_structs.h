// HotSpot describes its own data structures in exported tables, for debuggers. They survive stripping.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "agent/hotspot/release_traits.h"

namespace tenure::agent::hotspot {

using Address = char*;
using Offset = ptrdiff_t;

inline constexpr size_t kWordBytes = 8;

template <class T>
T load(const char* base, Offset offset = 0) {
  T value;
  std::memcpy(static_cast<void*>(&value), base + offset, sizeof(T));
  return value;
}

template <class T>
void store(Address base, Offset offset, T value) {
  std::memcpy(base + offset, static_cast<const void*>(&value), sizeof(T));
}

inline Address pointer_at(const char* base, Offset offset = 0) { return load<Address>(base, offset); }

// This JVM is not one that the agent can work in. The text says why.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws `Unsupported` unless `holds`.
void self_check(bool holds, std::string_view what);

// A name is "Type::_field". Where releases spell it differently, the first that exists is taken. Lookups
// throw `Unsupported` if none does.
class VmStructs {
 public:
  using Names = std::initializer_list<std::string_view>;

  VmStructs();

  [[nodiscard]] bool has(std::string_view name) const { return find(fields_, {name}).has_value(); }
  [[nodiscard]] Offset offset(Names names) const { return static_cast<Offset>(require(fields_, names)); }
  [[nodiscard]] Offset offset(std::string_view name) const { return offset({name}); }
  // For a field that only some releases have.
  [[nodiscard]] std::optional<Offset> optional_offset(Names names) const { return find(fields_, names); }
  // Of a static field.
  [[nodiscard]] Address address(Names names) const;
  [[nodiscard]] Address address(std::string_view name) const { return address({name}); }
  [[nodiscard]] Offset size(Names types) const { return static_cast<Offset>(require(types_, types)); }
  [[nodiscard]] Offset size(std::string_view type) const { return size({type}); }
  [[nodiscard]] std::optional<int64_t> constant(Names names) const;

 private:
  struct Entry {
    const char* type;  // null for a type or a constant
    const char* name;
    uint64_t value;
  };

  static std::optional<uint64_t> find(const std::vector<Entry>& entries, Names names);
  static uint64_t require(const std::vector<Entry>& entries, Names names);

  std::vector<Entry> fields_;
  std::vector<Entry> types_;
  std::vector<Entry> constants_;
};

// An address inside libjvm's own data.
const void* libjvm_anchor();

}  // namespace tenure::agent::hotspot
