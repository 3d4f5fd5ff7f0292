#pragma once

#include <atomic>
#include <optional>

#include "agent/hotspot/vm.h"
#include "agent/sampling/events.h"

namespace tenure::agent {

// Turns a stack, a class or a thread's name into a key. On first sight it copies the names into the journal,
// while the class is sure to be alive. Any number of hooks may call it at once, without a lock: two that meet
// the same new thing both define it, which is harmless. A result is empty if the journal is full.
class NameCapture {
 public:
  // Deeper stacks are cut.
  static constexpr size_t kMaxFrames = 128;

  NameCapture(const hotspot::Vm& vm, Journal& journal);

  std::optional<uint64_t> stack(const char* thread);
  std::optional<uint64_t> object_class(const char* klass);
  std::optional<uint32_t> thread_name(const char* thread);

  // These two are for the end of a pause.
  void forget(Forget what);
  void end_pause(bool may_have_unloaded);

 private:
  // Remembers recent keys. A key that was pushed out is defined again.
  class KnownKeys {
   public:
    explicit KnownKeys(size_t capacity) : keys_(capacity) {}
    [[nodiscard]] bool contains(uint64_t key) const { return keys_[slot(key)].load(std::memory_order_acquire) == key; }
    void add(uint64_t key) { keys_[slot(key)].store(key, std::memory_order_release); }
    void clear();

   private:
    [[nodiscard]] size_t slot(uint64_t key) const { return model::mix(key) & (keys_.size() - 1); }
    std::vector<std::atomic<uint64_t>> keys_;
  };

  [[nodiscard]] uint64_t salt() const;
  // Rare, and so kept out of the hooks' own code.
  [[gnu::noinline]] bool define_stack(uint64_t key, std::span<const hotspot::MachineFrame> frames, bool cut);
  [[gnu::noinline]] bool define_class(uint64_t key, const char* klass);
  [[gnu::noinline]] bool define_thread(uint32_t key, std::string_view bytes, bool is_utf16);

  const hotspot::Vm& vm_;
  Journal& journal_;
  KnownKeys stacks_{32768};
  KnownKeys frames_{65536};
  KnownKeys classes_and_threads_{8192};
  uint64_t unloadings_ = 1;
  uint32_t collections_seen_;
};

}  // namespace tenure::agent
