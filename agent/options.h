#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/units.h"

namespace tenure::agent {

struct Options {
  std::string file;                  // empty for the socket alone
  std::optional<uint64_t> interval;  // adapts when empty
  uint64_t rotate_bytes = 256 * kMiB;
  uint32_t kept_parts = 4;
};

// Throws `std::invalid_argument` with a message that names the option.
Options parse_options(std::string_view text, uint32_t pid);

}  // namespace tenure::agent
