// HotSpot's attach protocol: a trigger file and SIGQUIT make the JVM open a socket, which takes a "load" command.
#include "viewer-cli/attach/attach_client.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <sstream>
#include <thread>

#include "model/text.h"
#include "protocol/endpoint.h"
#include "viewer-cli/attach/library_delivery.h"
#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"

namespace tenure::viewer {
namespace {

using namespace std::chrono_literals;
using protocol::Descriptor;

constexpr auto kPatience = 20s;  // a JVM in a long full GC answers late

[[noreturn]] void refuse(pid_t pid, std::string_view why) { fail("cannot attach to process {}: {}", pid, why); }

template <class Done>
bool wait_until(std::chrono::milliseconds patience, Done done) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (std::chrono::milliseconds nap = 1ms; !done(); nap = std::min(nap * 2, 50ms)) {
    if (interrupted() || std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(nap);
  }
  return true;
}

bool is_gone(pid_t pid) {
  const std::optional<Process> process = Process::find(pid);
  return !process || process->has_exited();
}

Process require_process(pid_t pid) {
  const std::optional<Process> process = Process::find(pid);
  if (!process) refuse(pid, "there is no such process; `tenure ps` lists the JVMs");
  if (process->leader != pid)
    refuse(pid, std::format("that is a thread of process {}; give that number", process->leader));
  if (const std::string obstacle = access_obstacle(*process); !obstacle.empty()) refuse(pid, obstacle);
  return *process;
}

std::optional<Descriptor> connect_to_agent(const Process& process) {
  {
    const ActingAs owner(process);
    if (auto socket = protocol::connect_to_agent(process.pid)) return socket;
  }
  // A JVM with file capabilities hides its descriptors from its own user.
  return process.user != ::geteuid() ? protocol::connect_to_agent(process.pid) : std::nullopt;
}

JvmProcess require_started_jvm(pid_t pid) {
  std::optional<JvmProcess> jvm;
  wait_until(kPatience, [&] {
    jvm = JvmProcess::inspect(require_process(pid));
    return !jvm || !jvm->may_be_starting;
  });
  if (!jvm) refuse(pid, std::format("it is '{}', not a JVM; `tenure ps` lists the JVMs", require_process(pid).name));
  if (!jvm->obstacle.empty()) refuse(pid, jvm->obstacle);
  return *jvm;
}

Descriptor open_path(const Process& process, const std::filesystem::path& path, int flags) {
  const ActingAs owner(process, !process.can_be_inspected());
  return Descriptor(::open(path.c_str(), O_CLOEXEC | flags));
}

// Empty if there is no such file. A link is not followed.
std::optional<bool> is_owned(const Descriptor& folder, const std::string& name, const Process& process, mode_t type) {
  struct stat status{};
  if (::fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
  return status.st_uid == process.user && (status.st_mode & S_IFMT) == type;
}

class AttachListener {
 public:
  explicit AttachListener(const Process& process)
      : process_(process),
        tmp_(open_path(process, process.inside("/tmp"), O_PATH | O_DIRECTORY)),
        name_(attach_socket_path(process).filename()) {
    if (!tmp_)
      refuse(process.pid, "it has no /tmp, where the JVM would put its attach socket; restart it under `tenure run`");
    if (!is_owned(tmp_, name_, process_, S_IFSOCK).value_or(true)) refuse_planted(name_);
  }

  [[nodiscard]] Descriptor connect() const {
    const ActingAs owner(process_);
    if (!is_owned(tmp_, name_, process_, S_IFSOCK).value_or(false)) return Descriptor();
    Descriptor socket = protocol::connect_unix(tmp_.path() + "/" + name_);
    return socket && protocol::peer_of(socket.get()).pid == process_.pid ? std::move(socket) : Descriptor();
  }

  [[nodiscard]] Descriptor start() const {
    // The JVM looks in its working folder first, and dumps its threads if what it finds is not its user's.
    const std::string trigger = std::format(".attach_pid{}", process_.own_pid);
    const Descriptor working_folder = open_path(process_, process_.proc("cwd"), O_PATH | O_DIRECTORY);
    for (const Descriptor* folder : {&working_folder, &tmp_}) {
      if (!is_owned(*folder, trigger, process_, S_IFREG).value_or(true)) refuse_planted(trigger);
    }
    {
      const ActingAs owner(process_);
      const Descriptor made(::openat(tmp_.get(), trigger.c_str(),
                                     O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR));
      if (!made)
        refuse(process_.pid, std::format("its /tmp cannot be written: {}", std::generic_category().message(errno)));
    }
    if (!is_owned(tmp_, trigger, process_, S_IFREG).value_or(false)) refuse_planted(trigger);
    if (::kill(process_.pid, SIGQUIT) != 0)
      protocol::throw_errno(std::format("cannot signal process {}", process_.pid));

    Descriptor socket;
    wait_until(kPatience, [&] {
      socket = connect();
      return socket || is_gone(process_.pid);
    });
    // Without an answer the file must stay: a JVM that gets to the signal late would dump its threads.
    if (socket || is_gone(process_.pid)) ::unlinkat(tmp_.get(), trigger.c_str(), 0);
    if (!socket) refuse(process_.pid, "it did not answer; it may be in a long GC or have exited, so try again");
    return socket;
  }

 private:
  [[noreturn]] void refuse_planted(const std::string& name) const {
    refuse(process_.pid,
           std::format("{} in its /tmp or working folder is a link or belongs to another user; remove it", name));
  }

  const Process& process_;
  Descriptor tmp_;
  std::string name_;
};

// Returns the reply, or nothing if the JVM hung up.
std::string send_load(const Descriptor& socket, const std::string& library, const std::string& options) {
  using namespace std::string_literals;
  const std::string command = "1\0load\0"s + library + "\0true\0"s + options + '\0';
  const timeval patience{.tv_sec = kPatience.count(), .tv_usec = 0};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  ::send(socket.get(), command.data(), command.size(), MSG_NOSIGNAL);
  std::string reply;
  std::array<char, 1024> buffer{};
  for (ssize_t size = 0;
       reply.size() < buffer.size() && (size = ::read(socket.get(), buffer.data(), buffer.size())) > 0;) {
    reply.append(buffer.data(), static_cast<size_t>(size));
  }
  return reply;
}

// The first line is the listener's status; the second is the agent's result, or why it was not called.
std::string failure_in(const std::string& reply) {
  if (reply.empty()) return "it did not reply to the request to load the agent; it may be in a long GC, so try again";
  std::string detail(model::trimmed(reply.substr(std::min(reply.find('\n'), reply.size()))));
  if (detail.starts_with("return code: ")) detail.erase(0, detail.find(':') + 2);
  std::ranges::replace(detail, '\n', ' ');
  constexpr int kAlreadyThere = -5;
  if (int code = 0; std::istringstream(detail) >> code) {
    if (code > 0) return "the agent could not make its socket or thread: " + std::generic_category().message(code);
    return code == 0 || code == kAlreadyThere ? "" : "the agent failed to start; the JVM's stderr has the cause";
  }
  return "it could not load the agent" +
         (detail.empty() ? "; its glibc may be older than 2.17, or a security policy forbids it" : ": " + detail);
}

Descriptor load_agent(const Process& process, const std::string& agent_options) {
  const pid_t pid = process.pid;
  // One at a time: a second SIGQUIT would find the listener up, and dump threads. Only the JVM's user and root can
  // open this folder, so nobody else can hold us up.
  const Descriptor turn = open_path(process, process.proc("fd"), O_RDONLY | O_DIRECTORY);
  if (!wait_until(kPatience, [&] { return ::flock(turn.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; })) {
    refuse(pid, "another tenure is attaching to it; try again");
  }
  std::optional<Descriptor> agent;
  // An agent that is just leaving turns a new load away.
  wait_until(5s, [&] {
    const JvmProcess jvm = require_started_jvm(pid);
    if (!jvm.has_agent) {
      if (jvm.warns_of_agents && !jvm.has_agent_library) {
        tell(
            "the JVM will log a warning about a dynamically loaded agent; start it with -XX:+EnableDynamicAgentLoading "
            "to allow that");
      }
      const LibraryDelivery library(jvm);
      const AttachListener listener(process);
      const Descriptor socket = jvm.listens_for_attach ? listener.connect() : listener.start();
      if (!socket) refuse(pid, "its attach socket does not accept us; run tenure with the JVM's user and group");
      if (const std::string failure = failure_in(send_load(socket, library.name(), agent_options)); !failure.empty())
        refuse(pid, failure);
    }
    agent = connect_to_agent(process);
    return agent.has_value();
  });
  if (!agent) refuse(pid, "the JVM reported success, but no agent answers; the JVM's stderr may have the cause");
  return std::move(*agent);
}

}  // namespace

Descriptor reach_agent(pid_t pid, const std::string& agent_options) {
  const Process process = require_process(pid);
  if (auto socket = connect_to_agent(process)) return std::move(*socket);
  try {
    return load_agent(process, agent_options);
  } catch (const std::runtime_error&) {
    // A JVM on its way out fails in many ways, each of which looks like something else.
    if (wait_until(100ms, [&] { return is_gone(pid); })) refuse(pid, "it has exited");
    throw;
  }
}

}  // namespace tenure::viewer
