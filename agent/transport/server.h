#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "agent/transport/feed.h"
#include "model/pinned.h"
#include "protocol/endpoint.h"

namespace tenure::agent {

// Serves the stream to viewers. It never waits for one: each has a single write under way, and gets the next
// part of the profile when that is done. All calls but `wake` belong to one thread.
class Server : Pinned {
 public:
  static constexpr size_t kMaxViewers = 16;
  static constexpr std::chrono::seconds kMaxStall{120};

  // Is told of a request before the viewer's feed acts on it.
  using RequestHandler = std::function<void(const model::Request&)>;

  Server(std::optional<protocol::Endpoint> endpoint, model::Profile& profile, RequestHandler on_request);
  ~Server();

  // Does the sockets' work until the time is up or `wake` is called.
  void run_for(std::chrono::milliseconds time);
  void wake();

  // Sends what is new.
  void pump(Clock::time_point now);
  void want_summary();
  // Ends every stream, and gives viewers at most `patience` to take the rest.
  void finish(const model::End& end, std::chrono::milliseconds patience);

  [[nodiscard]] size_t viewers() const;
  [[nodiscard]] bool has_had_viewer() const;

 private:
  class Sockets;  // keeps Asio out of the rest of the agent
  std::unique_ptr<Sockets> sockets_;
};

// Tells the first viewer that comes within `patience` why the agent did not start.
void serve_refusal(const protocol::Endpoint& endpoint, const std::string& reason, std::chrono::milliseconds patience);

}  // namespace tenure::agent
