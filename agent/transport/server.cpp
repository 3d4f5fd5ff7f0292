#include "agent/transport/server.h"

#include <fcntl.h>
#include <poll.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <format>
#include <list>

#include "protocol/codec.h"
#include "protocol/framing.h"

namespace tenure::agent {
namespace {

namespace asio = boost::asio;
using Unix = asio::local::stream_protocol;
using boost::system::error_code;

void send_refusal(int socket, const std::string& reason) {
  const std::string bytes = refusal(reason);
  ::send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

bool is_trusted(int socket) {
  const uid_t user = protocol::peer_of(socket).user;
  return user == ::geteuid() || user == 0;
}

class Subscriber : public std::enable_shared_from_this<Subscriber> {
 public:
  Subscriber(Unix::socket socket, model::Profile& profile, const Server::RequestHandler& on_request)
      : socket_(std::move(socket)), feed_(profile), on_request_(on_request) {}

  [[nodiscard]] bool is_open() const { return socket_.is_open(); }
  Feed& feed() { return feed_; }

  void pump(Clock::time_point now) {
    if (writing_since_ && now - *writing_since_ > Server::kMaxStall) close();
    feed_.pace(now);
    read();
    write();
  }

  void write() {
    if (writing_since_ || !is_open()) return;
    std::optional<std::string> bytes = feed_.next();
    if (!bytes) {
      if (feed_.has_ended()) close();
      return;
    }
    outgoing_ = std::move(*bytes);
    writing_since_ = Clock::now();
    asio::async_write(socket_, asio::buffer(outgoing_), [self = shared_from_this()](error_code error, size_t) {
      self->writing_since_.reset();
      if (error) self->close();
      self->write();
    });
  }

 private:
  void close() {
    error_code ignored;
    std::ignore = socket_.close(ignored);
  }

  // One read for each `pump`, so that a flood costs us nothing.
  void read() {
    if (!is_open() || std::exchange(reading_, true)) return;
    socket_.async_read_some(asio::buffer(incoming_), [self = shared_from_this()](error_code error, size_t size) {
      self->reading_ = false;
      if (error || !self->take_requests({self->incoming_.data(), size})) self->close();
    });
  }

  bool take_requests(std::string_view bytes) try {
    requests_.feed(bytes);
    model::Request all;
    while (const std::optional<std::string_view> message = requests_.next()) {
      const std::optional<model::Request> request = protocol::decode_request(*message);
      if (!request || !(request->summary || request->finish)) return false;
      all = {true, all.finish || request->finish, all.full_gc || (request->finish && request->full_gc)};
    }
    if (!all.summary || feed_.is_finishing()) return true;
    on_request_(all);
    feed_.want_summary();
    if (all.finish) feed_.finish({model::EndReason::viewer_finished});
    write();
    return true;
  } catch (const protocol::StreamError&) {
    return false;
  }

  Unix::socket socket_;
  Feed feed_;
  const Server::RequestHandler& on_request_;
  protocol::FrameSplitter requests_ = protocol::FrameSplitter::for_requests();
  std::array<char, protocol::kMaxRequestBytes> incoming_{};
  std::string outgoing_;
  bool reading_ = false;
  std::optional<Clock::time_point> writing_since_;
};

}  // namespace

class Server::Sockets {
 public:
  Sockets(std::optional<protocol::Endpoint> endpoint, model::Profile& profile, RequestHandler on_request)
      : profile_(profile), on_request_(std::move(on_request)) {
    if (!endpoint) return;
    file_ = std::move(endpoint->file);
    acceptor_.assign(Unix(), endpoint->listener.release());
    accept();
  }

  // Returns early once `done`.
  template <class Done>
  void run_for(std::chrono::milliseconds time, Done done) {
    const Clock::time_point deadline = Clock::now() + time;
    while (!done() && io_.run_one_until(deadline) > 0) {
      std::erase_if(subscribers_, [](const auto& subscriber) { return !subscriber->is_open(); });
    }
  }

  void accept() {
    if (!acceptor_.is_open() || std::exchange(accepting_, true)) return;
    acceptor_.async_accept([this](error_code error, Unix::socket socket) {
      accepting_ = false;
      // After an error, such as running out of descriptors, the next `pump` tries again.
      if (!error) admit(std::move(socket));
    });
  }

 private:
  friend class Server;

  void admit(Unix::socket socket) {
    ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
    if (!is_trusted(socket.native_handle())) return;
    if (subscribers_.size() >= kMaxViewers) {
      send_refusal(socket.native_handle(),
                   std::format("the agent already has {} viewers, which is its limit", kMaxViewers));
    } else {
      has_had_viewer_ = true;
      subscribers_.push_back(std::make_shared<Subscriber>(std::move(socket), profile_, on_request_));
      subscribers_.back()->pump(Clock::now());
    }
    accept();
  }

  model::Profile& profile_;
  RequestHandler on_request_;
  protocol::Descriptor file_;
  asio::io_context io_{1};
  asio::executor_work_guard<asio::io_context::executor_type> never_idle_{io_.get_executor()};
  Unix::acceptor acceptor_{io_};
  std::list<std::shared_ptr<Subscriber>> subscribers_;
  bool accepting_ = false;
  bool woken_ = false;
  bool has_had_viewer_ = false;
};

Server::Server(std::optional<protocol::Endpoint> endpoint, model::Profile& profile, RequestHandler on_request)
    : sockets_(std::make_unique<Sockets>(std::move(endpoint), profile, std::move(on_request))) {}

Server::~Server() = default;

void Server::run_for(std::chrono::milliseconds time) {
  const size_t before = viewers();
  sockets_->run_for(time, [&] { return std::exchange(sockets_->woken_, false) || (before > 0 && viewers() == 0); });
}

void Server::wake() {
  asio::post(sockets_->io_, [this] { sockets_->woken_ = true; });
}

void Server::pump(Clock::time_point now) {
  sockets_->accept();
  for (const auto& subscriber : sockets_->subscribers_) subscriber->pump(now);
}

void Server::want_summary() {
  for (const auto& subscriber : sockets_->subscribers_) {
    subscriber->feed().want_summary();
    subscriber->write();
  }
}

void Server::finish(const model::End& end, std::chrono::milliseconds patience) {
  sockets_->acceptor_.close();
  sockets_->file_ = protocol::Descriptor();
  for (const auto& subscriber : sockets_->subscribers_) {
    subscriber->feed().finish(end);
    subscriber->write();
  }
  sockets_->run_for(patience, [this] { return viewers() == 0; });
}

size_t Server::viewers() const { return sockets_->subscribers_.size(); }
bool Server::has_had_viewer() const { return sockets_->has_had_viewer_; }

void serve_refusal(const protocol::Endpoint& endpoint, const std::string& reason, std::chrono::milliseconds patience) {
  pollfd waiting{.fd = endpoint.listener.get(), .events = POLLIN, .revents = 0};
  if (::poll(&waiting, 1, static_cast<int>(patience.count())) <= 0) return;
  const protocol::Descriptor viewer(::accept4(endpoint.listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (viewer && is_trusted(viewer.get())) send_refusal(viewer.get(), reason);
}

}  // namespace tenure::agent
