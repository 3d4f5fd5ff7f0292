#include "agent/mailbox.h"

#include <algorithm>
#include <utility>

namespace tenure::agent {

using namespace std::chrono_literals;

void Mailbox::wait_for_reply(std::unique_lock<std::mutex>& lock, std::chrono::milliseconds patience) {
  const uint64_t mine = ++posted_;
  wake_();
  replied_.wait_for(lock, patience, [&] { return acknowledged_ >= mine; });
}

void Mailbox::post_exit(Exit exit) {
  std::unique_lock lock(mutex_);
  if (!wake_ || std::exchange(exiting_, true)) return;
  mail_.exit = exit;
  wait_for_reply(lock, 1000ms);
}

void Mailbox::post_exhaustion(model::ExhaustionKind kind) {
  std::unique_lock lock(mutex_);
  if (!wake_ || std::ranges::contains(reported_, kind)) return;
  reported_.push_back(kind);
  mail_.exhaustions.push_back(kind);
  wait_for_reply(lock, 500ms);
}

void Mailbox::open(std::function<void()> wake) {
  const std::scoped_lock lock(mutex_);
  wake_ = std::move(wake);
  reported_.clear();
  mail_ = {};
}

Mailbox::Mail Mailbox::take() {
  const std::scoped_lock lock(mutex_);
  taken_ = posted_;
  return std::exchange(mail_, {});
}

void Mailbox::acknowledge() {
  const std::scoped_lock lock(mutex_);
  acknowledged_ = taken_;
  replied_.notify_all();
}

void Mailbox::close() {
  const std::scoped_lock lock(mutex_);
  wake_ = nullptr;
  acknowledged_ = posted_;
  replied_.notify_all();
}

}  // namespace tenure::agent
