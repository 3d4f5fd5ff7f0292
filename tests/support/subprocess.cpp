#include "tests/support/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <iterator>
#include <sstream>
#include <thread>

#include "viewer-cli/io.h"

namespace tenure::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

class ScratchFolder : Pinned {
 public:
  ScratchFolder() {
    ::mkdtemp(path_.data());
    fs::permissions(path_, fs::perms::all | fs::perms::sticky_bit);
    fs::current_path(path_);  // where a crashed JVM leaves its log
  }
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  fs::path next(const std::string& suffix) { return fs::path(path_) / ("f" + std::to_string(++count_) + suffix); }

 private:
  std::string path_ = "/var/tmp/tenure-test-XXXXXX";
  int count_ = 0;
};

}  // namespace

Words words(const std::string& text) {
  std::istringstream input(text);
  return {std::istream_iterator<std::string>(input), {}};
}

Words operator+(Words first, const Words& second) {
  first.append_range(second);
  return first;
}

fs::path scratch_path(const std::string& suffix) {
  static ScratchFolder folder;
  return folder.next(suffix);
}

void write_file(const fs::path& path, const std::string& bytes) { std::ofstream(path, std::ios::binary) << bytes; }

bool eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + 2min;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(5ms);
  }
  return true;
}

Subprocess::Subprocess(const Words& command, const std::string& input) {
  const fs::path in_path = input.empty() ? "/dev/null" : scratch_path();
  if (!input.empty()) write_file(in_path, input);
  posix_spawn_file_actions_t files{};
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, in_path.c_str(), O_RDONLY, 0);
  ::posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, out_path_.c_str(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  ::posix_spawn_file_actions_addopen(&files, STDERR_FILENO, err_path_.c_str(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  // A shell starts its background jobs with some signals ignored, and children would inherit that.
  posix_spawnattr_t attributes{};
  ::posix_spawnattr_init(&attributes);
  sigset_t all{};
  ::sigfillset(&all);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  Words owned = command;
  std::vector<char*> pointers(owned.size() + 1);
  std::ranges::transform(owned, pointers.begin(), [](std::string& word) { return word.data(); });
  const int error = ::posix_spawnp(&pid_, pointers[0], &files, &attributes, pointers.data(), environ);
  ::posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);
}

Subprocess::~Subprocess() {
  if (!is_running()) return;
  signal(SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

std::string Subprocess::out() const { return viewer::read_file(out_path_); }

std::string Subprocess::err() const { return viewer::read_file(err_path_); }

bool Subprocess::is_running() {
  if (int status = 0; !status_ && ::waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !status_;
}

void Subprocess::signal(int number) const { ::kill(pid_, number); }

void Subprocess::await_output(const std::string& text) {
  const auto has_it = [&] { return out().contains(text); };
  eventually([&] { return has_it() || !is_running(); });
  if (!has_it()) throw std::runtime_error("no '" + text + "' in: " + out() + err());
}

Outcome Subprocess::wait() {
  if (!eventually([this] { return !is_running(); })) throw std::runtime_error("a process hangs: " + out());
  return {status_.value_or(0), out(), err()};
}

bool has_tool(const std::string& name) {
  const bool found = shell("command -v " + name).status == 0;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment
  if (!found && std::getenv("CI") != nullptr) throw std::runtime_error(name + " is missing");
  return found;
}

Outcome run(const Words& command, const std::string& input) { return Subprocess(command, input).wait(); }
Words tenure_command(const Words& arguments) { return Words{TENURE_BUILD "/bin/tenure"} + arguments; }
Outcome tenure(const Words& arguments) { return run(tenure_command(arguments)); }
Outcome shell(const std::string& script) { return run({"bash", "-o", "pipefail", "-c", script}); }

}  // namespace tenure::test
