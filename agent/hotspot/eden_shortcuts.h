#pragma once

#include <vector>

#include "agent/hotspot/frame_walker.h"
#include "agent/hotspot/vm_flags.h"
#include "model/pinned.h"

namespace tenure::agent::hotspot {

// On JDK 8 (x86-64, 8u112 to 8u472), two kinds of generated code take memory from Eden without calling the
// VM, and so without being sampled: C1's allocation stubs and the interpreter's `new`. While this object
// lives, one instruction in each is a jump to that code's own slow path.
class EdenShortcuts : Pinned {
 public:
  // Changes nothing and throws `Unsupported` if the code is not the known one.
  EdenShortcuts(const VmStructs& structs, const VmFlags& flags, AddressRange interpreter);
  ~EdenShortcuts();

 private:
  struct Patch {
    Address at = nullptr;
    std::vector<char> other;  // the bytes that are not in place now
    void swap();
  };

  void plan_c1_stubs(const VmStructs& structs);
  void plan_interpreter(const VmStructs& structs, AddressRange interpreter);
  void plan_jump(std::initializer_list<Address> instructions, const char* target);

  const VmFlags& flags_;
  bool fast_refill_was_on_;
  std::vector<Patch> patches_;
};

}  // namespace tenure::agent::hotspot
