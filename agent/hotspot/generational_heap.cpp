// Serial, Parallel and CMS: Eden, two survivor spaces and one old space.
#include <algorithm>

#include "agent/hotspot/heap.h"
#include "model/units.h"

namespace tenure::agent::hotspot {
namespace {

using model::Collector;
using model::MemoryArea;
using model::PauseKind;
using model::Space;

// CMS's old space has no top; what is free lies in three kinds of list.
class FreeLists {
 public:
  FreeLists(const VmStructs& structs, const char* space)
      : dictionary_words_(pointer_at(space, structs.offset("CompactibleFreeListSpace::_dictionary")) +
                          structs.offset("AFLBinaryTreeDictionary::_total_size")),
        linear_words_(space + structs.offset("CompactibleFreeListSpace::_smallLinearAllocBlock") +
                      structs.offset("LinearAllocBlock::_word_size")),
        first_count_(space + structs.offset("CompactibleFreeListSpace::_indexedFreeList[0]") +
                     structs.offset("AdaptiveFreeList<FreeChunk>::_count")),
        list_bytes_(structs.size("AdaptiveFreeList<FreeChunk>")) {}

  [[nodiscard]] uint64_t bytes() const {
    constexpr Offset kIndexedLists = 257;  // list N holds chunks of N words
    Offset words = load<Offset>(dictionary_words_) + load<Offset>(linear_words_);
    for (Offset size = 1; size < kIndexedLists; ++size) words += size * load<Offset>(first_count_, size * list_bytes_);
    return static_cast<uint64_t>(words) * kWordBytes;
  }

 private:
  const char* dictionary_words_;
  const char* linear_words_;
  const char* first_count_;
  Offset list_bytes_;
};

class GenerationalHeap final : public Heap {
 public:
  GenerationalHeap(const HeapSources& sources, Collector collector)
      : Heap(sources), collector_(collector), policy_(sources.counters) {
    if (collector == Collector::parallel) {
      find_parallel_spaces(sources.structs);
      first_threshold_ =
          model::TenuringRules::of({.collector = collector, .flags = sources.flags.effective()}).first_threshold;
    } else {
      find_generations(sources.structs);
    }
    const model::HeapShape now = GenerationalHeap::shape();
    self_check(now.eden.capacity > 0 && now.eden.capacity + now.tenured.capacity <= sources.flags.number("MaxHeapSize"),
               "the heap's spaces do not add up");
  }

  [[nodiscard]] CollectionCounts counts() const override {
    if (young_invocations_ == nullptr) return Heap::counts();
    // One pause can collect both generations, yet counts once in the heap's total.
    return {load<uint32_t>(young_invocations_), load<uint32_t>(old_invocations_)};
  }

  [[nodiscard]] Space space_of(const char* object) const override {
    if (range(pointer_at(eden_)).contains(object)) return Space::eden;
    return range(old_space_).contains(object) ? Space::tenured : Space::survivor;
  }

  [[nodiscard]] model::HeapShape shape() const override {
    const char* from = pointer_at(from_);
    const char* to = pointer_at(to_);
    const bool from_is_first = range(from).low < range(to).low;
    return {use(pointer_at(eden_)), use(from_is_first ? from : to), use(from_is_first ? to : from), use(old_space_)};
  }

  [[nodiscard]] std::vector<HeapPart> parts() const override {
    const auto part = [this](MemoryArea area, const char* space) {
      return HeapPart{area, range(space), use(space).used};
    };
    return {part(MemoryArea::eden, pointer_at(eden_)), part(MemoryArea::survivors, pointer_at(from_)),
            part(MemoryArea::survivors, pointer_at(to_)), part(MemoryArea::tenured, old_space_)};
  }

  void begin_pause(model::Measured& measured) override {
    measured.before = shape();
    measured.threshold = threshold();
    measured.survivor_limit_bytes = range(pointer_at(to_)).bytes();
    measured.during_marking = completed_cycles_ == nullptr
                                  ? between_marks_
                                  : load<uint32_t>(completed_cycles_) + 1 == total_full_collections();
  }

  bool end_pause(model::Measured& measured) override {
    measured.after = shape();
    measured.next_threshold = threshold();
    measured.starts_marking = measured.cause == "CMS Initial Mark";
    if (measured.full_collections > 0) {
      measured.kind = PauseKind::full;
    } else if (measured.starts_marking) {
      measured.kind = PauseKind::initial_mark;
    } else if (measured.cause == "CMS Final Remark") {
      measured.kind = PauseKind::remark;
    } else if (measured.young_collections == 0) {
      return false;
    }
    if (measured.kind != PauseKind::young) between_marks_ = measured.kind == PauseKind::initial_mark;
    if (measured.young_collections > 0) measured.threshold_pressure = policy_.pressure();
    if (measured.young_collections > 0 && measured.full_collections == 0) describe_young_collection(measured);
    return true;
  }

