#include "model/text.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

namespace tenure::model {
namespace {

constexpr char32_t kReplacement = 0xFFFD;

void append_utf8(std::string& out, char32_t code) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  unsigned tail = 1;
  if (code >= 0x800) tail = code >= 0x10000 ? 3 : 2;
  out += static_cast<char>((0xFF80U >> tail) | (code >> (6 * tail)));
  while (tail-- > 0) out += static_cast<char>(0x80U | ((code >> (6 * tail)) & 0x3FU));
}

// Joins surrogate pairs.
template <class Unit>
std::string utf8_from_units(std::basic_string_view<Unit> units) {
  std::string out;
  for (size_t i = 0; i < units.size(); ++i) {
    char32_t code = units[i];
    if (code >= 0xD800 && code < 0xDC00 && i + 1 < units.size() && units[i + 1] >= 0xDC00 && units[i + 1] < 0xE000) {
      code = 0x10000 + ((code - 0xD800) << 10U) + (units[++i] - 0xDC00U);
    }
    append_utf8(out, (code >= 0xD800 && code < 0xE000) || code > 0x10FFFF ? kReplacement : code);
  }
  return out;
}

}  // namespace

std::string utf8_from_utf16(std::u16string_view text) { return utf8_from_units(text); }

std::string utf8_from_jvm(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return std::string(text);
  std::u32string units;
  for (size_t i = 0; i < text.size();) {
    const auto lead = static_cast<unsigned char>(text[i++]);
    const auto length = static_cast<unsigned>(std::countl_one(lead));
    char32_t code = lead & (0x7FU >> length);
    unsigned read = 1;
    for (; read < length && i < text.size() && (static_cast<unsigned char>(text[i]) & 0xC0U) == 0x80; ++read) {
      code = code << 6U | (static_cast<unsigned char>(text[i++]) & 0x3FU);
    }
    units += length == 0 || (length >= 2 && length <= 4 && read == length) ? code : kReplacement;
  }
  return utf8_from_units<char32_t>(units);
}

std::string java_type_name(std::string_view descriptor) {
  const size_t dimensions = std::min(descriptor.find_first_not_of('['), descriptor.size());
  const std::string_view element = descriptor.substr(dimensions);
  std::string name;
  if (element.size() > 2) {
    name = utf8_from_jvm(element.substr(1, element.size() - 2));
    std::ranges::replace(name, '/', '.');
  }
  for (const std::string_view primitive :
       {"Zboolean", "Bbyte", "Cchar", "Sshort", "Iint", "Jlong", "Ffloat", "Ddouble"}) {
    if (element == primitive.substr(0, 1)) name = primitive.substr(1);
  }
  for (size_t i = 0; i < dimensions; ++i) name += "[]";
  return name;
}

std::string java_class_name(std::string_view internal_name) {
  if (internal_name.starts_with('[')) return java_type_name(internal_name);
  std::string name = utf8_from_jvm(internal_name);
  std::ranges::replace(name, '/', '.');
  return name;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::optional<uint64_t> parse_size(std::string_view text) {
  text = trimmed(text);
  double number = 0;
  const char* const last = text.data() + text.size();
  const auto [rest, error] = std::from_chars(std::to_address(text.begin()), last, number, std::chars_format::fixed);
  if (error != std::errc{}) return std::nullopt;

  std::string unit(trimmed({rest, last}));
  std::ranges::transform(unit, unit.begin(), [](unsigned char letter) { return static_cast<char>(letter | 0x20U); });
  if (const size_t power = std::string_view("kmgt").find(unit[0]); power != std::string_view::npos) {
    number = std::ldexp(number, 10 * static_cast<int>(power + 1));
    unit.erase(0, unit.substr(1) == "ib" ? 2 : 1);
  }
  const bool in_range = number >= 0 && number < 0x1p63;
  if (!in_range || (!unit.empty() && unit != "b")) return std::nullopt;
  return static_cast<uint64_t>(number);
}

}  // namespace tenure::model
