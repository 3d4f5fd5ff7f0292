#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "model/units.h"

namespace tenure::protocol {

inline constexpr std::string_view kMagic = "\x89TENURE\n";
inline constexpr uint64_t kFormatVersion = 1;
inline constexpr size_t kMaxUpdateBytes = 4 * kMiB;
inline constexpr size_t kMaxRequestBytes = 256;

// Its text completes "cannot read FILE: ".
struct StreamError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string stream_header();
std::string frame(std::string_view message);

// Cuts bytes, however they arrive, into messages. Throws `StreamError`.
class FrameSplitter {
 public:
  static FrameSplitter for_updates() { return {kMaxUpdateBytes, true}; }
  static FrameSplitter for_requests() { return {kMaxRequestBytes, false}; }

  void feed(std::string_view bytes);
  // The view lasts until the next `feed`.
  std::optional<std::string_view> next();

  [[nodiscard]] bool awaits_header() const { return awaits_header_; }

 private:
  FrameSplitter(size_t limit, bool has_header) : limit_(limit), awaits_header_(has_header) {}
  bool read_header();

  size_t limit_;
  bool awaits_header_;
  std::string buffer_;
  size_t consumed_ = 0;
};

}  // namespace tenure::protocol
