#pragma once

#include <format>
#include <functional>
#include <stdexcept>

namespace tenure::viewer {

// Exit code 2. Any other exception is exit code 1.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Runs a program's body, tells of what it throws, and returns the exit code.
int exit_code_of(const std::function<int()>& body);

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
