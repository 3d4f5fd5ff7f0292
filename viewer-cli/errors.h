#pragma once

#include <format>
#include <stdexcept>

namespace tenure::viewer {

// Exit code 2. Any other exception is exit code 1.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The message names the cause, then the next step.
template <class... Args>
[[noreturn]] void fail(std::format_string<Args...> message, Args&&... args) {
  throw std::runtime_error(std::format(message, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void misuse(std::format_string<Args...> message, Args&&... args) {
  throw UsageError(std::format(message, std::forward<Args>(args)...));
}

}  // namespace tenure::viewer
