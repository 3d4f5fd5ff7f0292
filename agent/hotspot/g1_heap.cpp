// G1: equal regions, each of which is Eden, survivor, old, humongous or free.
#include <algorithm>
#include <bit>

#include "agent/hotspot/heap.h"
#include "model/units.h"

namespace tenure::agent::hotspot {
namespace {

using model::MemoryArea;
using model::PauseKind;
using model::Space;

enum class Region : uint8_t { free, eden, survivor, starts_humongous, continues_humongous, old, unknown };

Region region_of_tag(uint32_t tag) {
  switch (tag) {
    case 0: return Region::free;
    case 2: return Region::eden;
    case 3: return Region::survivor;
    case 4: return Region::starts_humongous;
    case 5: return Region::continues_humongous;
    case 8: return Region::old;
    default: return Region::unknown;
  }
}

class G1Heap final : public Heap {
 public:
  explicit G1Heap(const HeapSources& sources)
      : Heap(sources),
        threads_(sources.threads),
        policy_(sources.counters),
        target_survivor_percent_(sources.flags.number("TargetSurvivorRatio")) {
    const VmStructs& structs = sources.structs;
    const char* table = address() + structs.offset("G1CollectedHeap::_hrm") + structs.offset("HeapRegionManager::_regions");
    regions_ = {load<Address*>(table, structs.offset("G1HeapRegionTable::_base")),
                load<size_t>(table, structs.offset("G1HeapRegionTable::_length"))};
    region_shift_ = load<uint32_t>(table, structs.offset("G1HeapRegionTable::_shift_by"));
    bottom_ = std::bit_cast<Address>(load<size_t>(table, structs.offset("G1HeapRegionTable::_bias")) << region_shift_);
    top_ = structs.offset("G1OffsetTableContigSpace::_top");
    const char* monitoring = pointer_at(address(), structs.offset("G1CollectedHeap::_g1mm"));
    eden_committed_ = monitoring + structs.offset("G1MonitoringSupport::_eden_committed");
    old_committed_ = monitoring + structs.offset("G1MonitoringSupport::_old_committed");
    marking_ = structs.offset("JavaThread::_satb_mark_queue") + structs.offset("PtrQueue::_active");

    // Not exported: a region's own fields begin with its remembered set, index, context and type.
    const Offset own_fields = structs.size("G1OffsetTableContigSpace");
    tag_ = own_fields + 16;
    for (size_t i = 0; i < regions_.size(); ++i) {
      self_check(regions_[i] == nullptr || (load<uint32_t>(regions_[i], own_fields + 8) == i && type(i) != Region::unknown),
                 "G1's regions do not read as expected");
    }
    types_before_.resize(regions_.size());
  }

  [[nodiscard]] Space space_of(const char* object) const override {
    const Region region = type(index(object));
    if (region == Region::eden) return Space::eden;
    return region == Region::survivor ? Space::survivor : Space::tenured;
  }

  [[nodiscard]] model::HeapShape shape() const override {
    return survey([](size_t, Region) {});
  }

  [[nodiscard]] std::vector<HeapPart> parts() const override {
    std::vector<HeapPart> result;
    const model::HeapShape whole = survey([&](size_t i, Region region) {
      MemoryArea area = region == Region::survivor ? MemoryArea::survivors : MemoryArea::tenured;
      if (region == Region::eden || region == Region::free) area = MemoryArea::eden;
      if (result.empty() || result.back().area != area || result.back().committed.high != start(i)) {
        result.push_back({area, {start(i), start(i)}});
      }
      result.back().committed.high = start(i + 1);
    });
    result.push_back({MemoryArea::eden, {}, whole.eden.used});
    result.push_back({MemoryArea::survivors, {}, whole.survivor_bytes()});
    result.push_back({MemoryArea::tenured, {}, whole.tenured.used});
    return result;
  }

  [[nodiscard]] bool is_humongous(uint64_t bytes) const override { return bytes > region_bytes() / 2; }
  [[nodiscard]] bool starts_humongous(const char* address) const override {
    return type(index(address)) == Region::starts_humongous;
  }

