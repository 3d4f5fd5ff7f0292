// How a viewer finds an agent from its pid.
//
// The agent binds a Unix socket in a private folder, keeps a descriptor of the socket's file, and removes
// both names. The socket is then reached only through /proc/PID/fd, which the kernel opens to the JVM's user
// and root alone. That works across namespaces, leaves nothing behind, and gives no name to plant a link at.
#pragma once

#include <sys/types.h>

#include <optional>

#include "protocol/descriptor.h"

namespace tenure::protocol {

struct Endpoint {
  Descriptor listener;
  Descriptor file;
};

// Throws `std::system_error`.
Endpoint open_endpoint();

// Empty if no agent listens in that process.
std::optional<Descriptor> connect_to_agent(pid_t pid);
bool has_agent(pid_t pid);

// `path` must be short enough for a socket address. The result is empty, with errno set, on failure.
Descriptor connect_unix(const std::string& path);

struct Peer {
  pid_t pid = 0;
  uid_t user = static_cast<uid_t>(-1);
};
Peer peer_of(int socket);

}  // namespace tenure::protocol
