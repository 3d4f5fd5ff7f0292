#include "agent/hotspot/classes.h"

#include <algorithm>
#include <bit>

namespace tenure::agent::hotspot {
namespace {

constexpr uint16_t kStatic = 0x0008;
constexpr uint16_t kNative = 0x0100;
constexpr uint16_t kHasLineTable = 0x0001;

}  // namespace

uint32_t PackedReader::number() {
  constexpr uint32_t kLastByteBelow = 192;
  constexpr uint32_t kLongest = 5;
  uint32_t sum = 0;
  for (uint32_t i = 0; i < kLongest; ++i) {
    const uint32_t next = byte();
    sum += (next - bias_) << (6 * i);
    if (next < kLastByteBelow) break;
  }
  return sum;
}

int32_t PackedReader::signed_number() {
  const uint32_t zigzag = number();
  return static_cast<int32_t>((zigzag >> 1U) ^ -(zigzag & 1U));
}

Classes::Classes(const VmStructs& structs, const ReleaseTraits& traits)
    : symbol_length_(structs.offset("Symbol::_length")),
      symbol_body_(structs.offset("Symbol::_body")),
      klass_name_(structs.offset("Klass::_name")),
      layout_helper_(structs.offset("Klass::_layout_helper")),
      super_(structs.offset("Klass::_super")),
      klass_pool_(structs.offset("InstanceKlass::_constants")),
      source_file_(structs.offset({"InstanceKlass::_source_file_name_index", "ConstantPool::_source_file_name_index"})),
      klass_fields_(structs.offset({"InstanceKlass::_fields", "InstanceKlass::_fieldinfo_stream"})),
      source_file_in_pool_(structs.has("ConstantPool::_source_file_name_index")),
      field_count_(structs.optional_offset({"InstanceKlass::_java_fields_count"})),
      bias_(traits.packed_number_bias),
      pool_holder_(structs.offset("ConstantPool::_pool_holder")),
      pool_bytes_(structs.size("ConstantPool")),
      const_method_(structs.offset("Method::_constMethod")),
      access_flags_(structs.offset("Method::_access_flags")),
      const_method_bytes_(structs.size("ConstMethod")),
      method_pool_(structs.offset("ConstMethod::_constants")),
      method_flags_(structs.offset({"ConstMethod::_flags", "ConstMethod::_flags._flags"})),
      method_words_(structs.offset("ConstMethod::_constMethod_size")),
      code_size_(structs.offset("ConstMethod::_code_size")),
      method_name_(structs.offset("ConstMethod::_name_index")),
      array_data_(structs.offset("Array<u2>::_data")) {}

std::string_view Classes::symbol(const char* symbol) const {
  return symbol == nullptr ? "" : std::string_view(symbol + symbol_body_, load<uint16_t>(symbol, symbol_length_));
}

std::string_view Classes::pool_symbol(const char* pool, uint16_t index) const {
  if (index == 0) return "";
  // The low bit marks an entry's state.
  const auto entry = load<uintptr_t>(pool, pool_bytes_ + static_cast<Offset>(index * kWordBytes));
  return symbol(std::bit_cast<const char*>(entry & ~uintptr_t{1}));
}

uint64_t Classes::fingerprint(const char* method) const {
  const char* constant = pointer_at(method, const_method_);
  uint64_t sum =
      load<uint64_t>(pointer_at(constant, method_pool_), pool_holder_) + load<uint16_t>(constant, method_name_);
  // The line table begins where the bytecodes end.
  const size_t first = (static_cast<size_t>(const_method_bytes_) + load<uint16_t>(constant, code_size_)) / kWordBytes;
  for (size_t word = first; word < std::min<size_t>(first + 2, load<uint32_t>(constant, method_words_)); ++word) {
    sum = model::mix(sum) + load<uint64_t>(constant + word * kWordBytes);
  }
  return model::mix(sum);
}

bool Classes::is_native(const char* method) const { return (load<uint16_t>(method, access_flags_) & kNative) != 0; }

bool Classes::is_method(const char* method, std::string_view class_name, std::string_view method_name) const {
  const char* constant = pointer_at(method, const_method_);
  const char* pool = pointer_at(constant, method_pool_);
  return pool_symbol(pool, load<uint16_t>(constant, method_name_)) == method_name &&
         name(pointer_at(pool, pool_holder_)) == class_name;
}

uint32_t Classes::line_of(const char* method, int64_t bci) const {
  const char* constant = pointer_at(method, const_method_);
  if ((load<uint16_t>(constant, method_flags_) & kHasLineTable) == 0) return 0;
  // Steps of (bci, line) follow the bytecodes, in no particular order.
  PackedReader table = packed(bytecodes(method) + load<uint16_t>(constant, code_size_));
  int64_t start = 0;
  int64_t line = 0;
  int64_t best_start = 0;
  int64_t best_line = 0;
  constexpr uint32_t kLongForm = 0xFF;
  for (uint32_t step = table.byte(); step != 0; step = table.byte()) {
    start += step == kLongForm ? table.signed_number() : static_cast<int32_t>(step >> 3U);
    line += step == kLongForm ? table.signed_number() : static_cast<int32_t>(step & 7U);
    if (start == bci) return static_cast<uint32_t>(line);
    if (start < bci && start >= best_start) {
      best_start = start;
      best_line = line;
    }
  }
  return static_cast<uint32_t>(best_line);
}

SourceFrame Classes::describe(const char* method, int64_t bci) const {
  const char* constant = pointer_at(method, const_method_);
  const char* pool = pointer_at(constant, method_pool_);
  const char* holder = pointer_at(pool, pool_holder_);
  return {
      .class_name = std::string(name(holder)),
      .method = std::string(pool_symbol(pool, load<uint16_t>(constant, method_name_))),
      // After a redefinition the index belongs to the class's new pool, not to an old method's.
      .file = std::string(source_file_in_pool_
                              ? pool_symbol(pool, load<uint16_t>(pool, source_file_))
                              : pool_symbol(pointer_at(holder, klass_pool_), load<uint16_t>(holder, source_file_))),
      .line = line_of(method, std::max<int64_t>(bci, 0)),
  };
}

std::vector<Classes::FieldRecord> Classes::own_fields(const char* klass) const {
  const char* data = pointer_at(klass, klass_fields_) + array_data_;
  std::vector<FieldRecord> fields;
  if (field_count_) {
    struct Stored {
      uint16_t access, name, type, initial_value, offset_low, offset_high;
    };
    for (auto left = load<uint16_t>(klass, *field_count_); left > 0; --left, data += sizeof(Stored)) {
      const auto field = load<Stored>(data);
      const uint32_t tagged_offset = uint32_t{field.offset_high} << 16U | field.offset_low;
      fields.push_back({field.access, field.name, field.type, tagged_offset >> 2U});
    }
    return fields;
  }
  PackedReader reader = packed(data);
  fields.resize(reader.number());
  reader.number();  // those that the JVM adds, which come last
  for (FieldRecord& field : fields) {
    for (uint32_t* part : {&field.name, &field.type, &field.offset, &field.access}) *part = reader.number();
    constexpr uint32_t kAddsANumber = 0b10101;  // initialized, generic, contended
    for (int more = std::popcount(reader.number() & kAddsANumber); more > 0; --more) reader.number();
  }
  return fields;
}

std::vector<model::FieldDescription> Classes::fields(const char* klass) const {
  std::vector<model::FieldDescription> result;
  for (; klass != nullptr; klass = pointer_at(klass, super_)) {
    const auto text = [&](uint32_t index) {
      return std::string(pool_symbol(pointer_at(klass, klass_pool_), static_cast<uint16_t>(index)));
    };
    for (const FieldRecord& field : own_fields(klass)) {
      if ((field.access & kStatic) == 0) result.push_back({text(field.name), text(field.type), field.offset});
    }
  }
  return result;
}

}  // namespace tenure::agent::hotspot
