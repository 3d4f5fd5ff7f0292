#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace tenure::model {

// Each id is an index into its table in `Names`. Entry 0 of every table stands for "unknown".
enum class StringId : uint32_t {};
enum class MethodId : uint32_t {};
enum class FrameId : uint32_t {};
enum class StackId : uint32_t {};
enum class ClassId : uint32_t {};
enum class SiteId : uint32_t {};

// Names a sample while it lives; a later sample reuses it.
enum class SampleId : uint32_t {};

template <class Enum>
  requires std::is_enum_v<Enum>
constexpr size_t index_of(Enum value) {
  return static_cast<size_t>(value);
}

}  // namespace tenure::model
