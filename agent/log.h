#pragma once

#include <unistd.h>

#include <string>
#include <string_view>

#include "protocol/descriptor.h"

namespace tenure::agent {

// One write, so that the line stays whole among the application's own.
inline void log(std::string_view message) {
  protocol::write_all(STDERR_FILENO, "tenure: " + std::string(message) + "\n");
}

}  // namespace tenure::agent
