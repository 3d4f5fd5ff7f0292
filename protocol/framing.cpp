#include "protocol/framing.h"

#include <format>

namespace tenure::protocol {
namespace {

void append_varint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7U) out += static_cast<char>(value | 0x80U);
  out += static_cast<char>(value);
}

// Leaves `bytes` alone if the number is not whole yet.
std::optional<uint64_t> take_varint(std::string_view& bytes) {
  constexpr size_t kLongest = 9;
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == kLongest) return UINT64_MAX;
    const auto byte = static_cast<unsigned char>(bytes[i]);
    value |= uint64_t{byte & 0x7FU} << (7 * i);
    if (byte < 0x80) {
      bytes.remove_prefix(i + 1);
      return value;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string stream_header() {
  std::string header(kMagic);
  append_varint(header, kFormatVersion);
  return header;
}

std::string frame(std::string_view message) {
  std::string out;
  append_varint(out, message.size());
  return out.append(message);
}

void FrameSplitter::feed(std::string_view bytes) {
  buffer_.erase(0, consumed_);
  consumed_ = 0;
  buffer_.append(bytes);
}

bool FrameSplitter::read_header() {
  std::string_view rest = buffer_;
  if (!kMagic.starts_with(rest.substr(0, kMagic.size()))) throw StreamError("it is not a Tenure recording");
  if (rest.size() < kMagic.size()) return false;
  rest.remove_prefix(kMagic.size());
  const std::optional<uint64_t> version = take_varint(rest);
  if (!version) return false;
  if (*version > kFormatVersion) {
    throw StreamError(std::format("it has format version {}, newer than the {} that this tenure reads; upgrade tenure",
                                  *version, kFormatVersion));
  }
  consumed_ = buffer_.size() - rest.size();
  awaits_header_ = false;
  return true;
}

std::optional<std::string_view> FrameSplitter::next() {
  if (awaits_header_ && !read_header()) return std::nullopt;
  std::string_view rest = std::string_view(buffer_).substr(consumed_);
  const std::optional<uint64_t> length = take_varint(rest);
  if (!length) return std::nullopt;
  if (*length > limit_)
    throw StreamError(std::format("a message claims {} bytes, over the limit of {}", *length, limit_));
  if (rest.size() < *length) return std::nullopt;
  consumed_ = buffer_.size() - rest.size() + *length;
  return rest.substr(0, *length);
}

}  // namespace tenure::protocol
