#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "model/recording.h"

namespace tenure::viewer {

// As given on the command line; text is empty where nothing was.
struct SourceOptions {
  std::string source;
  std::string duration;
  std::string interval;
  std::string since;
  std::string until;
  bool settle = false;

  [[nodiscard]] std::optional<std::chrono::microseconds> watching_time() const;
  // For the agent, if we are the ones to load it.
  [[nodiscard]] std::string agent_options() const;
};

// A whole recording, or a live JVM over a window. `since` and `until` move to the next site summary.
model::Recording load_recording(const SourceOptions& options);

}  // namespace tenure::viewer
