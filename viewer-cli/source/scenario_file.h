#pragma once

#include "model/prediction/scenario.h"

namespace tenure::viewer {

struct PlayedScenario {
  std::string title;
  std::vector<model::ScenarioRun::Snapshot> snapshots;
};

// Reads a JSON scenario, and plays it with `more_flags` on top of its own. Errors name the file and the step.
PlayedScenario play_scenario(const std::string& path, const std::vector<std::string>& more_flags);

}  // namespace tenure::viewer
