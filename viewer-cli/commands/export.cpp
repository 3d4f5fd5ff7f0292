#include <unistd.h>

#include <algorithm>

#include "viewer-cli/commands/commands.h"
#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"
#include "viewer-cli/report/exports.h"
#include "viewer-cli/report/report.h"

namespace tenure::viewer {

int export_command(const Arguments& arguments) {
  const bool to_terminal = (arguments.output.empty() || arguments.output == "-") && ::isatty(STDOUT_FILENO) != 0;
  if (arguments.format == "pprof" && to_terminal) misuse("pprof is not text; give -o a file");
  const model::Recording recording = load_recording(arguments.source);
  if (arguments.format == "collapsed") {
    write_output(arguments.output,
                 collapsed_export(
                     recording, static_cast<size_t>(std::ranges::find(kWeights, arguments.weight) - kWeights.begin())));
  } else {
    write_output(arguments.output, arguments.format == "csv" ? csv_export(recording) : pprof_export(recording));
  }
  for (const std::string& caveat : caveats(recording)) tell(caveat);
  return 0;
}

}  // namespace tenure::viewer
