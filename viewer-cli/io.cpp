#include "viewer-cli/io.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <sstream>

#include "protocol/descriptor.h"
#include "protocol/framing.h"
#include "viewer-cli/errors.h"
#include "viewer-cli/report/format.h"

namespace tenure::viewer {
namespace {

volatile std::sig_atomic_t interrupt_seen = 0;

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

std::string read_small_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kMiB + 1, '\0');
  text.resize(static_cast<size_t>(file.read(text.data(), std::ssize(text)).gcount()));
  if (!file.eof() && text.empty()) protocol::throw_errno("cannot read " + path);
  if (text.size() > kMiB) fail("cannot read {}: it is over the limit of 1 MB", path);
  if (text.contains('\0')) fail("cannot read {}: it is not UTF-8 text; if it is UTF-16, save it as UTF-8", path);
  return text;
}

void write_output(const std::string& path, std::string_view bytes) {
  if (path.empty() || path == "-") {
    if (!protocol::write_all(STDOUT_FILENO, bytes)) protocol::throw_errno("cannot write the output");
    return;
  }
  std::array<char, protocol::kMagic.size()> start{};
  if (std::filesystem::is_regular_file(path)) std::ifstream(path).read(start.data(), start.size());
  if (std::string_view(start.data(), start.size()) == protocol::kMagic) {
    fail("will not overwrite the recording {}; give another name after -o", path);
  }
  const protocol::Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file || !protocol::write_all(file.get(), bytes)) protocol::throw_errno("cannot write " + path);
}

void tell(std::string_view message) { protocol::write_all(STDERR_FILENO, "tenure: " + printable(message) + "\n"); }

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupt_seen = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before{};
    ::sigaction(signal, nullptr, &before);
    // nohup means it.
    if (signal != SIGHUP || before.sa_handler != SIG_IGN) ::sigaction(signal, &action, nullptr);
  }
}

bool interrupted() { return interrupt_seen != 0; }

std::filesystem::path packaged(const std::string& name) {
  const std::filesystem::path file = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / name;
  if (!std::filesystem::exists(file))
    fail("{} is missing; keep the package's bin and lib folders together", file.string());
  return file;
}

void become(std::vector<std::string> command) {
  std::vector<char*> pointers(command.size() + 1);
  std::ranges::transform(command, pointers.begin(), [](std::string& word) { return word.data(); });
  ::execvp(pointers[0], pointers.data());
  fail("cannot run {}: {}", command[0], std::generic_category().message(errno));
}

}  // namespace tenure::viewer
