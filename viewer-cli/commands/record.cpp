#include <csignal>

#include "model/units.h"
#include "protocol/recording_file.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"
#include "viewer-cli/report/format.h"
#include "viewer-cli/source/watch.h"

namespace tenure::viewer {

int record_command(const Arguments& arguments) {
  const SourceOptions& source = arguments.source;
  const bool to_stdout = arguments.output == "-";
  if (!pid_in(source.source)) misuse("record needs the pid of a JVM, not '{}'; `tenure ps` lists them", source.source);
  if (to_stdout && ::isatty(STDOUT_FILENO) != 0)
    misuse("a recording is not text; pipe it into `tenure top -`, or give -o a file");
  const WatchPlan plan{.duration = source.watching_time(), .settle = source.settle, .shows_progress = !to_stdout};
  catch_interrupts();
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);  // a size limit is reported like a full disk

  // The file is touched only once there is something to put in it.
  Stream stream = Stream::open(source.source, source.agent_options());
  std::string path = arguments.output;
  if (const size_t mark = path.find("%p"); mark != std::string::npos) path.replace(mark, 2, source.source);
  const protocol::Descriptor file =
      to_stdout ? protocol::Descriptor(::dup(STDOUT_FILENO)) : protocol::create_recording_file(path);
  stream.copy_to([&](std::string_view bytes) {
    if (!protocol::write_all(file.get(), bytes)) {
      fail("cannot write {}: {}; what was recorded until now can be read", path,
           std::generic_category().message(errno));
    }
  });

  model::Recording recording;
  watch(stream, recording, plan, [&] {
    recording.collections.clear();
    return true;
  });
  if (!recording.end) tell("the JVM went away without finishing the recording; what it sent can be read");
  const model::Totals& totals = recording.summary.totals;
  if (!to_stdout) {
    tell(std::format("recorded {} and {}; next: tenure report {}", seconds_text(seconds_of(totals.elapsed_us)),
                     count_text(totals.young_collections + totals.full_collections, "GC"), path));
  }
  return 0;
}

}  // namespace tenure::viewer
