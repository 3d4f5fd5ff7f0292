#pragma once

#include <functional>
#include <string>

namespace tenure::viewer {

// Answers GET /metrics with `page` until an interrupt, and calls `tick` several times a second. Both run on the
// calling thread. `listen` is "ADDRESS:PORT"; `on_listening` is told the URL.
void serve_metrics(const std::string& listen, const std::function<void(const std::string&)>& on_listening,
                   const std::function<std::string()>& page, const std::function<void()>& tick);

}  // namespace tenure::viewer
