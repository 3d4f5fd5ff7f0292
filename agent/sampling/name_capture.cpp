#include "agent/sampling/name_capture.h"

#include <algorithm>
#include <array>
#include <bit>

namespace tenure::agent {
namespace {

constexpr size_t kDefinitionBytes = 512;
constexpr size_t kSourceFrameBytes = 224;
constexpr size_t kMaxThreadNameBytes = 512;

}  // namespace

void NameCapture::KnownKeys::clear() {
  for (std::atomic<uint64_t>& key : keys_) key.store(0, std::memory_order_relaxed);
}

NameCapture::NameCapture(const hotspot::Vm& vm, Journal& journal)
    : vm_(vm), journal_(journal), collections_seen_(vm.heap->total_collections()) {}

// A collection that posted no events may have unloaded classes too.
uint64_t NameCapture::salt() const {
  return model::mix(unloadings_ << 32U | (vm_.heap->total_collections() - collections_seen_));
}

void NameCapture::end_pause(bool may_have_unloaded) {
  if (may_have_unloaded) ++unloadings_;
  collections_seen_ = vm_.heap->total_collections();
}

void NameCapture::forget(Forget what) {
  if (what == Forget::nothing) return;
  stacks_.clear();
  classes_and_threads_.clear();
  if (what == Forget::everything) frames_.clear();
}

std::optional<uint64_t> NameCapture::stack(const char* thread) {
  std::array<hotspot::MachineFrame, kMaxFrames> buffer;  // NOLINT(*-member-init): the walk fills what it returns
  const auto [frames, cut] = vm_.walker.walk(thread, salt(), buffer);
  uint64_t key = cut ? 2 : 1;
  // A sum, so that one frame's hash need not wait for the last.
  for (size_t depth = 0; depth < frames.size(); ++depth)
    key += model::mix(frames[depth].key + depth * model::Random::kStep);
  return stacks_.contains(key) || define_stack(key, frames, cut) ? std::optional(key) : std::nullopt;
}

bool NameCapture::define_stack(uint64_t key, std::span<const hotspot::MachineFrame> frames, bool cut) {
  StackDefinition definition{.key = key, .cut = cut};
  definition.frame_keys.reserve(frames.size());
  size_t bytes = kDefinitionBytes + frames.size() * sizeof(uint64_t);
  for (const hotspot::MachineFrame& frame : frames) {
    definition.frame_keys.push_back(frame.key);
    if (frames_.contains(frame.key) || std::ranges::contains(definition.new_frames, frame.key, &FrameDefinition::key))
      continue;
    definition.new_frames.push_back({frame.key, vm_.walker.describe(frame)});
    bytes += definition.new_frames.back().frames.size() * kSourceFrameBytes;
  }
  // Only what is already in the journal may count as known, or another thread's sample could overtake it.
  std::vector<uint64_t> new_keys;
  for (const FrameDefinition& frame : definition.new_frames) new_keys.push_back(frame.key);
  if (!journal_.add(std::move(definition), bytes)) return false;
  for (const uint64_t frame_key : new_keys) frames_.add(frame_key);
  stacks_.add(key);
  return true;
}

std::optional<uint64_t> NameCapture::object_class(const char* klass) {
  const uint64_t key = std::bit_cast<uint64_t>(klass) ^ salt();
  return classes_and_threads_.contains(key) || define_class(key, klass) ? std::optional(key) : std::nullopt;
}

bool NameCapture::define_class(uint64_t key, const char* klass) {
  ClassDefinition definition{key, vm_.objects.describe(klass)};
  const size_t bytes = kDefinitionBytes + definition.description.fields.size() * kSourceFrameBytes / 2;
  if (!journal_.add(std::move(definition), bytes)) return false;
  classes_and_threads_.add(key);
  return true;
}

std::optional<uint32_t> NameCapture::thread_name(const char* thread) {
  const auto [whole, is_utf16] = vm_.threads.name(thread);
  const std::string_view bytes = whole.substr(0, kMaxThreadNameBytes);
  const auto key = static_cast<uint32_t>(std::hash<std::string_view>()(bytes) << 2U | (is_utf16 ? 3U : 1U));
  return classes_and_threads_.contains(key) || define_thread(key, bytes, is_utf16) ? std::optional(key) : std::nullopt;
}

bool NameCapture::define_thread(uint32_t key, std::string_view bytes, bool is_utf16) {
  std::u16string name;
  for (size_t i = 0; i < bytes.size(); i += is_utf16 ? 2 : 1)
    name += is_utf16 ? hotspot::load<char16_t>(&bytes[i]) : hotspot::load<uint8_t>(&bytes[i]);
  if (!journal_.add(ThreadDefinition{key, std::move(name)}, kDefinitionBytes + 2 * bytes.size())) return false;
  classes_and_threads_.add(key);
  return true;
}

}  // namespace tenure::agent
