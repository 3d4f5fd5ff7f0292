#include "viewer-cli/attach/process.h"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <sstream>

#include "protocol/descriptor.h"
#include "viewer-cli/io.h"

namespace tenure::viewer {
namespace {

std::vector<std::string> nul_separated(const std::filesystem::path& path) {
  std::istringstream text(read_file(path));
  std::vector<std::string> items;
  for (std::string item; std::getline(text, item, '\0');) items.push_back(item);
  return items;
}

}  // namespace

std::optional<Process> Process::find(pid_t pid) {
  Process process{.pid = pid, .own_pid = pid};
  std::istringstream status(read_file(process.proc("status")));
  for (std::string line; std::getline(status, line);) {
    std::istringstream fields(line);
    std::string key;
    fields >> key;
    if (key == "Name:") std::getline(fields >> std::ws, process.name);
    if (key == "State:") fields >> process.state;
    if (key == "Tgid:") fields >> process.leader;
    if (key == "Uid:") fields >> process.user >> process.user;  // the effective one comes second
    if (key == "Gid:") fields >> process.group >> process.group;
    for (pid_t inner = 0; key == "NStgid:" && fields >> inner;) process.own_pid = inner;
    if (uint64_t caught = 0; key == "SigCgt:" && fields >> std::hex >> caught) {
      process.catches_sigquit = (caught & (1U << (SIGQUIT - 1U))) != 0;
    }
  }
  return process.leader == 0 ? std::nullopt : std::optional(process);
}

std::filesystem::path Process::proc(std::string_view entry) const {
  return std::filesystem::path("/proc") / std::to_string(pid) / entry;
}

std::filesystem::path Process::inside(const std::filesystem::path& path) const {
  if (path.is_relative()) return proc("cwd") / path;
  // The kernel would follow an absolute link from our root, not from the process's.
  std::filesystem::path result = proc("root");
  for (const std::filesystem::path& part : path.relative_path()) {
    std::error_code not_a_link;
    const std::filesystem::path target = std::filesystem::read_symlink(result / part, not_a_link);
    result = target.is_absolute() ? proc("root") / target.relative_path() : result / part;
  }
  return result;
}

std::vector<std::string> Process::arguments() const { return nul_separated(proc("cmdline")); }

std::string Process::variable(std::string_view variable_name) const {
  const std::string prefix = std::string(variable_name) + "=";
  for (const std::string& entry : nul_separated(proc("environ"))) {
    if (entry.starts_with(prefix)) return entry.substr(prefix.size());
  }
  return "";
}

std::chrono::duration<double> Process::age() const {
  // The second field is the name, which can hold anything. The start, in ticks since boot, is the 22nd.
  const std::string stat = read_file(proc("stat"));
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  std::string skipped;
  for (int field = 3; field < 22; ++field) fields >> skipped;
  double started = 0;
  fields >> started;
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec) -
         std::chrono::duration<double>(started / static_cast<double>(::sysconf(_SC_CLK_TCK)));
}

bool Process::can_be_inspected() const {
  std::error_code denied;
  return !std::filesystem::read_symlink(proc("root"), denied).empty();
}

ActingAs::ActingAs(const Process& process, bool wanted) : group_(::getegid()) {
  if (!wanted || ::geteuid() != 0 || (process.user == 0 && process.group == group_)) return;
  if (::setegid(process.group) != 0 || ::seteuid(process.user) != 0)
    protocol::throw_errno("cannot act as user " + user_name(process.user));
  switched_ = true;
}

ActingAs::~ActingAs() {
  if (switched_ && (::seteuid(0) != 0 || ::setegid(group_) != 0)) std::abort();
}

std::string user_name(uid_t user) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  ::getpwuid_r(user, &entry, buffer.data(), buffer.size(), &found);
  return found == nullptr ? std::to_string(user) : found->pw_name;
}

}  // namespace tenure::viewer
