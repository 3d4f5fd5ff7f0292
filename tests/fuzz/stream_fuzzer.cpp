// Any bytes, read as a recording and put through every report.
#include <sys/syscall.h>

#include "protocol/descriptor.h"
#include "viewer-cli/report/pause_lines.h"
#include "viewer-cli/report/report.h"
#include "viewer-cli/source/load.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const tenure::protocol::Descriptor file(static_cast<int>(::syscall(SYS_memfd_create, "recording", 0)));
  tenure::protocol::write_all(file.get(), {data, size});
  tenure::model::Recording recording;
  try {
    recording = tenure::viewer::load_recording({.source = file.path(), .since = size % 4 == 0 ? "1ms" : ""});
  } catch (const std::runtime_error&) {
    return 0;
  }
  const tenure::viewer::Report report(recording, {});
  text_report(report);
  json_report(report);
  for (size_t i = 0; i < recording.collections.size(); ++i) tenure::viewer::pause_line(recording, i);
  return 0;
}
