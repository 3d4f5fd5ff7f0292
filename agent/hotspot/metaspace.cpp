#include "agent/hotspot/metaspace.h"

#include <link.h>

#include <algorithm>
#include <array>
#include <bit>

namespace tenure::agent::hotspot {
namespace {

// The part of libjvm's data that starts out as zeros.
std::span<const uint64_t> libjvm_zeroed_data() {
  struct Search {
    uintptr_t anchor = 0;
    std::span<const uint64_t> found;
  } search{.anchor = std::bit_cast<uintptr_t>(libjvm_anchor())};
  // The callback must not call the loader: it runs under a lock that `dlopen` takes after the one `dlsym` needs.
  ::dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* data) {
        auto& [anchor, found] = *static_cast<Search*>(data);
        for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
          const uintptr_t start = library->dlpi_addr + segment.p_vaddr;
          if (segment.p_type != PT_LOAD || anchor < start || anchor >= start + segment.p_memsz) continue;
          const uintptr_t zeros = (start + segment.p_filesz) & ~(kWordBytes - 1);
          found = {std::bit_cast<const uint64_t*>(zeros), (start + segment.p_memsz - zeros) / kWordBytes};
        }
        return 0;
      },
      &search);
  return search.found;
}

}  // namespace

Metaspace::Metaspace(const PerfCounters& counters)
    : used_(counters["sun.gc.metaspace.used"]),
      committed_(counters["sun.gc.metaspace.capacity"]),
      class_used_(counters["sun.gc.compressedclassspace.used"]),
      class_committed_(counters["sun.gc.compressedclassspace.capacity"]),
      unloaded_classes_(counters["java.cls.unloadedClasses"]),
      // Not in a pause: the loader's lock may be held by a thread that the pause has stopped.
      candidates_(libjvm_zeroed_data()) {}

std::optional<uint64_t> Metaspace::used_now() const {
  if (running_totals_ == nullptr) return std::nullopt;
  return (running_totals_[0] + running_totals_[1]) * kWordBytes;
}

// The JVM keeps the used words of class space and of the rest side by side, but does not export them. Right
// after a collection they equal the counters, which gives them away. They are only ever read.
void Metaspace::find_running_totals(uint64_t used) {
  const uint64_t class_words = class_used_.number().value_or(0) / kWordBytes;
  const std::array pair{class_words, used / kWordBytes - class_words};
  const auto found = std::ranges::search(candidates_, pair);
  running_totals_ = found.empty() ? nullptr : found.data();
}

void Metaspace::begin_pause() {
  used_before_ = used_now();
  unloaded_before_ = unloaded_classes_.number();
}

void Metaspace::end_pause(model::Measured& measured) {
  const std::optional<uint64_t> counted = used_.number();
  if (!counted) return;
  const bool fresh = measured.pause_us && measured.empties_eden();
  if (fresh && used_now() != counted) {
    running_totals_ = nullptr;
    used_before_.reset();
    if (searches_left_-- > 0) find_running_totals(*counted);
  }
  measured.after.metaspace_used = fresh ? counted : used_now();
  if (fresh) measured.after.metaspace_committed = committed_.number();
  if (!measured.before) return;
  const bool unchanged = unloaded_before_ == unloaded_classes_.number();
  measured.before->metaspace_used = unchanged ? measured.after.metaspace_used : used_before_;
  if (unchanged) measured.before->metaspace_committed = measured.after.metaspace_committed;
}

}  // namespace tenure::agent::hotspot
