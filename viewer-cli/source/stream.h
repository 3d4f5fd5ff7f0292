#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "model/recording.h"
#include "protocol/descriptor.h"
#include "protocol/framing.h"

namespace tenure::viewer {

// The pid that a SOURCE argument names, if it names one.
std::optional<pid_t> pid_in(const std::string& source);

// Updates from a live agent, a recording or stdin.
class Stream {
 public:
  // Attaches if `source` is a pid, and returns once the agent has answered.
  static Stream open(const std::string& source, const std::string& agent_options = "");

  // Empty at the end, after `patience`, or on an interrupt. Throws if this is no stream at all, or the agent
  // refused; damage further on only ends it.
  std::optional<model::Update> next(std::chrono::milliseconds patience = std::chrono::milliseconds(100));
  // `next`, then adds the update to `recording`. Returns whether there was one.
  bool feed(model::Recording& recording, std::chrono::milliseconds patience = std::chrono::milliseconds(100));
  [[nodiscard]] bool at_end() const { return at_end_; }
  [[nodiscard]] bool is_live() const { return live_; }
  // A file has no more to come, but a pipe may.
  [[nodiscard]] bool is_file() const;
  [[nodiscard]] const std::string& name() const { return name_; }

  void request(const model::Request& request) const;
  // From now on gets every byte, and at once those of the greeting.
  void copy_to(std::function<void(std::string_view)> sink);

 private:
  Stream(protocol::Descriptor input, std::string name, bool live)
      : input_(std::move(input)), name_(std::move(name)), live_(live) {}

  bool read_more(std::chrono::milliseconds patience);
  void stop_at_damage(const std::string& what);

  protocol::Descriptor input_;
  std::string name_;
  bool live_;
  bool at_end_ = false;
  uint64_t updates_ = 0;
  protocol::FrameSplitter splitter_ = protocol::FrameSplitter::for_updates();
  std::optional<model::Update> greeting_;
  std::string greeting_bytes_;
  std::function<void(std::string_view)> sink_;
};

}  // namespace tenure::viewer
