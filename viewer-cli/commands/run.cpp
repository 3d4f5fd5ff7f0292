#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "viewer-cli/commands/commands.h"
#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"

namespace tenure::viewer {
namespace {

// The agent splits its options at commas.
std::string escaped(std::string_view path) {
  std::string out;
  for (size_t i = 0; i < path.size(); ++i) {
    if (path[i] == ',' || (path[i] == '%' && !path.substr(i).starts_with("%p"))) out += '%';
    out += path[i];
  }
  return out;
}

}  // namespace

// The program takes our place, so it gets the terminal, the signals and the exit code as if we had never been.
int run_command(const Arguments& arguments) {
  if (arguments.words.empty()) misuse("run needs a command, as in `tenure run -- java -jar app.jar`");
  if (arguments.output == "-") misuse("stdout belongs to the program; give -o a file");
  std::string options = arguments.source.agent_options();
  if (!arguments.output.empty())
    options += (options.empty() ? "file=" : ",file=") + escaped(std::filesystem::absolute(arguments.output).string());
  const std::string agent = "-agentpath:" + agent_library().string() + (options.empty() ? "" : "=" + options);

  std::vector<std::string> words = arguments.words;
  const auto java = std::ranges::find_if(
      words, [](const std::string& word) { return std::filesystem::path(word).filename() == "java"; });
  if (java != words.end()) {
    words.insert(java + 1, agent);
    if (arguments.output.empty() && ::isatty(STDERR_FILENO) != 0)
      tell(std::format("watch it with `tenure top {}`; -o FILE keeps a recording", ::getpid()));
  } else {
    // A start script: every JVM that it starts reads this variable.
    const char* given = std::getenv("JAVA_TOOL_OPTIONS");  // NOLINT(concurrency-mt-unsafe): one thread
    const std::string all =
        std::format("{0}{1}{0} {2}", agent.contains('"') ? '\'' : '"', agent, given == nullptr ? "" : given);
    ::setenv("JAVA_TOOL_OPTIONS", all.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
  }

  become(std::move(words));
}

}  // namespace tenure::viewer
