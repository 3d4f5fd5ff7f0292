#include "viewer-cli/attach/library_delivery.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <cstdlib>

#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"

namespace tenure::viewer {
namespace {

namespace fs = std::filesystem;
using protocol::Descriptor;

constexpr const char* kLibraryName = "libtenure.so";

bool can_read_our_descriptors(const Process& process) {
  std::error_code unknown;
  const auto shares = [&](const char* entry) {
    return fs::equivalent(process.proc(entry), fs::path("/proc/self") / entry, unknown);
  };
  const auto capabilities = [](const std::string& status) { return status.substr(status.find("CapPrm:") + 1, 24); };
  return process.user == ::geteuid() && process.group == ::getegid() && shares("ns/pid") && shares("ns/mnt") &&
         shares("root") &&
         capabilities(read_file(process.proc("status"))) == capabilities(read_file("/proc/self/status"));
}

// Others may add to a sticky folder, but cannot rename what is ours.
bool is_safe_for_code(const Descriptor& folder, const Process& process) {
  struct stat status{};
  struct statvfs mount{};
  if (!folder || ::fstat(folder.get(), &status) != 0 || ::statvfs(folder.path().c_str(), &mount) != 0) return false;
  const bool shared = (status.st_mode & (S_IWGRP | S_IWOTH)) != 0;
  const bool sticky = (status.st_mode & S_ISVTX) != 0;
  struct stat root{};
  ::stat(process.proc("root").c_str(), &root);  // its owner is root inside a user namespace
  const bool trusted_owner = status.st_uid == 0 || status.st_uid == process.user || status.st_uid == root.st_uid;
  return (mount.f_flag & (ST_NOEXEC | ST_RDONLY)) == 0 && trusted_owner && (!shared || sticky);
}

}  // namespace

LibraryDelivery::LibraryDelivery(const JvmProcess& jvm) : process_(jvm.process) {
  // The loader finds a library that it already has by its soname, wherever that came from.
  if (jvm.has_agent_library) {
    name_ = kLibraryName;
    return;
  }
  if (can_read_our_descriptors(process_)) {
    // The folder's descriptor, not the file's: HotSpot overruns a buffer on a file name shorter than "lib.so".
    parent_ = Descriptor(::open(agent_library().parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!parent_) protocol::throw_errno("cannot read " + agent_library().string());
    name_ = std::format("/proc/{}/fd/{}/{}", ::getpid(), parent_.get(), kLibraryName);
    return;
  }
  const std::string bytes = read_file(agent_library());
  for (const char* folder : {"/tmp", "/var/tmp", "/dev/shm"}) {
    const ActingAs owner(process_, !process_.can_be_inspected());
    parent_ = Descriptor(::open(process_.inside(folder).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!is_safe_for_code(parent_, process_)) continue;
    copy_into(folder, bytes);
    return;
  }
  fail(
      "cannot hand the agent to process {}: its /tmp, /var/tmp and /dev/shm are missing, read-only, noexec or open to "
      "tampering; run tenure as {} beside it, in the same container",
      process_.pid, user_name(process_.user));
}

void LibraryDelivery::copy_into(const std::string& folder, const std::string& bytes) {
  const ActingAs owner(process_);
  std::string made = parent_.path() + "/.tenure-XXXXXX";
  if (::mkdtemp(made.data()) == nullptr) protocol::throw_errno("cannot copy the agent into the JVM's " + folder);
  const std::string copy = made + "/" + kLibraryName;
  const Descriptor file(::open(copy.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IXUSR));
  if (!file || !protocol::write_all(file.get(), bytes)) {
    const std::error_code cause(errno, std::generic_category());
    ::unlink(copy.c_str());
    ::rmdir(made.c_str());
    throw std::system_error(cause, "cannot copy the agent into the JVM's " + folder);
  }
  private_folder_ = made;
  name_ = fs::path(folder) / fs::path(made).filename() / kLibraryName;
}

LibraryDelivery::~LibraryDelivery() try {
  if (private_folder_.empty()) return;
  const ActingAs owner(process_);
  ::unlink((private_folder_ + "/" + kLibraryName).c_str());
  ::rmdir(private_folder_.c_str());
} catch (const std::exception& error) {
  tell(error.what());
  return;
}

}  // namespace tenure::viewer
