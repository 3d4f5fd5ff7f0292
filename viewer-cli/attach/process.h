#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/pinned.h"

namespace tenure::viewer {

// What /proc/PID/status tells anyone.
struct Process {
  // Empty if there is no such process.
  static std::optional<Process> find(pid_t pid);

  [[nodiscard]] std::filesystem::path proc(std::string_view entry) const;
  // Where one of its own paths is for us, whatever its root and mounts.
  [[nodiscard]] std::filesystem::path inside(const std::filesystem::path& path) const;
  [[nodiscard]] std::vector<std::string> arguments() const;
  [[nodiscard]] std::string variable(std::string_view variable_name) const;
  [[nodiscard]] std::chrono::duration<double> age() const;
  [[nodiscard]] bool has_exited() const { return state == 'Z' || state == 'X'; }
  [[nodiscard]] bool can_be_inspected() const;

  pid_t pid = 0;
  pid_t leader = 0;   // differs if `pid` is a thread's id
  pid_t own_pid = 0;  // in its own pid namespace
  uid_t user = 0;
  gid_t group = 0;
  std::string name;
  char state = '?';
  bool catches_sigquit = false;
};

// Lets root act as the process's user for a while: the JVM accepts no one else, and files that we then make or
// follow in its /tmp can do no more harm than that user could. For anyone but root it does nothing.
class ActingAs : Pinned {
 public:
  explicit ActingAs(const Process& process, bool wanted = true);
  ~ActingAs();

 private:
  bool switched_ = false;
  gid_t group_;
};

std::string user_name(uid_t user);

}  // namespace tenure::viewer
