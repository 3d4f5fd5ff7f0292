#include "agent/hotspot/objects.h"

#include <algorithm>
#include <bit>

#include "model/collection.h"
#include "model/units.h"

namespace tenure::agent::hotspot {
namespace {

constexpr Offset kKlassOffset = 8;
constexpr uint64_t kUnlockedMark = 1;

uint32_t array_header_bytes(int32_t helper) { return (static_cast<uint32_t>(helper) >> 16U) & 0xFFU; }
uint32_t element_shift(int32_t helper) { return static_cast<uint32_t>(helper) & 0xFFU; }
// The low bit only asks for the slow path.
uint32_t instance_bytes(int32_t helper) { return static_cast<uint32_t>(helper) & ~1U; }

uint32_t field_bytes(std::string_view descriptor, bool compressed_oops) {
  switch (descriptor.empty() ? 'L' : descriptor.front()) {
    case 'Z': case 'B': return 1;
    case 'C': case 'S': return 2;
    case 'I': case 'F': return 4;
    case 'J': case 'D': return 8;
    default: return compressed_oops ? 4 : 8;
  }
}

}  // namespace

Address Objects::Compression::decode(const char* field) const {
  if (!on) return pointer_at(field);
  const uintptr_t narrow = load<uint32_t>(field);
  return narrow == 0 ? nullptr : std::bit_cast<Address>(std::bit_cast<uintptr_t>(base) + (narrow << shift));
}

Objects::Objects(const VmStructs& structs, const VmFlags& flags, const Classes& classes)
    : classes_(classes),
      oops_{flags.is_on("UseCompressedOops"), pointer_at(structs.address("Universe::_narrow_oop._base")),
            load<uint32_t>(structs.address("Universe::_narrow_oop._shift"))},
      klasses_{flags.is_on("UseCompressedClassPointers"), pointer_at(structs.address("Universe::_narrow_klass._base")),
               load<uint32_t>(structs.address("Universe::_narrow_klass._shift"))},
      alignment_(flags.number("ObjectAlignmentInBytes")),
      monitor_header_(structs.offset("ObjectMonitor::_header")),
      int_array_klass_(pointer_at(structs.address("Universe::_intArrayKlassObj"))) {
  self_check(std::has_single_bit(alignment_) && structs.constant({"markOopDesc::age_shift"}) == 3,
             "the object header is not the known one");
}

void Objects::check(JNIEnv* jni) const {
  constexpr jsize kLength = 5;
  jintArray array = jni->NewIntArray(kLength);
  self_check(array != nullptr, "the heap has no room for one small array");
  void* data = jni->GetPrimitiveArrayCritical(array, nullptr);  // keeps it from moving
  const char* object = *slot_of(array);
  const bool right = klass(object) == int_array_klass_ && elements(object).size() == kLength * sizeof(jint);
  jni->ReleasePrimitiveArrayCritical(array, data, JNI_ABORT);
  jni->DeleteLocalRef(array);
  self_check(right, "an array does not read as expected");
}

Address Objects::klass(const char* object) const { return klasses_.decode(object + kKlassOffset); }

Address Objects::reference(const char* object, Offset field) const { return oops_.decode(object + field); }

std::string_view Objects::elements(const char* array) const {
  const int32_t helper = classes_.layout_helper(klass(array));
  return {array + array_header_bytes(helper), size_t{load<uint32_t>(array, length_offset())} << element_shift(helper)};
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
  if ((mark & kLockBits) == kStackLocked && mark != 0) {
    mark = load<uint64_t>(std::bit_cast<const char*>(mark));
  } else if ((mark & kLockBits) == kMonitor) {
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
  description.layout = {.header_bytes = static_cast<uint32_t>(length_offset()), .instance_bytes = instance_bytes(helper)};
  description.fields = classes_.fields(klass);
  for (model::FieldDescription& field : description.fields) field.bytes = field_bytes(field.type, oops_.on);
  std::ranges::sort(description.fields, {}, &model::FieldDescription::offset);
  return description;
}

void Objects::fill(Address start, size_t bytes) const {
  store(start, 0, kUnlockedMark);
  if (klasses_.on) {
    const uintptr_t distance = std::bit_cast<uintptr_t>(int_array_klass_) - std::bit_cast<uintptr_t>(klasses_.base);
    store(start, kKlassOffset, static_cast<uint32_t>(distance >> klasses_.shift));
  } else {
    store(start, kKlassOffset, int_array_klass_);
  }
  const size_t header = array_header_bytes(classes_.layout_helper(int_array_klass_));
  store(start, length_offset(), static_cast<uint32_t>((bytes - header) / sizeof(jint)));
}

}  // namespace tenure::agent::hotspot
