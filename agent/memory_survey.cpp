#include "agent/memory_survey.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>
#include <fstream>
#include <map>

#include "model/units.h"

namespace tenure::agent {
namespace {

using hotspot::AddressRange;
using model::AreaUse;
using model::MemoryArea;

constexpr uintptr_t kPage = 4 * kKiB;

// In short steps, as each holds the process's map lock.
uint64_t resident_bytes(uintptr_t low, uintptr_t high) {
  std::array<unsigned char, 16384> pages{};
  uint64_t resident = 0;
  for (low = align_up(low, kPage); low + kPage <= high; low += pages.size() * kPage) {
    const size_t count = std::min(pages.size(), (high - low) / kPage);
    if (::mincore(std::bit_cast<void*>(low), count * kPage, pages.data()) != 0) continue;
    for (const unsigned char page : std::span(pages).first(count)) resident += page & 1U;
  }
  return resident * kPage;
}

void add_range(AreaUse& use, uintptr_t low, uintptr_t high) {
  use.committed_bytes = use.committed_bytes.value_or(0) + (high - low);
  use.resident_bytes = use.resident_bytes.value_or(0) + resident_bytes(low, high);
}

void add_range(AreaUse& use, AddressRange range) {
  add_range(use, std::bit_cast<uintptr_t>(range.low), std::bit_cast<uintptr_t>(range.high));
}

// glibc keeps each thread's descriptor, and in it the robust list, at the top of that thread's stack.
uint32_t add_thread_stacks(AreaUse& use) {
  std::map<uintptr_t, uintptr_t> writable;  // each mapping's start, by its end
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.substr(line.find(' '), 3) == " rw")
      writable[std::stoull(line.substr(line.find('-') + 1), nullptr, 16)] = std::stoull(line, nullptr, 16);
  }

  uint32_t threads = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    const int id = std::stoi(task.path().filename());
    uintptr_t descriptor = 0;
    size_t size = 0;
    ++threads;
    if (id == ::getpid() || ::syscall(SYS_get_robust_list, id, &descriptor, &size) != 0) continue;
    // A thread that has only just started is in none of them.
    const auto stack = writable.upper_bound(descriptor);
    if (stack != writable.end() && stack->second <= descriptor)
      add_range(use, stack->second, align_up(descriptor, kPage));
  }
  return threads;
}

std::optional<uint64_t> status_bytes(std::string_view key) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) return std::stoull(line.substr(key.size())) * kKiB;
  }
  return std::nullopt;
}

void add_metaspace(std::map<MemoryArea, AreaUse>& areas, const hotspot::Vm& vm) {
  // Until a collection has refreshed them, the counters describe an empty JVM.
  if (vm.heap->total_collections() == 0) return;
  const hotspot::Metaspace::Use whole = vm.metaspace.whole();
  const hotspot::Metaspace::Use classes = vm.metaspace.class_space();
  if (!whole.used || !whole.committed) return;
  areas[MemoryArea::metaspace] = {
      {}, excess(*whole.used, classes.used.value_or(0)), excess(*whole.committed, classes.committed.value_or(0))};
  areas[MemoryArea::class_space] = {{}, classes.used, classes.committed};
}

}  // namespace

model::MemoryMap survey_memory(const hotspot::Vm& vm) {
  std::map<MemoryArea, AreaUse> areas;
  for (const hotspot::HeapPart& part : vm.heap->parts()) {
    AreaUse& use = areas[part.area];
    use.used_bytes = use.used_bytes.value_or(0) + part.used_bytes;
    add_range(use, part.committed);
  }
  add_metaspace(areas, vm);
  for (const AddressRange range : vm.walker.committed_code()) add_range(areas[MemoryArea::code_cache], range);

  model::MemoryMap map{.threads = add_thread_stacks(areas[MemoryArea::thread_stacks])};
  areas[MemoryArea::libraries].resident_bytes = status_bytes("RssFile:");
  map.resident_bytes = status_bytes("VmRSS:").value_or(0);
  for (auto& [area, use] : areas) {
    use.area = area;
    map.areas.push_back(use);
  }
  return map;
}

}  // namespace tenure::agent
