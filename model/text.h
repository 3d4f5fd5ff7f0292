#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tenure::model {

// Valid UTF-8 from the JVM's modified UTF-8, which spells a character outside the basic plane as two
// surrogates. Whatever is not a character becomes U+FFFD.
std::string utf8_from_jvm(std::string_view text);
std::string utf8_from_utf16(std::u16string_view text);

// "java/lang/String" as "java.lang.String", and "[[B" as "byte[][]".
std::string java_class_name(std::string_view internal_name);
// The same for a field's descriptor, such as "I" or "Ljava/lang/String;".
std::string java_type_name(std::string_view descriptor);

std::string_view trimmed(std::string_view text);

// "512", "256k", "1.5 MB", "2GiB": powers of 1024, as in HotSpot's flags.
std::optional<uint64_t> parse_size(std::string_view text);

}  // namespace tenure::model
