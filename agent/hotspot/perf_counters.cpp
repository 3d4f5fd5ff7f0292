#include "agent/hotspot/perf_counters.h"

#include <algorithm>

namespace tenure::agent::hotspot {

PerfCounters::PerfCounters(const VmStructs& structs) {
  Address prologue = pointer_at(structs.address("PerfMemory::_prologue"));
  if (prologue == nullptr) return;
  const Offset length = structs.offset("PerfDataEntry::entry_length");
  const Offset name = structs.offset("PerfDataEntry::name_offset");
  const Offset vector_length = structs.offset("PerfDataEntry::vector_length");
  const Offset data = structs.offset("PerfDataEntry::data_offset");
  const auto count = load<int32_t>(prologue, structs.offset("PerfDataPrologue::num_entries"));
  Address entry = prologue + load<int32_t>(prologue, structs.offset("PerfDataPrologue::entry_offset"));
  // An entry is counted before it is filled in, so the last may still be blank.
  for (int32_t i = 0; i < count && load<int32_t>(entry, data) != 0; ++i, entry += load<int32_t>(entry, length)) {
    counters_.emplace_back(entry + load<int32_t>(entry, name),
                           Counter(entry + load<int32_t>(entry, data), load<uint32_t>(entry, vector_length)));
  }
}

Counter PerfCounters::operator[](std::string_view name) const {
  const auto found = std::ranges::find(counters_, name, &std::pair<std::string_view, Counter>::first);
  return found == counters_.end() ? Counter() : found->second;
}

}  // namespace tenure::agent::hotspot
