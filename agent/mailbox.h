#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "model/process_state.h"

namespace tenure::agent {

// How the JVM's threads tell the agent's thread of an exit or an OutOfMemoryError, and wait a bounded time for
// the recording to be written. It outlives every session.
class Mailbox {
 public:
  enum class Exit : uint8_t {
    none,
    orderly,  // JNI still works
    abrupt,   // exit() was called with the JVM running
  };
  struct Mail {
    Exit exit{};
    std::vector<model::ExhaustionKind> exhaustions;
  };

  void post_exit(Exit exit);
  // Only the first of each kind is waited for.
  void post_exhaustion(model::ExhaustionKind kind);

  // For the agent's thread. `wake` is called with the lock held, and so never after `close`.
  void open(std::function<void()> wake);
  Mail take();
  // The mail that was last taken has been acted on.
  void acknowledge();
  void close();

 private:
  void wait_for_reply(std::unique_lock<std::mutex>& lock, std::chrono::milliseconds patience);

  std::mutex mutex_;
  std::condition_variable replied_;
  std::function<void()> wake_;
  Mail mail_;
  bool exiting_ = false;
  std::vector<model::ExhaustionKind> reported_;
  uint64_t posted_ = 0;
  uint64_t taken_ = 0;
  uint64_t acknowledged_ = 0;
};

}  // namespace tenure::agent
