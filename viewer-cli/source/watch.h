#pragma once

#include "viewer-cli/source/stream.h"

namespace tenure::viewer {

struct WatchPlan {
  std::optional<std::chrono::microseconds> duration;  // until the JVM exits or Ctrl-C, if empty
  bool counts_agent_history = false;                  // whether time that the agent has already recorded counts
  bool settle = false;
  bool shows_progress = true;
};

// Reads a stream to its end. A live one is asked to finish when the time is up or on Ctrl-C. `on_update` runs after
// each update, and returns whether to go on.
void watch(Stream& stream, model::Recording& recording, const WatchPlan& plan, const std::function<bool()>& on_update);

}  // namespace tenure::viewer