  void begin_pause(model::Measured& measured) override {
    std::ranges::fill(types_before_, Region::free);
    measured.before = survey([this](size_t i, Region region) { types_before_[i] = region; });
    measured.during_marking = is_marking();
  }

  bool end_pause(model::Measured& measured) override {
    bool mixed = false;
    measured.after = survey([&](size_t i, Region region) {
      const Region before = types_before_[i];
      mixed |= before == Region::old && region != Region::old;
      // A region that could not be emptied becomes old where it lies.
      measured.evacuation_failed |= (before == Region::eden || before == Region::survivor) && region == Region::old;
    });
    if (measured.full_collections > 0) {
      measured.kind = PauseKind::full;
      measured.evacuation_failed = false;
      return true;
    }
    if (measured.young_collections == 0) {
      measured.kind = PauseKind::remark;
      return measured.during_marking && !is_marking();
    }
    measured.kind = mixed ? PauseKind::mixed : PauseKind::young;
    measured.starts_marking = !measured.during_marking && is_marking();
    describe_evacuation(measured);
    return true;
  }

 private:
  [[nodiscard]] uint64_t region_bytes() const { return uint64_t{1} << region_shift_; }
  [[nodiscard]] size_t index(const char* address) const { return static_cast<size_t>(address - bottom_) >> region_shift_; }
  [[nodiscard]] Address start(size_t region) const { return bottom_ + (region << region_shift_); }
  [[nodiscard]] Region type(size_t region) const { return region_of_tag(load<uint32_t>(regions_[region], tag_)); }
  [[nodiscard]] bool is_marking() const { return load<bool>(threads_.first(), marking_); }

  template <class Visit>
  [[nodiscard]] model::HeapShape survey(Visit visit) const {
    model::HeapShape shape;
    for (size_t i = 0; i < regions_.size(); ++i) {
      if (regions_[i] == nullptr) continue;
      const Region region = type(i);
      // The first region of a humongous object reaches over the rest.
      const auto used = static_cast<uint64_t>(pointer_at(regions_[i], top_) - start(i));
      if (region == Region::eden) shape.eden.used += used;
      if (region == Region::survivor) shape.survivor1 = {shape.survivor1.used + used, shape.survivor1.capacity + region_bytes()};
      if (region == Region::old || region == Region::starts_humongous) shape.tenured.used += used;
      if (region == Region::starts_humongous) shape.humongous_bytes += used;
      visit(i, region);
    }
    shape.eden.capacity = std::max(load<uint64_t>(eden_committed_), shape.eden.used);
    shape.tenured.capacity = std::max(load<uint64_t>(old_committed_), shape.tenured.used);
    return shape;
  }

  void describe_evacuation(model::Measured& measured) const {
    measured.threshold = policy_.threshold();
    measured.previous_age_bytes = policy_.age_table();
    if (target_survivor_percent_ > 0) {
      const uint64_t limit = policy_.desired_survivor_bytes() * 100 / target_survivor_percent_;
      measured.survivor_limit_bytes = align_down(limit + region_bytes() / 2, region_bytes());
    }
    // A worker gives up on survivors when its next copy buffer does not fit the last region.
    measured.survivors_full = measured.survivor_limit_bytes > 0 &&
                              measured.after.survivor_bytes() + region_bytes() / 2 >= measured.survivor_limit_bytes;
    if (measured.kind == PauseKind::young && !measured.evacuation_failed && measured.before) {
      const auto regular = [](const model::HeapShape& shape) { return shape.tenured.used - shape.humongous_bytes; };
      measured.promoted_bytes = excess(regular(measured.after), regular(*measured.before));
    }
  }

  const Threads& threads_;
  PolicyCounters policy_;
  uint64_t target_survivor_percent_;
  std::span<Address> regions_;  // null until a region is first committed
  uint32_t region_shift_ = 0;
  Address bottom_ = nullptr;
  Offset top_ = 0;
  Offset tag_ = 0;
  Offset marking_ = 0;
  const char* eden_committed_ = nullptr;
  const char* old_committed_ = nullptr;
  std::vector<Region> types_before_;
};

}  // namespace

std::unique_ptr<Heap> make_g1_heap(const HeapSources& sources) { return std::make_unique<G1Heap>(sources); }

}  // namespace tenure::agent::hotspot
