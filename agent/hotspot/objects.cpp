#include "agent/hotspot/objects.h"

#include <algorithm>
#include <bit>

#include "model/collection.h"
#include "model/units.h"

namespace tenure::agent::hotspot {
namespace {

constexpr Offset kKlassOffset = 8;
constexpr uint64_t kLightweightLocking = 2;

uint32_t array_header_bytes(int32_t helper) { return (static_cast<uint32_t>(helper) >> 16U) & 0xFFU; }
uint32_t element_shift(int32_t helper) { return static_cast<uint32_t>(helper) & 0xFFU; }
// The low bit only asks for the slow path.
uint32_t instance_bytes(int32_t helper) { return static_cast<uint32_t>(helper) & ~1U; }

uint32_t field_bytes(std::string_view descriptor, bool compressed_oops) {
  switch (descriptor.empty() ? 'L' : descriptor.front()) {
    case 'Z':
    case 'B': return 1;
    case 'C':
    case 'S': return 2;
    case 'I':
    case 'F': return 4;
    case 'J':
    case 'D': return 8;
    default: return compressed_oops ? 4 : 8;
  }
}

}  // namespace

Address Objects::Compression::widen(uint32_t narrow) const {
  return narrow == 0 ? nullptr : std::bit_cast<Address>(std::bit_cast<uintptr_t>(base) + (uintptr_t{narrow} << shift));
}

Objects::Objects(const VmStructs& structs, const VmFlags& flags, const Classes& classes, JNIEnv* jni)
    : classes_(classes),
      oops_{flags.is_on("UseCompressedOops"),
            pointer_at(structs.address(
                {"Universe::_narrow_oop._base", "CompressedOops::_narrow_oop._base", "CompressedOops::_base"})),
            load<uint32_t>(structs.address(
                {"Universe::_narrow_oop._shift", "CompressedOops::_narrow_oop._shift", "CompressedOops::_shift"}))},
      klasses_{
          flags.is_on("UseCompressedClassPointers"),
          pointer_at(structs.address({"Universe::_narrow_klass._base", "CompressedKlassPointers::_narrow_klass._base",
                                      "CompressedKlassPointers::_base"})),
          load<uint32_t>(
              structs.address({"Universe::_narrow_klass._shift", "CompressedKlassPointers::_narrow_klass._shift",
                               "CompressedKlassPointers::_shift"}))},
      alignment_(flags.number("ObjectAlignmentInBytes")),
      monitor_header_(structs.offset({"ObjectMonitor::_header", "ObjectMonitor::_metadata"})),
      klass_shift_in_mark_(flags.is_on("UseCompactObjectHeaders")
                               ? static_cast<uint32_t>(structs.constant({"markWord::klass_shift"}).value_or(0))
                               : 0),
      length_offset_(kKlassOffset + (klass_shift_in_mark_ != 0 ? 0 : 4) + (klasses_.on ? 0 : 4)),
      locks_displace_header_(flags.number("LockingMode") != kLightweightLocking),
      monitors_displace_header_(!flags.is_on("UseObjectMonitorTable")) {
  self_check(
      std::has_single_bit(alignment_) && structs.constant({"markOopDesc::age_shift", "markWord::age_shift"}) == 3,
      "the object header is not the known one");
  learn_filler(jni);
}

void Objects::learn_filler(JNIEnv* jni) {
  constexpr jsize kLength = 5;
  jintArray array = jni->NewIntArray(kLength);
  self_check(array != nullptr, "the heap has no room for one small array");
  void* data = jni->GetPrimitiveArrayCritical(array, nullptr);  // keeps it from moving
  const char* object = *slot_of(array);
  const bool right = load<jsize>(object, length_offset_) == kLength && classes_.name(klass(object)) == "[I";
  if (right) filler_header_bytes_ = static_cast<size_t>(elements(object).data() - object);
  std::copy_n(object, length_offset_, filler_header_.begin());
  jni->ReleasePrimitiveArrayCritical(array, data, JNI_ABORT);
  self_check(right, "an array does not read as expected");
}

Address Objects::klass(const char* object) const {
  if (klass_shift_in_mark_ == 0) return klasses_.decode(object + kKlassOffset);
  return klasses_.widen(static_cast<uint32_t>(load<uint64_t>(object) >> klass_shift_in_mark_));
}

Address Objects::reference(const char* object, Offset field) const { return oops_.decode(object + field); }

std::string_view Objects::elements(const char* array) const {
  const int32_t helper = classes_.layout_helper(klass(array));
  return {array + array_header_bytes(helper), size_t{load<uint32_t>(array, length_offset_)} << element_shift(helper)};
}

uint64_t Objects::size(const char* object) const {
  const int32_t helper = classes_.layout_helper(klass(object));
  if (helper >= 0) return instance_bytes(helper);
  return align_up(array_header_bytes(helper) + elements(object).size(), alignment_);
}

uint8_t Objects::age(const char* object) const {
  constexpr uint64_t kLockBits = 3;
  constexpr uint64_t kStackLocked = 0;
  constexpr uint64_t kMonitor = 2;
  auto mark = load<uint64_t>(object);
  // A locked object's header is a pointer to where the real one is kept.
  if ((mark & kLockBits) == kStackLocked && mark != 0 && locks_displace_header_) {
    mark = load<uint64_t>(std::bit_cast<const char*>(mark));
  } else if ((mark & kLockBits) == kMonitor && monitors_displace_header_) {
    mark = load<uint64_t>(std::bit_cast<const char*>(mark - kMonitor), monitor_header_);
  }
  return static_cast<uint8_t>((mark >> 3U) & model::kMaxAge);
}

ClassDescription Objects::describe(const char* klass) const {
  ClassDescription description{.name = std::string(classes_.name(klass))};
  const int32_t helper = classes_.layout_helper(klass);
  if (helper < 0) {
    description.layout = {.header_bytes = array_header_bytes(helper), .element_bytes = 1U << element_shift(helper)};
    return description;
  }
  description.layout = {.header_bytes = static_cast<uint32_t>(length_offset_),
                        .instance_bytes = instance_bytes(helper)};
  description.fields = classes_.fields(klass);
  for (model::FieldDescription& field : description.fields) field.bytes = field_bytes(field.type, oops_.on);
  std::ranges::sort(description.fields, {}, &model::FieldDescription::offset);
  return description;
}

void Objects::fill(Address start, size_t bytes) const {
  std::memcpy(start, filler_header_.data(), filler_header_.size());
  store(start, length_offset_, static_cast<uint32_t>((bytes - filler_header_bytes_) / sizeof(jint)));
}

}  // namespace tenure::agent::hotspot
