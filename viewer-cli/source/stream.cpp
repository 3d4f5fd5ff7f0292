#include "viewer-cli/source/stream.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <charconv>

#include "protocol/codec.h"
#include "viewer-cli/attach/attach_client.h"
#include "viewer-cli/attach/process.h"
#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"

namespace tenure::viewer {

using namespace std::chrono_literals;

std::optional<pid_t> pid_in(const std::string& source) {
  pid_t pid = 0;
  const char* const last = source.data() + source.size();
  const auto [rest, error] = std::from_chars(source.data(), last, pid);
  if (error != std::errc{} || rest != last || pid <= 0) return std::nullopt;
  if (!std::filesystem::is_regular_file(source)) return pid;
  if (Process::find(pid))
    misuse("{} is both a process and a file; write ./{} for the file, or run from another folder", pid, pid);
  return std::nullopt;
}

Stream Stream::open(const std::string& source, const std::string& agent_options) {
  if (source == "-") return {protocol::Descriptor(::dup(STDIN_FILENO)), "the standard input", false};
  const std::optional<pid_t> pid = pid_in(source);
  if (!pid) {
    protocol::Descriptor file(::open(source.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) protocol::throw_errno("cannot read " + source);
    return {std::move(file), source, false};
  }
  // We may reach an agent just as its last viewer leaves.
  constexpr int kTries = 3;
  for (int i = 0; i < kTries && !interrupted(); ++i) {
    Stream stream(reach_agent(*pid, agent_options), "process " + source, true);
    stream.greeting_ = stream.next(30s);
    if (stream.greeting_) return stream;
    if (!stream.at_end_) break;
  }
  fail("the agent in process {} does not answer; the JVM may be in a long GC or exiting, so try again", *pid);
}

bool Stream::is_file() const { return std::filesystem::is_regular_file(input_.path()); }

bool Stream::read_more(std::chrono::milliseconds patience) {
  pollfd waiting{.fd = input_.get(), .events = POLLIN, .revents = 0};
  if (::poll(&waiting, 1, static_cast<int>(patience.count())) <= 0) return false;
  std::array<char, 65536> buffer;  // NOLINT(*-member-init): read fills what is used
  const ssize_t size = ::read(input_.get(), buffer.data(), buffer.size());
  if (size < 0 && !live_) protocol::throw_errno("cannot read " + name_);
  if (size <= 0) {
    at_end_ = true;
    if (updates_ > 0 || live_) return false;
    fail("cannot read {}: {}", name_,
         splitter_.awaits_header() ? "it is empty, or not a Tenure recording"
                                   : "the recording is cut short before its first whole message");
  }
  const std::string_view bytes(buffer.data(), static_cast<size_t>(size));
  splitter_.feed(bytes);
  if (sink_) sink_(bytes);
  if (live_ && updates_ == 0) greeting_bytes_ += bytes;
  return true;
}

void Stream::stop_at_damage(const std::string& what) {
  if (updates_ == 0) fail("cannot read {}: {}", name_, what);
  tell(std::format("{} is damaged after message {} ({}); reading stops there", name_, updates_, what));
  at_end_ = true;
}

std::optional<model::Update> Stream::next(std::chrono::milliseconds patience) try {
  if (greeting_) return std::exchange(greeting_, std::nullopt);
  std::optional<std::string_view> message;
  while (!at_end_ && !(message = splitter_.next()) && read_more(patience)) {
  }
  if (!message) return std::nullopt;
  std::optional<model::Update> update = protocol::decode_update(*message);
  if (!update) throw protocol::StreamError("a message cannot be decoded");
  if (update->end && update->end->reason == model::EndReason::refused)
    fail("cannot profile {}: {}", name_, update->end->message);
  if (updates_ == 0 && !update->jvm) throw protocol::StreamError("it does not begin with a description of the JVM");
  ++updates_;
  at_end_ = update->end.has_value();
  return update;
} catch (const protocol::StreamError& error) {
  stop_at_damage(error.what());
  return std::nullopt;
}

bool Stream::feed(model::Recording& recording, std::chrono::milliseconds patience) try {
  std::optional<model::Update> update = next(patience);
  if (update) recording.apply(std::move(*update));
  return update.has_value();
} catch (const model::DamagedUpdate& error) {
  --updates_;
  stop_at_damage(error.what());
  return false;
}

void Stream::request(const model::Request& request) const {
  const std::string bytes = protocol::encode(request);
  if (live_) ::send(input_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

void Stream::copy_to(std::function<void(std::string_view)> sink) {
  sink_ = std::move(sink);
  sink_(std::exchange(greeting_bytes_, {}));
}

}  // namespace tenure::viewer
