#include "agent/hotspot/frame_walker.h"

#include <bit>

namespace tenure::agent::hotspot {
namespace {

// x86-64 frame slots, in bytes from the frame pointer. HotSpot does not export them.
constexpr Offset kWord = kWordBytes;
constexpr Offset kReturnAddress = 1 * kWord;
constexpr Offset kInterpreterSenderSp = -1 * kWord;
constexpr Offset kInterpreterMethod = -3 * kWord;
constexpr Offset kCallWrapper = -6 * kWord;

constexpr uint8_t kFreeSegment = 0xFF;

}  // namespace

FrameWalker::FrameWalker(const VmStructs& structs, const Classes& classes, const ReleaseTraits& traits)
    : classes_(classes),
      interpreter_bytecode_(traits.interpreter_bytecode_slot * kWord),
      call_stub_return_(pointer_at(structs.address("StubRoutines::_call_stub_return_address"))),
      anchor_(structs.offset("JavaThread::_anchor")),
      stack_base_(structs.offset("JavaThread::_stack_base")),
      last_sp_(structs.offset("JavaFrameAnchor::_last_Java_sp")),
      last_fp_(structs.offset("JavaFrameAnchor::_last_Java_fp")),
      last_pc_(structs.offset("JavaFrameAnchor::_last_Java_pc")),
      wrapper_anchor_(structs.offset("JavaCallWrapper::_anchor")),
      block_bytes_(structs.size("HeapBlock")),
      blob_name_(structs.offset("CodeBlob::_name")),
      frame_words_(structs.offset("CodeBlob::_frame_size")),
      method_(structs.offset({"nmethod::_method", "CompiledMethod::_method"})),
      compile_id_(structs.offset("nmethod::_compile_id")),
      original_pc_(structs.offset("nmethod::_orig_pc_offset")),
      pc_desc_bytes_(structs.size("PcDesc")),
      pc_desc_offset_(structs.offset("PcDesc::_pc_offset")),
      pc_desc_scope_(structs.offset("PcDesc::_scope_decode_offset")) {
  const char* queue = pointer_at(structs.address("AbstractInterpreter::_code"));
  interpreter_.low = pointer_at(queue, structs.offset("StubQueue::_stub_buffer"));
  interpreter_.high = interpreter_.low + load<int32_t>(queue, structs.offset("StubQueue::_buffer_limit"));
  find_parts(structs);
  find_code_heaps(structs);
  self_check(blob_at(interpreter_.low) != nullptr && blob_at(call_stub_return_) != nullptr,
             "the code cache is not where expected");
}

void FrameWalker::find_parts(const VmStructs& structs) {
  const std::optional<Offset> immutable = structs.optional_offset({"nmethod::_immutable_data"});
  const auto part = [&](std::string_view pointer, VmStructs::Names offsets, std::optional<Offset> base = {}) {
    return structs.has(pointer) ? Part{structs.offset(pointer), {}} : Part{base, structs.offset(offsets)};
  };
  code_ = part("CodeBlob::_code_begin", {"CodeBlob::_code_offset"});
  deopt_handler_ =
      part("CompiledMethod::_deopt_handler_begin", {"nmethod::_deoptimize_offset", "nmethod::_deopt_handler_offset"});
  deopt_mh_handler_ = part("CompiledMethod::_deopt_mh_handler_begin",
                           {"nmethod::_deoptimize_mh_offset", "nmethod::_deopt_mh_handler_offset"});
  scopes_data_ = part("CompiledMethod::_scopes_data_begin", {"nmethod::_scopes_data_offset"}, immutable);
  scopes_pcs_ = {immutable, structs.offset("nmethod::_scopes_pcs_offset")};
  scopes_pcs_end_ = immutable ? scopes_data_ : Part{{}, structs.offset("nmethod::_dependencies_offset")};
  metadata_ = {structs.optional_offset({"CodeBlob::_mutable_data"}),
               structs.offset({"nmethod::_metadata_offset", "CodeBlob::_relocation_size"})};
}

void FrameWalker::find_code_heaps(const VmStructs& structs) {
  const char* field = structs.address({"CodeCache::_heap", "CodeCache::_heaps"});
  int32_t count = 1;
  if (structs.has("CodeCache::_heaps")) {
    count = load<int32_t>(pointer_at(field), structs.offset({"GenericGrowableArray::_len", "GrowableArrayBase::_len"}));
    field = pointer_at(pointer_at(field), structs.offset("GrowableArray<int>::_data"));
  }
  const Offset low = structs.offset("VirtualSpace::_low_boundary");
  for (; count > 0; --count, field += kWord) {
    const char* heap = pointer_at(field);
    const char* memory = heap + structs.offset("CodeHeap::_memory");
    code_heaps_.push_back(
        {{pointer_at(memory, low), pointer_at(memory, structs.offset("VirtualSpace::_high_boundary"))},
         memory + structs.offset("VirtualSpace::_high"),
         load<const uint8_t*>(heap, structs.offset("CodeHeap::_segmap") + low),
         load<uint32_t>(heap, structs.offset("CodeHeap::_log2_segment_size"))});
  }
}

std::vector<AddressRange> FrameWalker::committed_code() const {
  std::vector<AddressRange> ranges;
  for (const CodeHeap& heap : code_heaps_) ranges.push_back({heap.reserved.low, pointer_at(heap.committed_end)});
  return ranges;
}

FrameWalker::Registers FrameWalker::from_anchor(const char* anchor) const {
  Registers at{pointer_at(anchor, last_sp_), pointer_at(anchor, last_fp_), pointer_at(anchor, last_pc_)};
  if (at.sp != nullptr && at.pc == nullptr) at.pc = pointer_at(at.sp, -kWord);
  return at;
}

Address FrameWalker::blob_at(const char* pc) const {
  for (const CodeHeap& heap : code_heaps_) {
    if (!heap.reserved.contains(pc)) continue;
    // Each segment's byte says how far back to step towards the start of its block.
    size_t segment = static_cast<size_t>(pc - heap.reserved.low) >> heap.segment_shift;
    if (heap.segment_map[segment] == kFreeSegment) return nullptr;
    while (heap.segment_map[segment] != 0) segment -= heap.segment_map[segment];
    return heap.reserved.low + (segment << heap.segment_shift) + block_bytes_;
  }
  return nullptr;
}

MachineFrame FrameWalker::interpreted_frame(const Registers& at, uint64_t salt) const {
  const char* method = pointer_at(at.fp, kInterpreterMethod);
  const auto bci = classes_.is_native(method)
                       ? 0U
                       : static_cast<uint16_t>(pointer_at(at.fp, interpreter_bytecode_) - classes_.bytecodes(method));
  return {(std::bit_cast<uint64_t>(method) << 16U | bci) ^ salt ^ classes_.fingerprint(method), method,
          static_cast<int32_t>(bci), false};
}

MachineFrame FrameWalker::compiled_frame(const char* blob, const Registers& at) const {
  const char* pc = at.pc;
  // A deoptimized frame returns to a handler, and keeps its real pc in a slot of its own.
  if (pc == deopt_handler_.in(blob) || pc == deopt_mh_handler_.in(blob)) {
    pc = pointer_at(at.sp, load<int32_t>(blob, original_pc_));
  }
  // Compile ids are never reused, so this key outlives the code and its classes.
  const uint64_t key = uint64_t{load<uint32_t>(blob, compile_id_)} << 36U ^ std::bit_cast<uint64_t>(pc);
  return {key, blob, static_cast<int32_t>(pc - code_.in(blob)), true};
}

FrameWalker::Walk FrameWalker::walk(const char* thread, uint64_t salt, std::span<MachineFrame> frames) const {
  const char* const stack_base = pointer_at(thread, stack_base_);
  size_t count = 0;
  Registers at = from_anchor(thread + anchor_);
  // Every step must move towards the base, so a frame that is misread ends the walk.
  for (const char* below = nullptr; count < frames.size() && at.sp > below && at.sp < stack_base;) {
    below = at.sp;
    if (interpreter_.contains(at.pc) || at.pc == call_stub_return_) {
      if (at.fp < at.sp || at.fp >= stack_base) break;
      if (at.pc == call_stub_return_) {
        at = from_anchor(pointer_at(at.fp, kCallWrapper) + wrapper_anchor_);
        continue;
      }
      frames[count++] = interpreted_frame(at, salt);
      at = {pointer_at(at.fp, kInterpreterSenderSp), pointer_at(at.fp), pointer_at(at.fp, kReturnAddress)};
      continue;
    }
    const char* blob = blob_at(at.pc);
    if (blob == nullptr) break;
    const char* name = pointer_at(blob, blob_name_);
    const bool native = name[0] == 'n' && name[1] == 'a' && std::strcmp(name, "native nmethod") == 0;
    // A virtual thread's stack ends here; what lies beyond is its carrier's.
    if (native && classes_.is_method(pointer_at(blob, method_), "jdk/internal/vm/Continuation", "enterSpecial"))
      return {frames.first(count)};
    if (native || (name[0] == 'n' && name[1] == 'm')) frames[count++] = compiled_frame(blob, at);
    at.sp += load<int32_t>(blob, frame_words_) * kWord;
    if (at.sp <= below || at.sp >= stack_base) break;
    at.pc = pointer_at(at.sp, -kWord);
    at.fp = pointer_at(at.sp, -2 * kWord);
  }
  return {frames.first(count), at.sp != nullptr};
}

int32_t FrameWalker::scope_at(const MachineFrame& frame) const {
  const char* first = scopes_pcs_.in(frame.code);
  const Offset count = (scopes_pcs_end_.in(frame.code) - first) / pc_desc_bytes_;
  Offset low = 0;
  for (Offset high = count; low < high;) {
    const Offset middle = (low + high) / 2;
    if (load<int32_t>(first + middle * pc_desc_bytes_, pc_desc_offset_) < frame.position) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  const char* found = first + low * pc_desc_bytes_;
  return low < count && load<int32_t>(found, pc_desc_offset_) == frame.position ? load<int32_t>(found, pc_desc_scope_)
                                                                                : 0;
}

std::vector<SourceFrame> FrameWalker::describe(const MachineFrame& frame) const {
  if (!frame.compiled) return {classes_.describe(frame.code, frame.position)};
  int32_t scope = classes_.is_native(method_of(frame)) ? 0 : scope_at(frame);
  if (scope == 0) return {classes_.describe(method_of(frame), 0)};

  std::vector<SourceFrame> frames;
  const char* methods = metadata_.in(frame.code);
  while (scope != 0) {
    PackedReader reader = classes_.packed(scopes_data_.in(frame.code) + scope);
    scope = static_cast<int32_t>(reader.number());
    // Both are stored one higher.
    const Offset method = Offset{reader.number()} - 1;
    const int64_t bci = int64_t{reader.number()} - 1;
    frames.push_back(classes_.describe(pointer_at(methods, method * kWord), bci));
  }
  return frames;
}

}  // namespace tenure::agent::hotspot
