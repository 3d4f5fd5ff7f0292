#pragma once

#include "viewer-cli/attach/process.h"

namespace tenure::viewer {

// What can be learnt of a JVM from /proc, without touching it. Text is empty where it cannot be known.
struct JvmProcess {
  // Empty if the process has no JVM in it.
  static std::optional<JvmProcess> inspect(const Process& process);

  Process process;
  std::string version;
  std::string collector;
  std::optional<uint64_t> max_heap_bytes;
  std::string main;
  bool has_agent = false;
  bool has_agent_library = false;
  bool listens_for_attach = false;
  bool may_be_starting = false;
  bool warns_of_agents = false;
  // Why it cannot be attached to, and the next step.
  std::string obstacle;
};

std::vector<JvmProcess> list_jvms();

// Our rights over the process, or why we lack them.
std::string access_obstacle(const Process& process);

// The JVM's own attach socket, as we see it.
std::filesystem::path attach_socket_path(const Process& process);

}  // namespace tenure::viewer
