#include "viewer-cli/source/watch.h"

#include <algorithm>
#include <format>

#include "model/pinned.h"
#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"
#include "viewer-cli/report/format.h"

namespace tenure::viewer {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

class ProgressBar : Pinned {
 public:
  explicit ProgressBar(bool wanted) : shown_(wanted && ::isatty(STDERR_FILENO) != 0) {}
  ~ProgressBar() {
    if (shown_) protocol::write_all(STDERR_FILENO, "\r\x1b[K");
  }

  void draw(Clock::duration elapsed, std::optional<std::chrono::microseconds> whole, const model::Totals& totals) {
    if (!shown_ || Clock::now() < next_) return;
    next_ = Clock::now() + 200ms;
    constexpr int64_t kCells = 24;
    const auto filled = static_cast<size_t>(whole ? std::min(kCells, elapsed * kCells / std::max(*whole, 1us)) : 0);
    const std::string bar = whole ? std::format("[{:<{}}] ", std::string(filled, '#'), kCells) : "";
    protocol::write_all(STDERR_FILENO,
                        std::format("\r\x1b[K{}{} s, {}; Ctrl-C ends it", bar, elapsed / 1s,
                                    count_text(totals.young_collections + totals.full_collections, "GC")));
  }

 private:
  bool shown_;
  Clock::time_point next_;
};

}  // namespace

void watch(Stream& stream, model::Recording& recording, const WatchPlan& plan, const std::function<bool()>& on_update) {
  if (plan.settle && !stream.is_live())
    misuse("--settle forces a GC, so it needs a running JVM, not {}", stream.name());
  const Clock::time_point started = Clock::now();
  ProgressBar progress(plan.shows_progress && stream.is_live());
  std::optional<Clock::time_point> last_heard;  // once asked to finish
  // Each waking can hold up a request of the service that shares the machine.
  constexpr std::chrono::milliseconds kLongestWait = 1s;
  std::chrono::milliseconds patience = 50ms;
  while (!stream.at_end()) {
    if (stream.feed(recording, patience)) {
      if (last_heard) last_heard = Clock::now();
      if (!on_update()) return;
    } else if (!stream.is_live() && interrupted()) {
      return;
    }
    if (!stream.is_live()) continue;

    Clock::duration elapsed = Clock::now() - started;
    if (plan.counts_agent_history)
      elapsed = std::max<Clock::duration>(elapsed, std::chrono::microseconds(recording.summary.totals.elapsed_us));
    progress.draw(elapsed, plan.duration, recording.summary.totals);
    if (!last_heard && (interrupted() || (plan.duration && elapsed >= *plan.duration))) {
      stream.request({.finish = true, .full_gc = plan.settle});
      last_heard = Clock::now();
    }
    patience = plan.duration && !last_heard
                   ? std::min(kLongestWait, std::chrono::ceil<std::chrono::milliseconds>(*plan.duration - elapsed))
                   : kLongestWait;
    if (last_heard && Clock::now() - *last_heard > (plan.settle ? 10min : 15s)) {
      tell("the agent has stopped answering; ending with what it sent");
      return;
    }
  }
}

}  // namespace tenure::viewer
