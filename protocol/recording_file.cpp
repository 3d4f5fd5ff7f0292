#include "protocol/recording_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <cstdio>

#include "protocol/framing.h"

namespace tenure::protocol {
namespace {

constexpr mode_t kOwnerOnly = 0600;

// Returns the file, locked. Opening does not wait for the reader of a pipe.
Descriptor open_locked(const std::string& path, struct stat& status) {
  const std::string failure = "cannot write " + path;
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK, kOwnerOnly));
  if (!file && errno == ELOOP) throw std::runtime_error(failure + ": it is a symbolic link; name the file itself");
  if (!file || ::fstat(file.get(), &status) != 0 || ::fcntl(file.get(), F_SETFL, 0) != 0) throw_errno(failure);
  if (S_ISCHR(status.st_mode)) return file;
  if (status.st_uid != ::geteuid()) throw std::runtime_error(failure + ": it belongs to another user");
  if (status.st_nlink > 1) throw std::runtime_error(failure + ": it has a second hard link");
  if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw std::runtime_error(failure + ": another recording is being written to it; put %p in the name");
  }
  return file;
}

bool holds_recording(const Descriptor& file) {
  const Descriptor reader(::open(file.path().c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, kMagic.size()> start{};
  return ::read(reader.get(), start.data(), start.size()) > 0 && std::string_view(start.data(), start.size()) == kMagic;
}

}  // namespace

Descriptor create_recording_file(const std::string& path) {
  struct stat status{};
  Descriptor file = open_locked(path, status);
  if (!S_ISREG(status.st_mode)) return file;
  if (status.st_size > 0 && holds_recording(file)) {
    if (std::rename(path.c_str(), (path + ".previous").c_str()) != 0) throw_errno("cannot set aside the old " + path);
    file = open_locked(path, status);
  }
  if (::fchmod(file.get(), kOwnerOnly) != 0 || ::ftruncate(file.get(), 0) != 0) throw_errno("cannot write " + path);
  return file;
}

}  // namespace tenure::protocol
