// The full-screen `tenure top`. Arguments: the source, the agent's options, and a duration or "".
#include <fcntl.h>

#include <csignal>
#include <cstdlib>
#include <ftxui/component/component.hpp>
#include <ftxui/component/loop.hpp>
#include <ftxui/component/screen_interactive.hpp>
#include <ftxui/screen/terminal.hpp>
#include <thread>

#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"
#include "viewer-cli/report/format.h"
#include "viewer-cli/source/stream.h"
#include "viewer-cli/tui/view.h"

namespace tenure::viewer::tui {
namespace {

using namespace std::chrono_literals;

// Keeps the view in step with its source, within a small share of a core.
class Follower {
 public:
  Follower(Stream& stream, View& view) : stream_(stream), view_(view) {}

  // Returns whether the screen has changed.
  bool catch_up() {
    model::Recording& recording = view_.recording;
    bool changed = false;
    for (; stream_.feed(recording, {}); changed = true) {
      if (!view_.replays) view_.shown_pauses = excess(view_.shown_pauses, recording.forget_old_pauses());
      // The report points into the pauses, so it must not outlast one.
      if (view_.report && !view_.report->diagnosis.looks().empty() && recording.collections.front().index > first_look_)
        view_.report.reset();
    }
    changed |= std::exchange(view_.source_ended, stream_.at_end()) != stream_.at_end();
    if (!view_.paused && view_.shown_pauses < recording.collections.size()) {
      view_.shown_pauses = view_.replays ? view_.shown_pauses + 1 : recording.collections.size();
      changed = true;
    }
    const Clock::time_point now = Clock::now();
    if (recording.summaries > 0 && (!view_.report || (recording.summaries != analysed_ && now >= next_analysis_))) {
      analyse();
      next_analysis_ = Clock::now() + std::max<Clock::duration>(500ms, (Clock::now() - now) * kRestPerWork);
      changed = true;
    }
    if (now >= next_request_) {
      stream_.request({.summary = true});
      next_request_ = std::max(next_analysis_, now + 2s);
    }
    return changed;
  }

 private:
  static constexpr int kRestPerWork = 200;

  void analyse() {
    view_.report = std::make_unique<Report>(view_.recording, ReportView{});
    view_.evidence.reset();
    analysed_ = view_.recording.summaries;
    const auto& looks = view_.report->diagnosis.looks();
    first_look_ = looks.empty() ? 0 : looks.front()->index;
  }

  Stream& stream_;
  View& view_;
  uint64_t analysed_ = 0;
  uint64_t first_look_ = 0;
  Clock::time_point next_analysis_;
  Clock::time_point next_request_;
};

int run(const std::string& source, const std::string& agent_options, const std::string& duration) {
  const Clock::time_point deadline =
      duration.empty() ? Clock::time_point::max() : Clock::now() + parse_duration(duration);
  catch_interrupts();
  std::ignore = std::signal(SIGQUIT, [](int) { std::ignore = std::raise(SIGTERM); });
  Stream stream = Stream::open(source, agent_options);
  const char* no_color = std::getenv("NO_COLOR");  // NOLINT(concurrency-mt-unsafe): no other thread yet
  View view{.replays = stream.is_file(), .has_color = no_color == nullptr || *no_color == '\0'};
  // What cannot be read is said before the screen is taken over.
  while (!stream.feed(view.recording) && !stream.at_end() && !interrupted()) {
  }
  Follower follower(stream, view);
  follower.catch_up();

  // The stream may have come on stdin; keys come from the terminal.
  const protocol::Descriptor keyboard(::open("/dev/tty", O_RDONLY | O_CLOEXEC));
  if (::isatty(STDIN_FILENO) == 0 && keyboard) ::dup2(keyboard.get(), STDIN_FILENO);

  auto terminal = ftxui::ScreenInteractive::FullscreenAlternateScreen();
  terminal.TrackMouse(false);
  const auto draw = [&] { return screen(view, ftxui::Terminal::Size().dimx, ftxui::Terminal::Size().dimy); };
  ftxui::Loop loop(&terminal, ftxui::Renderer(draw) | ftxui::CatchEvent([&](const ftxui::Event& key) {
                                if (key != ftxui::Event::Custom && !press(view, key)) terminal.Exit();
                                return key != ftxui::Event::CtrlC && key != ftxui::Event::CtrlZ;
                              }));
  for (Clock::time_point next; !loop.HasQuitted() && !interrupted() && Clock::now() < deadline;
       std::this_thread::sleep_for(30ms)) {
    const Clock::time_point now = Clock::now();
    const bool due = now >= next;
    if (due && follower.catch_up()) terminal.PostEvent(ftxui::Event::Custom);
    loop.RunOnce();
    constexpr int kRestPerFrame = 100;
    if (due) next = now + std::clamp<Clock::duration>((Clock::now() - now) * kRestPerFrame, 250ms, 2s);
  }
  return 0;
}

}  // namespace
}  // namespace tenure::viewer::tui

int main(int count, char** words) {
  return tenure::viewer::exit_code_of([&] {
    if (count != 4) tenure::viewer::misuse("run this as `tenure top SOURCE`");
    return tenure::viewer::tui::run(words[1], words[2], words[3]);
  });
}
