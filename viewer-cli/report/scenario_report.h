#pragma once

#include "model/prediction/scenario.h"

namespace tenure::viewer {

// The four spaces after each collection.
std::string scenario_text(const std::string& title, const std::vector<model::ScenarioRun::Snapshot>& snapshots);
std::string scenario_json(const std::vector<model::ScenarioRun::Snapshot>& snapshots);

}  // namespace tenure::viewer
