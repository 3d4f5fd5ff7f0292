#pragma once

#include "agent/hotspot/vm.h"
#include "model/process_state.h"

namespace tenure::agent {

// Where the process's memory is, from the JVM's own bounds and from the kernel. It makes no JNI call.
model::MemoryMap survey_memory(const hotspot::Vm& vm);

}  // namespace tenure::agent
