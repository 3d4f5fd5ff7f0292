#include "protocol/endpoint.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cstdlib>
#include <filesystem>

namespace tenure::protocol {
namespace {

constexpr std::string_view kSocketName = "/tenure-agent.socket";
constexpr int kBacklog = 128;

template <class Call>
int with_address(const std::string& path, Call call) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path.copy(static_cast<char*>(address.sun_path), sizeof address.sun_path - 1);
  return call(reinterpret_cast<const sockaddr*>(&address), socklen_t{sizeof address});
}

std::optional<std::string> socket_path(pid_t pid) {
  std::error_code gone;
  const std::string suffix = std::string(kSocketName) + " (deleted)";
  std::filesystem::directory_iterator entry("/proc/" + std::to_string(pid) + "/fd", gone);
  for (; !gone && entry != std::filesystem::directory_iterator(); entry.increment(gone)) {
    std::error_code closed;
    if (std::filesystem::read_symlink(*entry, closed).native().ends_with(suffix)) return entry->path();
  }
  return std::nullopt;
}

}  // namespace

Endpoint open_endpoint() {
  std::string folder;
  // A container with a read-only root still has /dev/shm.
  for (const char* parent : {"/tmp", "/dev/shm"}) {
    folder = std::string(parent) + "/.tenure-XXXXXX";
    if (::mkdtemp(folder.data()) != nullptr) break;
    folder.clear();
  }
  if (folder.empty()) throw_errno("cannot make the agent's socket in /tmp or /dev/shm");

  const std::string path = folder + std::string(kSocketName);
  Endpoint endpoint{.listener = Descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)), .file = Descriptor()};
  const int listener = endpoint.listener.get();
  if (with_address(path, [&](auto... address) { return ::bind(listener, address...); }) == 0 &&
      ::chmod(path.c_str(), S_IRUSR | S_IWUSR) == 0 && ::listen(listener, kBacklog) == 0) {
    endpoint.file = Descriptor(::open(path.c_str(), O_PATH | O_CLOEXEC));
  }
  const int failure = errno;
  ::unlink(path.c_str());
  ::rmdir(folder.c_str());
  if (!endpoint.file) throw std::system_error(failure, std::generic_category(), "cannot make the agent's socket");
  return endpoint;
}

Descriptor connect_unix(const std::string& path) {
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  // A stopped process never empties its backlog.
  const timeval patience{.tv_sec = 5, .tv_usec = 0};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  if (with_address(path, [&](auto... address) { return ::connect(socket.get(), address...); }) == 0) return socket;
  return Descriptor();
}

Peer peer_of(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return {};
  return {peer.pid, peer.uid};
}

bool has_agent(pid_t pid) { return socket_path(pid).has_value(); }

std::optional<Descriptor> connect_to_agent(pid_t pid) {
  const std::optional<std::string> path = socket_path(pid);
  if (!path) return std::nullopt;
  Descriptor socket = connect_unix(*path);
  if (!socket || peer_of(socket.get()).pid != pid) return std::nullopt;
  return socket;
}

}  // namespace tenure::protocol
