#pragma once

#include <functional>

#include "agent/host.h"
#include "agent/options.h"
#include "protocol/endpoint.h"

namespace tenure::agent {

struct SessionPlan {
  Options options;
  bool attached = false;
  protocol::Descriptor file;
  std::optional<protocol::Endpoint> endpoint;
};

// One recording, on the agent's own thread, from the self-check until the JVM exits or, after an attach, the last
// viewer leaves. Calls `on_started` once sampling is on. Throws if it cannot start; by then, or by its return, it
// has undone its changes. It takes the plan's endpoint only when it can serve on it.
void run_session(Host& host, SessionPlan& plan, const std::function<void()>& on_started);

}  // namespace tenure::agent
