// The only user of upb. Member N of a model struct is field N of its message, so one walk serves all of them;
// tests/protocol checks that names and types line up with stream.proto.
#include "protocol/codec.h"

#include <upb/message/accessors.h>
#include <upb/wire/decode.h>
#include <upb/wire/encode.h>
#include <utf8_range.h>
#include <upb/mem/arena.hpp>

#include <boost/locale/utf.hpp>
#include <boost/pfr/core.hpp>
#include <cstring>
#include <new>

#include "pprof.upb_minitable.h"
#include "protocol/framing.h"
#include "protocol/pprof.h"
#include "stream.upb_minitable.h"

// upb checks strings with this. Protobuf has it only in a shared library, and the agent may bring none into a JVM.
bool utf8_range_IsValid(const char* data, size_t len) {
  namespace utf = boost::locale::utf;
  for (const char* const end = data + len; data != end;) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(data, end))) return false;
  }
  return true;
}

namespace tenure::protocol {
namespace {

template <class T>
constexpr bool kIsOptional = false;
template <class T>
constexpr bool kIsOptional<std::optional<T>> = true;
template <class T>
constexpr bool kIsList = false;
template <class T>
constexpr bool kIsList<std::vector<T>> = true;

template <class T>
T* allocated(T* pointer) {
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

template <class T>
const upb_MiniTable* table_of(const upb_MiniTableField* field) {
  return std::is_class_v<T> ? upb_MiniTable_SubMessage(field) : nullptr;
}

template <class Struct>
upb_Message* to_message(const Struct& source, const upb_MiniTable* table, upb_Arena* arena);
template <class Struct>
void from_message(Struct& target, const upb_Message* message, const upb_MiniTable* table);

template <class T>
upb_MessageValue to_value(const T& source, const upb_MiniTable* table, upb_Arena* arena) {
  upb_MessageValue value = upb_MessageValue_Zero();
  if constexpr (std::is_same_v<T, std::string>) {
    value.str_val = upb_StringView_FromDataAndSize(source.data(), source.size());
  } else if constexpr (std::is_class_v<T>) {
    value.msg_val = to_message(source, table, arena);
  } else {
    // Little-endian, so a narrower number reads the same from a zeroed wider one.
    std::memcpy(&value, &source, sizeof source);
  }
  return value;
}

template <class T>
void from_value(T& target, upb_MessageValue value, const upb_MiniTable* table) {
  if constexpr (std::is_same_v<T, std::string>) {
    if (value.str_val.size > 0) target.assign(value.str_val.data, value.str_val.size);
  } else if constexpr (std::is_class_v<T>) {
    if (value.msg_val != nullptr) from_message(target, value.msg_val, table);
  } else {
    std::memcpy(&target, &value, sizeof target);
  }
}

template <class Struct>
upb_Message* to_message(const Struct& source, const upb_MiniTable* table, upb_Arena* arena) {
  upb_Message* message = allocated(upb_Message_New(table, arena));
  boost::pfr::for_each_field(source, [&]<class T>(const T& member, size_t index) {
    const upb_MiniTableField* field = upb_MiniTable_GetFieldByIndex(table, static_cast<uint32_t>(index));
    const upb_MiniTable* inner = table_of<T>(field);
    const auto set = [&](const auto& present) {
      const upb_MessageValue value = to_value(present, inner, arena);
      upb_Message_SetBaseField(message, field, &value);
    };
    if constexpr (kIsList<T>) {
      if (member.empty()) return;
      upb_Array* list = allocated(upb_Message_GetOrCreateMutableArray(message, field, arena));
      if (!upb_Array_Resize(list, member.size(), arena)) throw std::bad_alloc();
      for (size_t i = 0; i < member.size(); ++i) upb_Array_Set(list, i, to_value(member[i], inner, arena));
    } else if constexpr (kIsOptional<T>) {
      if (member) set(*member);
    } else {
      set(member);
    }
  });
  return message;
}

// Inlined, upb's test of the default value folds away.
[[gnu::flatten]] upb_MessageValue value_of(const upb_Message* message, const upb_MiniTableField* field) {
  return upb_Message_GetField(message, field, upb_MessageValue_Zero());
}

template <class Struct>
void from_message(Struct& target, const upb_Message* message, const upb_MiniTable* table) {
  boost::pfr::for_each_field(target, [&]<class T>(T& member, size_t index) {
    const upb_MiniTableField* field = upb_MiniTable_GetFieldByIndex(table, static_cast<uint32_t>(index));
    const upb_MiniTable* inner = table_of<T>(field);
    if constexpr (kIsList<T>) {
      const upb_Array* list = upb_Message_GetArray(message, field);
      member.resize(list == nullptr ? 0 : upb_Array_Size(list));
      for (size_t i = 0; i < member.size(); ++i) from_value(member[i], upb_Array_Get(list, i), inner);
    } else if constexpr (kIsOptional<T>) {
      if (!upb_Message_HasBaseField(message, field)) return;
      member = typename T::value_type{};
      from_value(*member, value_of(message, field), inner);
    } else {
      from_value(member, value_of(message, field), inner);
    }
  });
}

template <class Struct>
std::string encode_message(const Struct& source, const upb_MiniTable& table) {
  upb::Arena arena;
  char* bytes = nullptr;
  size_t size = 0;
  const upb_Message* message = to_message(source, &table, arena.ptr());
  if (upb_Encode(message, &table, 0, arena.ptr(), &bytes, &size) != kUpb_EncodeStatus_Ok) throw std::bad_alloc();
  return {bytes, size};
}

template <class Struct>
std::optional<Struct> decode(std::string_view bytes, const upb_MiniTable& table) {
  upb::Arena arena;
  upb_Message* message = allocated(upb_Message_New(&table, arena.ptr()));
  if (upb_Decode(bytes.data(), bytes.size(), message, &table, nullptr, kUpb_DecodeOption_AliasString, arena.ptr()) !=
      kUpb_DecodeStatus_Ok) {
    return std::nullopt;
  }
  Struct result;
  from_message(result, message, &table);
  return result;
}

}  // namespace

std::string encode(const model::Update& update) {
  return frame(encode_message(update, tenure__stream__Update_msg_init));
}
std::string encode(const model::Request& request) {
  return frame(encode_message(request, tenure__stream__Request_msg_init));
}
std::string pprof::encode(const Profile& profile) { return encode_message(profile, tenure__pprof__Profile_msg_init); }

std::optional<model::Update> decode_update(std::string_view message) {
  return decode<model::Update>(message, tenure__stream__Update_msg_init);
}
std::optional<model::Request> decode_request(std::string_view message) {
  return decode<model::Request>(message, tenure__stream__Request_msg_init);
}

}  // namespace tenure::protocol
