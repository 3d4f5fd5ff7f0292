#pragma once

#include <span>
#include <vector>

#include "agent/hotspot/classes.h"

namespace tenure::agent::hotspot {

// One frame on the machine stack. A compiled one stands for every method inlined at that point.
struct MachineFrame {
  uint64_t key;      // the same key always means the same source frames
  const char* code;  // an nmethod, or an interpreted Method
  int32_t position;  // the pc's offset, or the bci
  bool compiled;
};

struct AddressRange {
  Address low = nullptr;
  Address high = nullptr;
  [[nodiscard]] bool contains(const char* address) const { return address >= low && address < high; }
  [[nodiscard]] size_t bytes() const { return static_cast<size_t>(high - low); }
};

// Walks the Java frames of a thread that has left Java code: the caller's own, or any thread's in a pause.
// It takes no lock, makes no method ids and cannot reach a safepoint.
class FrameWalker {
 public:
  FrameWalker(const VmStructs& structs, const Classes& classes, const ReleaseTraits& traits);

  struct Walk {
    std::span<const MachineFrame> frames;  // top frame first
    bool cut = false;                      // there are more: no room, or a virtual thread's that lie frozen in the heap
  };

  // Fills `frames`. A Method's address can be reused after its
  // class is unloaded, so `salt` must change whenever that may have happened.
  Walk walk(const char* thread, uint64_t salt, std::span<MachineFrame> frames) const;

  // Innermost first.
  [[nodiscard]] std::vector<SourceFrame> describe(const MachineFrame& frame) const;
  // The outermost method.
  [[nodiscard]] const char* method_of(const MachineFrame& frame) const {
    return frame.compiled ? pointer_at(frame.code, method_) : frame.code;
  }

  [[nodiscard]] std::vector<AddressRange> committed_code() const;
  [[nodiscard]] AddressRange interpreter() const { return interpreter_; }

 private:
  struct Registers {
    Address sp = nullptr;
    Address fp = nullptr;
    Address pc = nullptr;
  };

  [[nodiscard]] Registers from_anchor(const char* anchor) const;
  [[nodiscard]] Address blob_at(const char* pc) const;
  [[nodiscard]] MachineFrame interpreted_frame(const Registers& at, uint64_t salt) const;
  [[nodiscard]] MachineFrame compiled_frame(const char* blob, const Registers& at) const;
  [[nodiscard]] int32_t scope_at(const MachineFrame& frame) const;

  // Where a part of an nmethod lies: at a pointer that it holds, or else at itself, plus an offset that it holds.
  struct Part {
    std::optional<Offset> pointer;
    std::optional<Offset> offset;
    [[nodiscard]] const char* in(const char* blob) const {
      return (pointer ? pointer_at(blob, *pointer) : blob) + (offset ? load<int32_t>(blob, *offset) : 0);
    }
  };
  struct CodeHeap {
    AddressRange reserved;
    const char* committed_end;  // the field
    const uint8_t* segment_map;
    uint32_t segment_shift;
  };

  void find_parts(const VmStructs& structs);
  void find_code_heaps(const VmStructs& structs);

  const Classes& classes_;
  Offset interpreter_bytecode_;
  AddressRange interpreter_;
  std::vector<CodeHeap> code_heaps_;
  Address call_stub_return_;
  Offset anchor_, stack_base_, last_sp_, last_fp_, last_pc_, wrapper_anchor_;
  Offset block_bytes_, blob_name_, frame_words_, method_, compile_id_, original_pc_;
  Part code_, deopt_handler_, deopt_mh_handler_, metadata_, scopes_data_, scopes_pcs_, scopes_pcs_end_;
  Offset pc_desc_bytes_, pc_desc_offset_, pc_desc_scope_;
};

}  // namespace tenure::agent::hotspot
