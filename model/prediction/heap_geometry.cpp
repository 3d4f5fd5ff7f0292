#include "model/prediction/heap_geometry.h"

#include <algorithm>
#include <bit>
#include <format>

#include "model/analysis/old_collections.h"

namespace tenure::model {
namespace {

// HotSpot's 32-bit defaults are 30% larger on 64 bits.
constexpr uint64_t scaled(uint64_t bytes) { return align_down(bytes * 13 / 10, 8); }
constexpr uint64_t kDefaultNewSize = scaled(kMiB);
constexpr uint64_t kDefaultOldSize = scaled(4 * kMiB);
constexpr uint64_t kCmsYoungPerThread = 64 * kMiB;
constexpr uint64_t kHeapAlignment = 2 * kMiB;

struct HeapSizes {
  uint64_t min = 0;
  uint64_t initial = 0;
  uint64_t max = 0;

  void align(uint64_t alignment) {
    for (uint64_t* size : {&min, &initial, &max}) *size = align_up(*size, alignment);
  }
};

HeapSizes heap_sizes(const GcSettings& settings) {
  const uint64_t initial = settings.get("InitialHeapSize").value_or(0);
  HeapSizes heap{.max = settings.get("MaxHeapSize").value_or(std::max(settings.default_max_heap, initial))};
  if (initial > heap.max)
    throw InvalidFlags(std::format("HotSpot would refuse -Xms{}m, which is more than -Xmx{}m; give both",
                                   initial / kMiB, heap.max / kMiB));
  if (initial != 0 && initial < kMiB) throw InvalidFlags("HotSpot would refuse an -Xms under 1m");
  const uint64_t least = std::min(kDefaultOldSize + settings.get("NewSize").value_or(kDefaultNewSize), heap.max);
  heap.initial = initial != 0 ? initial : std::min(std::max(settings.default_initial_heap, least), heap.max);
  heap.min = settings.get("MinHeapSize").value_or(0);
  if (heap.min == 0) heap.min = std::min(least, heap.initial);
  return heap;
}

void size_g1(const GcSettings& settings, HeapSizes& heap, HeapGeometry& geometry) {
  constexpr uint64_t kRegions = 2048;
  // From JDK 15 the region follows the maximum alone, and rounds up.
  const bool modern = settings.release >= 15;
  const uint64_t wanted =
      std::max<uint64_t>(settings.get("G1HeapRegionSize").value_or(0) != 0
                             ? settings.given.at("G1HeapRegionSize")
                             : std::min(32 * kMiB, (modern ? heap.max : (heap.initial + heap.max) / 2) / kRegions),
                         kMiB);
  const uint64_t largest = (settings.release >= 18 ? 512 : 32) * kMiB;
  if (wanted > largest && settings.release > 8)
    throw InvalidFlags(std::format("HotSpot would refuse a G1HeapRegionSize over {}m", largest / kMiB));
  const uint64_t region = std::min(modern ? std::bit_ceil(wanted) : std::bit_floor(wanted), largest);
  heap.align(std::max(region, kHeapAlignment));

  const uint64_t least_percent = settings.get("G1NewSizePercent").value_or(5);
  const uint64_t most_percent = settings.get("G1MaxNewSizePercent").value_or(60);
  if (least_percent > most_percent)
    throw InvalidFlags("HotSpot would refuse a G1NewSizePercent above G1MaxNewSizePercent");
  const auto regions = [&](uint64_t bytes) { return std::max(align_down(bytes, region), region); };
  const std::optional<uint64_t> least = settings.get("NewSize");
  const std::optional<uint64_t> most = settings.get("MaxNewSize");
  geometry.min_young = regions(least.value_or(heap.initial / region * least_percent / 100 * region));
  geometry.max_young = regions(most.value_or(heap.max / region * most_percent / 100 * region));
  if (least) geometry.max_young = std::max(geometry.max_young, geometry.min_young);
  geometry.min_young = std::min(geometry.min_young, geometry.max_young);
  if (settings.get("NewRatio") && !least && !most) {
    geometry.min_young = regions(heap.initial / (geometry.new_ratio + 1));
    geometry.max_young = regions(heap.max / (geometry.new_ratio + 1));
  }
  geometry.initial_young = geometry.min_young;
  geometry.alignment = geometry.rules.region_bytes = region;
}

struct YoungRequest {
  uint64_t size = kDefaultNewSize;
  bool is_exact = false;  // else only a lower bound
  std::optional<uint64_t> max;
  uint64_t old_size = kDefaultOldSize;
};

// Unless told otherwise, CMS keeps young small enough for its copying threads.
void apply_cms_preference(const GcSettings& settings, const HeapSizes& heap, YoungRequest& young) {
  if (young.max || settings.get("NewRatio")) return;
  const uint64_t threads = settings.get("ParallelGCThreads").value_or(settings.gc_threads);
  const uint64_t whole = align_down(heap.max, kHeapAlignment);
  const uint64_t preferred = align_up(std::min(whole / 3, scaled(kCmsYoungPerThread * threads)), 4 * kKiB);
  young.max = young.is_exact ? std::max(young.size, preferred) : preferred;
  const uint64_t least = young.is_exact ? young.size : preferred;
  if (std::min(whole, heap.min) <= least) return;
  young.size = least;
  young.old_size = std::min(2 * least, whole - least);
}

void size_generations(const GcSettings& settings, HeapSizes& heap, HeapGeometry& geometry) {
  const uint64_t unit = geometry.alignment = settings.collector == Collector::parallel ? 512 * kKiB : 64 * kKiB;
  YoungRequest young{settings.get("NewSize").value_or(kDefaultNewSize), settings.get("NewSize").has_value(),
                     settings.get("MaxNewSize")};
  if (settings.collector == Collector::cms) apply_cms_preference(settings, heap, young);
  heap.align(kHeapAlignment);

  // Young needs three spaces, and must leave room for old.
  young.size = std::max(align_down(young.size, unit), 3 * unit);
  if (settings.release > 8 && young.is_exact) young.size = std::min(young.size, heap.initial - unit);
  if (young.max >= heap.max && young.size > heap.max - unit)
    young = {heap.max - unit, false, young.max, young.old_size};
  if (young.max) young.max = std::max(std::min(align_down(*young.max, unit), heap.max - unit), young.size);
  if (const uint64_t both = young.size + align_down(young.old_size, unit);
      both > heap.max && settings.get("MaxHeapSize")) {
    const double share = static_cast<double>(heap.max) / static_cast<double>(both);
    young.size = std::max(align_down(static_cast<uint64_t>(static_cast<double>(young.size) * share), unit), 3 * unit);
    young.is_exact = false;
  } else {
    heap.max = std::max(heap.max, align_up(both, kHeapAlignment));
  }

  const auto share_of = [&](uint64_t whole) {
    return std::max(align_down(whole / (geometry.new_ratio + 1), unit), young.size);
  };
  geometry.max_young = std::min(young.max.value_or(share_of(heap.max)), heap.max - unit);
  if (heap.max == (settings.release == 8 ? heap.min : heap.initial)) {
    const bool keeps_given_size = settings.release > 8 && young.is_exact;
    if (keeps_given_size) geometry.max_young = young.size;
    geometry.min_young = geometry.initial_young = geometry.max_young;
    return;
  }
  geometry.initial_young =
      std::min({young.is_exact ? young.size : share_of(heap.initial), heap.initial - unit, geometry.max_young});
  // From JDK 9, young takes whatever part of the initial heap old has no room for.
  if (settings.release > 8)
    geometry.initial_young = std::max(geometry.initial_young, excess(heap.initial, heap.max - geometry.max_young));
  geometry.min_young =
      std::min({young.is_exact ? young.size : share_of(heap.min), heap.min - unit, geometry.initial_young});
}

void choose_survivors(const GcSettings& settings, HeapGeometry& geometry) {
  const std::optional<uint64_t> given = settings.get("SurvivorRatio");
  const bool never_copies = settings.collector == Collector::cms && geometry.rules.max_threshold == 0;
  const uint64_t survivor_ratio = given.value_or(never_copies ? 1024 : 8);
  geometry.young_per_survivor = settings.collector == Collector::g1 ? survivor_ratio : survivor_ratio + 2;
  if (settings.collector != Collector::parallel) return;
  // Parallel has ratios of its own, which SurvivorRatio replaces only if it was given.
  const auto own = [&](std::string_view flag, uint64_t usual) {
    return std::max<uint64_t>(settings.get(flag).value_or(given ? *given + 2 : usual), 3);
  };
  geometry.young_per_survivor = own("InitialSurvivorRatio", 8);
  geometry.min_young_per_survivor = own("MinSurvivorRatio", 3);
}

TenuringRules rules_of(const GcSettings& settings) {
  const bool cms_default = settings.collector == Collector::cms && !settings.get("SurvivorRatio");
  TenuringRules rules{
      .collector = settings.collector,
      .max_threshold = static_cast<uint32_t>(settings.get("MaxTenuringThreshold").value_or(cms_default ? 6 : kMaxAge)),
      .target_survivor_percent = static_cast<uint32_t>(settings.get("TargetSurvivorRatio").value_or(50)),
      .adaptive = settings.collector == Collector::parallel && settings.get("UseAdaptiveSizePolicy") != 0U,
      .pretenure_bytes = settings.get("PretenureSizeThreshold").value_or(0)};
  const std::optional<uint64_t> first = settings.get("InitialTenuringThreshold");
  if (first > settings.get("MaxTenuringThreshold").value_or(kMaxAge))
    throw InvalidFlags("HotSpot would refuse an InitialTenuringThreshold above MaxTenuringThreshold");
  rules.first_threshold =
      rules.adaptive ? std::min(static_cast<uint32_t>(first.value_or(7)), rules.max_threshold) : rules.max_threshold;
  return rules;
}

}  // namespace

uint64_t HeapGeometry::survivor_in(uint64_t young) const {
  if (rules.collector == Collector::g1)
    return align_up((young + young_per_survivor - 1) / young_per_survivor, alignment);
  return std::max(align_down(young / young_per_survivor, alignment), alignment);
}

HeapGeometry HeapGeometry::of(const GcSettings& settings) {
  const auto [occupancy, usual_occupancy] = occupancy_flag(settings.collector);
  HeapGeometry geometry{.rules = rules_of(settings),
                        .new_ratio = settings.get("NewRatio").value_or(2),
                        .occupancy_percent = settings.get(occupancy).value_or(usual_occupancy),
                        .pause_goal_ms = settings.get("MaxGCPauseMillis").value_or(200)};
  HeapSizes heap = heap_sizes(settings);
  (settings.collector == Collector::g1 ? size_g1 : size_generations)(settings, heap, geometry);
  choose_survivors(settings, geometry);
  geometry.initial_heap = heap.initial;
  geometry.max_heap = heap.max;
  return geometry;
}

}  // namespace tenure::model
