#include "viewer-cli/http_server.h"

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <charconv>
#include <sstream>

#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"

namespace tenure::viewer {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Page = std::function<std::string()>;

// One request and its answer. Beast bounds the size of the request.
struct Exchange : std::enable_shared_from_this<Exchange> {
  Exchange(tcp::socket socket, std::shared_ptr<void> counted) : stream(std::move(socket)), place(std::move(counted)) {}

  void start(const Page& page) {
    stream.expires_after(std::chrono::seconds(10));
    http::async_read(stream, buffer, request, [self = shared_from_this(), &page](error_code error, size_t) {
      if (!error) self->answer(page);
    });
  }

  void answer(const Page& page) {
    const bool found =
        request.method() == http::verb::get && request.target().substr(0, request.target().find('?')) == "/metrics";
    response = {found ? http::status::ok : http::status::not_found, request.version(),
                found ? page() : "Only GET /metrics is served.\n"};
    response.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
    response.keep_alive(false);
    response.prepare_payload();
    http::async_write(stream, response, [self = shared_from_this()](error_code, size_t) {});
  }

  boost::beast::tcp_stream stream;
  std::shared_ptr<void> place;
  boost::beast::flat_buffer buffer;
  http::request<http::empty_body> request;
  http::response<http::string_body> response;
};

tcp::endpoint endpoint_of(const std::string& listen) {
  const size_t colon = listen.rfind(':');
  std::string host = colon == std::string::npos ? "" : listen.substr(0, colon);
  if (host.empty() || host == "localhost") host = "127.0.0.1";
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  uint16_t port = 0;
  const char* const last = listen.data() + listen.size();
  const auto [rest, bad_port] = std::from_chars(listen.data() + (colon + 1), last, port);
  error_code bad_address;
  const asio::ip::address address = asio::ip::make_address(host, bad_address);
  if (bad_port != std::errc{} || rest != last || bad_address)
    misuse("--listen {} needs an IP address and a port, such as 127.0.0.1:9464", listen);
  return {address, port};
}

}  // namespace

void serve_metrics(const std::string& listen, const std::function<void(const std::string&)>& on_listening,
                   const Page& page, const std::function<void()>& tick) try {
  asio::io_context io(1);
  tcp::acceptor acceptor(io, endpoint_of(listen));
  on_listening((std::ostringstream() << "http://" << acceptor.local_endpoint() << "/metrics").str());

  constexpr long kMostConnections = 64;
  const auto places = std::make_shared<int>();
  const std::function<void()> accept = [&] {
    acceptor.async_accept([&](error_code error, tcp::socket socket) {
      if (!error && places.use_count() <= kMostConnections)
        std::make_shared<Exchange>(std::move(socket), places)->start(page);
      accept();
    });
  };
  accept();
  while (!interrupted()) {
    tick();
    io.run_for(std::chrono::milliseconds(200));
  }
} catch (const boost::system::system_error& error) {
  fail("cannot listen on {}: {}; choose another with --listen", listen, error.code().message());
}

}  // namespace tenure::viewer
