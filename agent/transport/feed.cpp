#include "agent/transport/feed.h"

#include <algorithm>
#include <utility>

#include "protocol/codec.h"
#include "protocol/framing.h"

namespace tenure::agent {

void Feed::pace(Clock::time_point now) {
  constexpr double kBytesPerSecond = 2500;
  constexpr double kMostCredit = 2e6;
  const double waited = last_summary_ ? std::chrono::duration<double>(now - *last_summary_).count() : 1;
  const double credit = std::min(kMostCredit, credit_bytes_ + waited * kBytesPerSecond);
  // Sooner at first, so that a short run that is killed leaves its sites too.
  if (waited < std::clamp(seconds_of(profile_.totals().elapsed_us) / 2, 0.1, 1.0) || credit < 0) return;
  credit_bytes_ = credit;
  last_summary_ = now;
  want_summary();
}

void Feed::finish(const model::End& end) {
  if (end_) return;
  end_ = end;
  want_summary();
}

std::optional<std::string> Feed::next() {
  if (ended_) return std::nullopt;
  if (!std::exchange(started_, true)) return protocol::stream_header();
  const std::optional<model::Update> update = profile_.read(cursor_);
  if (!update) {
    ended_ = end_.has_value();
    return ended_ ? std::optional(protocol::encode(model::Update{.end = end_})) : std::nullopt;
  }
  std::string bytes = protocol::encode(*update);
  if (update->collections.empty() || update->ends_summary) credit_bytes_ -= static_cast<double>(bytes.size());
  return bytes;
}

std::string refusal(const std::string& reason) {
  return protocol::stream_header() +
         protocol::encode(model::Update{.end = model::End{model::EndReason::refused, reason}});
}

}  // namespace tenure::agent
