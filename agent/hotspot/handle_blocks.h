#pragma once

#include "agent/hotspot/vm_structs.h"

namespace tenure::agent::hotspot {

// JDK 8 keeps weak handles in a chain of blocks that never shrinks, and every GC visits the deleted ones too.
struct HandleBlocks {
  const char* first;    // the field
  const char* deleted;  // the field that holds what a deleted handle points at
  Offset handles, used, next;

  // Empty on later releases.
  static std::optional<HandleBlocks> find(const VmStructs& structs);

  // Empties the blocks whose handles are all deleted, and moves them to the end. HotSpot allows empty blocks there: a
  // GC stops before them, and new handles reuse them. Only for a safepoint.
  void set_aside_deleted() const;
};

}  // namespace tenure::agent::hotspot
