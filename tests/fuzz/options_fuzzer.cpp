// Any text, read as the agent's options and as the other things that users type.
#include "agent/options.h"
#include "viewer-cli/attach/perf_file.h"
#include "viewer-cli/errors.h"
#include "viewer-cli/java_options.h"
#include "viewer-cli/report/format.h"

namespace {

template <class Refusal, class Parse>
bool accepts(Parse parse) try {
  parse();
  return true;
} catch (const Refusal&) {
  return false;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  namespace viewer = tenure::viewer;
  const std::string_view text(data, size);
  accepts<std::invalid_argument>([&] { tenure::agent::parse_options(text, 1); });
  accepts<viewer::UsageError>([&] { viewer::parse_duration(text); });
  viewer::parse_java_command(viewer::split_options(text), [&](const std::string&) { return std::string(text); });
  viewer::parse_perf_file(text);
  viewer::wrapped(viewer::printable(text), 20);
  return 0;
}
