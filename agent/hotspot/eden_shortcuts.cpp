#include "agent/hotspot/eden_shortcuts.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <string>

namespace tenure::agent::hotspot {
namespace {

using namespace std::string_literals;

constexpr size_t kCacheLine = 64;
constexpr Offset kJumpBytes = 5;
constexpr Offset kBranchBytes = 6;
constexpr std::string_view kBranchIfAbove = "\x0F\x87";
constexpr std::string_view kBranchIfLessOrEqual = "\x0F\x8E";

enum class Register : uint8_t { rcx = 1, rbx = 3 };

// cmp REGISTER, [r15 + offset]; r15 holds the thread.
std::string compare_with_thread(Register value, Offset offset) {
  const unsigned operand = static_cast<unsigned>(value) << 3U;
  if (offset <= INT8_MAX) return "\x49\x3B"s + static_cast<char>(0x47U | operand) + static_cast<char>(offset);
  const auto bytes = std::bit_cast<std::array<char, 4>>(static_cast<int32_t>(offset));
  return "\x49\x3B"s + static_cast<char>(0x87U | operand) + std::string(bytes.begin(), bytes.end());
}

std::vector<Address> find_all(AddressRange code, std::string_view pattern) {
  const std::string_view text(code.low, code.bytes());
  std::vector<Address> found;
  for (size_t at = text.find(pattern); at != std::string_view::npos; at = text.find(pattern, at + 1)) {
    found.push_back(code.low + at);
  }
  return found;
}

// The branch that follows the only place where `before` and `branch` stand together.
Address only_branch(AddressRange code, const std::string& before, std::string_view branch) {
  const std::vector<Address> found = find_all(code, before + std::string(branch));
  self_check(found.size() == 1, "its allocation code is not the known one");
  return found.front() + before.size();
}

Address target_of(Address branch) { return branch + kBranchBytes + load<int32_t>(branch, 2); }

size_t line_offset(const char* address) { return std::bit_cast<uintptr_t>(address) % kCacheLine; }

}  // namespace

// One store inside one cache line: a core that runs this code sees the old instruction or the new one.
void EdenShortcuts::Patch::swap() {
  const size_t lead = line_offset(at) - std::min(line_offset(at), kCacheLine - kWordBytes);
  Address window = at - lead;
  auto bytes = load<std::array<char, kWordBytes>>(window);
  std::swap_ranges(other.begin(), other.end(), bytes.begin() + lead);
  auto word = std::bit_cast<uint64_t>(bytes);
  asm volatile("xchgq %0, (%1)" : "+r"(word) : "r"(window) : "memory");
}

// Any one of the adjacent `instructions` will do, and at most one of them crosses a cache line.
void EdenShortcuts::plan_jump(std::initializer_list<Address> instructions, const char* target) {
  const auto* at =
      std::ranges::find_if(instructions, [](Address start) { return line_offset(start) + kJumpBytes <= kCacheLine; });
  self_check(at != instructions.end(), "its allocation code cannot be changed in one step");
  std::vector<char> jump(kJumpBytes, '\xE9');
  store(jump.data(), 1, static_cast<int32_t>(target - (*at + kJumpBytes)));
  patches_.push_back({*at, jump});
}

void EdenShortcuts::plan_c1_stubs(const VmStructs& structs) {
  if (!structs.has("Runtime1::_blobs")) return;
  const Offset waste_limit =
      structs.offset("Thread::_tlab") + structs.offset("ThreadLocalAllocBuffer::_refill_waste_limit");
  const std::string compare = compare_with_thread(Register::rcx, waste_limit);
  constexpr size_t kAllocationStubsAreAmongFirst = 16;
  for (size_t i = 0; i < kAllocationStubsAreAmongFirst; ++i) {
    Address blob = pointer_at(structs.address("Runtime1::_blobs") + i * kWordBytes);
    if (blob == nullptr) continue;
    const std::string_view name = pointer_at(blob, structs.offset("CodeBlob::_name"));
    if (!name.starts_with("fast_new_instance") && !name.starts_with("new_type_array") &&
        !name.starts_with("new_object_array"))
      continue;
    const AddressRange code{blob + load<int32_t>(blob, structs.offset("CodeBlob::_code_offset")),
                            blob + load<int32_t>(blob, structs.offset("CodeBlob::_data_offset"))};
    // Stubs that were generated while the flag was off have no shortcut.
    if (find_all(code, compare).empty()) continue;

    // The stub has written nothing yet when it tests the waste limit. Its slow path is where its own
    // "Eden is full" exits go.
    Address branch = only_branch(code, compare, kBranchIfLessOrEqual);
    std::map<Address, int> exits;
    for (Address exit : find_all({branch, code.high - kBranchBytes}, kBranchIfAbove)) ++exits[target_of(exit)];
    std::erase_if(exits, [&](const auto& exit) { return exit.second < 3 || !code.contains(exit.first); });
    self_check(exits.size() == 1, "C1's allocation stubs have no clear slow path");
    const bool compare_holds_jump = compare.size() >= kJumpBytes;
    plan_jump({branch, compare_holds_jump ? branch - compare.size() : branch}, exits.begin()->first);
  }
}

void EdenShortcuts::plan_interpreter(const VmStructs& structs, AddressRange interpreter) {
  const Offset tlab_end = structs.offset("Thread::_tlab") + structs.offset("ThreadLocalAllocBuffer::_end");
  Address tlab_is_full = only_branch(interpreter, compare_with_thread(Register::rbx, tlab_end), kBranchIfAbove);
  Address shortcut = target_of(tlab_is_full);
  constexpr Offset kShortcutBytes = 48;
  Address eden_is_full = only_branch({shortcut, shortcut + kShortcutBytes}, "\x49\x3B\x1B", kBranchIfAbove);
  // The shortcut opens by loading a 64-bit address, which is long enough to hold a jump.
  const bool opens_with_load = std::string_view(shortcut, 2) == "\x49\xBA";
  plan_jump({eden_is_full, opens_with_load ? shortcut : eden_is_full}, target_of(eden_is_full));
}

EdenShortcuts::EdenShortcuts(const VmStructs& structs, const VmFlags& flags, AddressRange interpreter)
    : flags_(flags), fast_refill_was_on_(flags.is_on("FastTLABRefill")) {
  if (!flags.is_on("UseG1GC") && !flags.is_on("CMSIncrementalMode")) {
    plan_c1_stubs(structs);
    plan_interpreter(structs, interpreter);
  }
  // For stubs that are yet to be generated.
  flags_.set("FastTLABRefill", false);
  for (Patch& patch : patches_) patch.swap();
}

EdenShortcuts::~EdenShortcuts() {
  for (Patch& patch : patches_) patch.swap();
  flags_.set("FastTLABRefill", fast_refill_was_on_);
}

}  // namespace tenure::agent::hotspot
