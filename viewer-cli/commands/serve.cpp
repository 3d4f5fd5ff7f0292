#include <map>

#include "viewer-cli/commands/commands.h"
#include "viewer-cli/errors.h"
#include "viewer-cli/http_server.h"
#include "viewer-cli/io.h"
#include "viewer-cli/report/metrics.h"
#include "viewer-cli/source/stream.h"

namespace tenure::viewer {
namespace {

struct Watched {
  Stream stream;
  model::Recording recording;
  std::set<std::string> named_sites;
};

}  // namespace

int serve_command(const Arguments& arguments) {
  for (const std::string& word : arguments.words) {
    if (!pid_in(word)) misuse("serve needs the pids of JVMs, not '{}'; `tenure ps` lists them", word);
  }
  catch_interrupts();
  std::map<pid_t, Watched> jvms;
  const auto attach = [&](const std::string& url) {
    for (const std::string& word : arguments.words) jvms.try_emplace(std::stoi(word), Stream::open(word));
    tell("serving " + url);
  };
  const auto page = [&] {
    Metrics metrics;
    for (auto& [pid, jvm] : jvms) metrics.add(jvm.recording, pid, !jvm.stream.at_end(), jvm.named_sites);
    return metrics.text();
  };
  // Counters that move only now and then would make rates jump.
  auto next_request = std::chrono::steady_clock::now();
  serve_metrics(arguments.listen, attach, page, [&] {
    const bool due = std::chrono::steady_clock::now() >= next_request;
    if (due) next_request = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    for (auto& [pid, jvm] : jvms) {
      if (due) jvm.stream.request({.summary = true});
      while (jvm.stream.feed(jvm.recording, {})) jvm.recording.forget_old_pauses();
    }
  });
  return 0;
}

}  // namespace tenure::viewer
