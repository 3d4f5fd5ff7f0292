#pragma once

#include <string>

#include "protocol/descriptor.h"

namespace tenure::viewer {

// Connects to the agent in a JVM, loading it first if none runs there. `agent_options` apply only then. Throws with
// the cause and the next step.
protocol::Descriptor reach_agent(pid_t pid, const std::string& agent_options);

}  // namespace tenure::viewer
