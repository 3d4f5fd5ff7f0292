#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "model/profile.h"

namespace tenure::agent {

using Clock = std::chrono::steady_clock;

// One reader's stream, produced as it is asked for. Collections go out at once. Site figures go out each
// second while they are small, and less often when that would pass a budget of bytes.
class Feed {
 public:
  explicit Feed(model::Profile& profile) : profile_(profile) {}

  void pace(Clock::time_point now);
  void want_summary() { cursor_.want_summary(); }
  // A last summary goes out, then `end`.
  void finish(const model::End& end);

  // The next bytes, or nothing for now.
  std::optional<std::string> next();
  [[nodiscard]] bool is_finishing() const { return end_.has_value(); }
  [[nodiscard]] bool has_ended() const { return ended_; }

 private:
  model::Profile& profile_;
  model::Profile::Cursor cursor_;
  bool started_ = false;
  bool ended_ = false;
  std::optional<model::End> end_;
  std::optional<Clock::time_point> last_summary_;
  double credit_bytes_ = 2e6;
};

// A whole stream that only says why there is nothing to read.
std::string refusal(const std::string& reason);

}  // namespace tenure::agent
