#include <cstdlib>
#include <format>

#include "viewer-cli/commands/commands.h"
#include "viewer-cli/io.h"
#include "viewer-cli/report/format.h"
#include "viewer-cli/report/pause_lines.h"
#include "viewer-cli/source/watch.h"

namespace tenure::viewer {
namespace {

void print_pauses(Stream& stream, const WatchPlan& plan) {
  model::Recording recording;
  write_output("", pause_heading());
  size_t printed = 0;
  watch(stream, recording, plan, [&] {
    std::string lines;
    if (const uint64_t missed = std::exchange(recording.missed_collections, 0); missed > 0) {
      lines = std::format("(missed {})\n", count_text(missed, "pause"));
    }
    while (printed < recording.collections.size()) lines += pause_line(recording, printed++);
    // A line needs only the pause before it.
    for (; printed > 1; --printed) recording.collections.pop_front();
    write_output("", lines);
    return true;
  });
  if (!recording.end && !interrupted()) tell(stream.name() + " is cut short; it was read up to its last whole message");
}

}  // namespace

int top_command(const Arguments& arguments) {
  const SourceOptions& source = arguments.source;
  const WatchPlan plan{.duration = source.watching_time(), .shows_progress = false};
  const char* terminal = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): one thread
  if (::isatty(STDOUT_FILENO) != 0 && terminal != nullptr && std::string_view(terminal) != "dumb") {
    // A program of its own, as FTXUI is a shared library and the rest of tenure needs none.
    become({packaged("lib/tenure-top"), source.source, source.agent_options(), source.duration});
  }
  catch_interrupts();
  Stream stream = Stream::open(source.source, source.agent_options());
  print_pauses(stream, plan);
  return 0;
}

}  // namespace tenure::viewer