 private:
  void find_parallel_spaces(const VmStructs& structs) {
    const char* young = pointer_at(structs.address("ParallelScavengeHeap::_young_gen"));
    eden_ = young + structs.offset("PSYoungGen::_eden_space");
    from_ = young + structs.offset("PSYoungGen::_from_space");
    to_ = young + structs.offset("PSYoungGen::_to_space");
    old_space_ = pointer_at(pointer_at(structs.address("ParallelScavengeHeap::_old_gen")),
                            structs.offset("PSOldGen::_object_space"));
    bottom_ = structs.offset({"ImmutableSpace::_bottom", "MutableSpace::_bottom"});
    end_ = structs.offset({"ImmutableSpace::_end", "MutableSpace::_end"});
    top_ = structs.offset("MutableSpace::_top");
  }

  void find_generations(const VmStructs& structs) {
    // The old generation's pointer follows the young one's, whether in an array or not.
    const char* generations = address() + structs.offset({"GenCollectedHeap::_gens", "GenCollectedHeap::_young_gen",
                                                          "SerialHeap::_young_gen"});
    const char* young = pointer_at(generations);
    const char* old = pointer_at(generations, kWordBytes);
    eden_ = young + structs.offset("DefNewGeneration::_eden_space");
    from_ = young + structs.offset("DefNewGeneration::_from_space");
    to_ = young + structs.offset("DefNewGeneration::_to_space");
    threshold_ = young + structs.offset("DefNewGeneration::_tenuring_threshold");
    if (const auto record = structs.optional_offset({"Generation::_stat_record"})) {
      young_invocations_ = young + *record + structs.offset("Generation::StatRecord::invocations");
      old_invocations_ = old + (young_invocations_ - young);
    }
    bottom_ = structs.offset({"Space::_bottom", "ContiguousSpace::_bottom"});
    end_ = structs.offset({"Space::_end", "ContiguousSpace::_end"});
    top_ = structs.offset("ContiguousSpace::_top");
    if (collector_ == Collector::serial) {
      old_space_ = pointer_at(
          old, structs.offset({"OneContigSpaceCardGeneration::_the_space", "TenuredGeneration::_the_space"}));
      return;
    }
    old_space_ = pointer_at(old, structs.offset("ConcurrentMarkSweepGeneration::_cmsSpace"));
    free_lists_.emplace(structs, old_space_);
    // Not exported: it follows the specs, the policy and one flag.
    constexpr Offset kAfterSpecs = 20;
    if (const auto specs = structs.optional_offset({"GenCollectedHeap::_gen_specs"}))
      completed_cycles_ = address() + *specs + kAfterSpecs;
  }

  [[nodiscard]] AddressRange range(const char* space) const {
    return {pointer_at(space, bottom_), pointer_at(space, end_)};
  }

  [[nodiscard]] model::SpaceUse use(const char* space) const {
    const AddressRange all = range(space);
    if (space == old_space_ && free_lists_) return {excess(all.bytes(), free_lists_->bytes()), all.bytes()};
    return {excess(load<uint64_t>(space, top_), load<uint64_t>(space, bottom_)), all.bytes()};
  }

  [[nodiscard]] std::optional<uint32_t> threshold() const {
    if (threshold_ != nullptr) return load<uint32_t>(threshold_);
    // Parallel's counter says "the maximum" until the first scavenge sets it.
    return counts().young == 0 && policy_.threshold() ? first_threshold_ : policy_.threshold();
  }

  void describe_young_collection(model::Measured& measured) const {
    measured.age_bytes = policy_.age_table();
    if (measured.before) measured.promoted_bytes = excess(measured.after.tenured.used, measured.before->tenured.used);
    // Parallel's workers give up on the space once a whole copy buffer no longer fits.
    constexpr uint64_t kCopyBuffer = 32 * kKiB;
    measured.survivors_full = measured.after.survivor_bytes() + kCopyBuffer >= measured.survivor_limit_bytes;
  }

  Collector collector_;
  PolicyCounters policy_;
  // The survivors swap roles, so these three are the fields that point to the spaces.
  const char* eden_ = nullptr;
  const char* from_ = nullptr;
  const char* to_ = nullptr;
  const char* old_space_ = nullptr;
  const char* threshold_ = nullptr;
  const char* young_invocations_ = nullptr;
  const char* old_invocations_ = nullptr;
  const char* completed_cycles_ = nullptr;
  uint32_t first_threshold_ = 0;
  bool between_marks_ = false;  // misses the sweep, which the count of cycles includes
  Offset bottom_ = 0;
  Offset end_ = 0;
  Offset top_ = 0;
  std::optional<FreeLists> free_lists_;
};

}  // namespace

std::unique_ptr<Heap> make_generational_heap(const HeapSources& sources, Collector collector) {
  return std::make_unique<GenerationalHeap>(sources, collector);
}

}  // namespace tenure::agent::hotspot
