#pragma once

#include "agent/options.h"
#include "agent/transport/feed.h"
#include "protocol/descriptor.h"

namespace tenure::agent {

// Writes the stream to the `file=` path. A part that has grown by `rotate_bytes` is closed and renamed to
// PATH.1, PATH.2 and so on; the next begins with the state so far, so each opens alone.
class FileSink {
 public:
  FileSink(model::Profile& profile, Options options, protocol::Descriptor file);

  // After a failed write it says so once, and does nothing more.
  void pump(Clock::time_point now);
  void flush_summary();
  void finish(const model::End& end);

 private:
  void write_pending();
  void rotate();

  model::Profile& profile_;
  Options options_;
  protocol::Descriptor file_;
  std::unique_ptr<Feed> feed_;
  uint64_t bytes_ = 0;
  std::optional<uint64_t> opening_bytes_;
  uint64_t parts_ = 0;
  std::deque<std::string> own_parts_;
};

}  // namespace tenure::agent
