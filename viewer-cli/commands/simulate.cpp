#include "model/prediction/scenario.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"
#include "viewer-cli/report/scenario_report.h"
#include "viewer-cli/source/scenario_file.h"

namespace tenure::viewer {

int simulate_command(const Arguments& arguments) try {
  const std::string& path = arguments.source.source;
  const PlayedScenario played = play_scenario(path == "-" ? "/dev/stdin" : path, arguments.words);
  write_output(arguments.output, arguments.format == "json" ? scenario_json(played.snapshots)
                                                            : scenario_text(played.title, played.snapshots));
  return 0;
} catch (const model::InvalidFlags& error) {
  misuse("{}", error.what());
}

}  // namespace tenure::viewer
