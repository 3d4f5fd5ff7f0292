// G1: equal regions, each of which is Eden, survivor, old, humongous or free.
#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "agent/hotspot/heap.h"
#include "model/units.h"

namespace tenure::agent::hotspot {
namespace {

using model::MemoryArea;
using model::PauseKind;
using model::Space;

enum class Region : uint8_t { free, eden, survivor, starts_humongous, continues_humongous, old, unknown };

struct Reading {
  uint64_t used = 0;
  Region type = Region::free;
  bool settled = false;  // old, and G1 will put nothing more into it
};

// Which regions a survey reads. After a full GC, G1 goes on filling none of the old ones.
enum class Scope : uint8_t { unsettled, all, compacted };

// JDK 8 does not export its tags.
struct RegionTags {
  explicit RegionTags(const VmStructs& structs) {
    const auto tag = [&](const std::string& name, int64_t on_jdk8) {
      return static_cast<size_t>(
          structs.constant({"HeapRegionType::" + name, "G1HeapRegionType::" + name}).value_or(on_jdk8));
    };
    for (size_t bits = 0; bits < regions.size(); ++bits) {
      regions.at(bits) = (bits & (tag("OldMask", 8) | tag("ArchiveMask", 0))) != 0 ? Region::old : Region::unknown;
    }
    regions.at(tag("FreeTag", 0)) = Region::free;
    regions.at(tag("EdenTag", 2)) = Region::eden;
    regions.at(tag("SurvTag", 3)) = Region::survivor;
    regions.at(tag("StartsHumongousTag", 4)) = Region::starts_humongous;
    regions.at(tag("ContinuesHumongousTag", 5)) = Region::continues_humongous;
  }
  std::array<Region, 64> regions{};
};

// Where each thread says whether G1 is marking. Later releases do not export it, but the interpreter tests it
// before every reference store, with `cmpb $0, offset(%r15)`.
Offset marking_flag(const HeapSources& sources) {
  if (const auto queue = sources.structs.optional_offset({"JavaThread::_satb_mark_queue"}))
    return *queue + sources.structs.offset("PtrQueue::_active");
  const std::string_view code(sources.interpreter.low, sources.interpreter.bytes());
  constexpr std::string_view kCompare = "\x41\x80\x7F";
  std::array<int, 256> uses{};
  for (size_t at = code.find(kCompare); at < code.size() - 5; at = code.find(kCompare, at + 1)) {
    if (code[at + 4] == 0) ++uses.at(static_cast<uint8_t>(code[at + 3]));
  }
  const auto* most = std::ranges::max_element(uses);
  self_check(*most >= 3, "G1's barriers are not the known ones");
  return most - uses.begin();
}

class G1Heap final : public Heap {
 public:
  explicit G1Heap(const HeapSources& sources)
      : Heap(sources),
        threads_(sources.threads),
        traits_(sources.traits),
        tags_(sources.structs),
        marking_(marking_flag(sources)),
        young_pauses_(sources.counters["sun.gc.collector.0.invocations"]),
        policy_(sources.counters),
        target_survivor_percent_(sources.flags.number("TargetSurvivorRatio")) {
    const VmStructs& structs = sources.structs;
    const char* table = address() + structs.offset("G1CollectedHeap::_hrm") +
                        structs.offset({"HeapRegionManager::_regions", "G1HeapRegionManager::_regions"});
    regions_ = {load<Address*>(table, structs.offset("G1HeapRegionTable::_base")),
                load<size_t>(table, structs.offset("G1HeapRegionTable::_length"))};
    region_shift_ = load<uint32_t>(table, structs.offset("G1HeapRegionTable::_shift_by"));
    bottom_ = std::bit_cast<Address>(load<size_t>(table, structs.offset("G1HeapRegionTable::_bias")) << region_shift_);
    top_ = structs.offset(
        {"G1OffsetTableContigSpace::_top", "G1ContiguousSpace::_top", "HeapRegion::_top", "G1HeapRegion::_top"});
    const char* monitoring =
        pointer_at(address(), structs.offset({"G1CollectedHeap::_g1mm", "G1CollectedHeap::_monitoring_support"}));
    eden_committed_ = monitoring + structs.offset({"G1MonitoringSupport::_eden_committed",
                                                   "G1MonitoringSupport::_eden_space_committed"});
    old_committed_ =
        monitoring + structs.offset({"G1MonitoringSupport::_old_committed", "G1MonitoringSupport::_old_gen_committed"});

    // On JDK 8 it is not exported: a region's own fields begin with its remembered set, index, context and type.
    const std::optional<Offset> exported = structs.optional_offset({"HeapRegion::_type", "G1HeapRegion::_type"});
    tag_ = exported ? *exported : structs.size("G1OffsetTableContigSpace") + 16;
    for (size_t i = 0; i < regions_.size(); ++i) {
      self_check(regions_[i] == nullptr ||
                     ((exported || load<uint32_t>(regions_[i], tag_ - 8) == i) && type(i) != Region::unknown),
                 "G1's regions do not read as expected");
    }
    // JDK 8 keeps the length first in a struct of counts.
    old_regions_ =
        address() + structs.offset("G1CollectedHeap::_old_set") +
        structs.offset({"HeapRegionSetBase::_count", "HeapRegionSetBase::_length", "G1HeapRegionSetBase::_length"});
    seen_.resize(regions_.size());
    unsettle_all();
  }

  [[nodiscard]] Space space_of(const char* object) const override {
    const Region region = type(index(object));
    if (region == Region::eden) return Space::eden;
    return region == Region::survivor ? Space::survivor : Space::tenured;
  }

  [[nodiscard]] model::HeapShape shape() const override {
    model::HeapShape shape;
    for (size_t i = 0; i < regions_.size(); ++i) add(shape, read(i));
    return with_capacities(shape);
  }

  [[nodiscard]] std::vector<HeapPart> parts() const override {
    std::vector<HeapPart> result;
    for (size_t i = 0; i < regions_.size(); ++i) {
      if (regions_[i] == nullptr) continue;
      const Region region = type(i);
      MemoryArea area = region == Region::survivor ? MemoryArea::survivors : MemoryArea::tenured;
      if (region == Region::eden || region == Region::free) area = MemoryArea::eden;
      if (result.empty() || result.back().area != area || result.back().committed.high != start(i)) {
        result.push_back({area, {start(i), start(i)}});
      }
      result.back().committed.high = start(i + 1);
    }
    const model::HeapShape whole = shape();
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
    measured.before =
        survey(total_collections() == collections_seen_ ? Scope::unsettled : Scope::all, [](Region, Region) {});
    measured.during_marking = is_marking();
    young_pauses_before_ = young_pauses_.number();
  }

  bool end_pause(model::Measured& measured) override {
    bool mixed = false;
    const Scope scope = measured.full_collections > 0 ? Scope::compacted : Scope::unsettled;
    measured.after = survey(scope, [&](Region before, Region region) {
      mixed |= before == Region::old && region != Region::old;
      // A region that could not be emptied becomes old where it lies.
      measured.evacuation_failed |= (before == Region::eden || before == Region::survivor) && region == Region::old;
    });
    if (measured.full_collections > 0) {
      measured.kind = PauseKind::full;
      measured.evacuation_failed = false;
      return true;
    }
    // Later releases count remark and cleanup as collections. Without the counter, Eden tells.
    if (young_pauses_before_ ? young_pauses_before_ == young_pauses_.number() : measured.after.eden.used > 0)
      measured.young_collections = 0;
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
  [[nodiscard]] size_t index(const char* address) const {
    return static_cast<size_t>(address - bottom_) >> region_shift_;
  }
  [[nodiscard]] Address start(size_t region) const { return bottom_ + (region << region_shift_); }
  [[nodiscard]] Region type(size_t region) const {
    return tags_.regions.at(load<uint32_t>(regions_[region], tag_) % tags_.regions.size());
  }
  [[nodiscard]] bool is_marking() const { return load<bool>(threads_.any(), marking_); }

  [[nodiscard]] Reading read(size_t region) const {
    if (regions_[region] == nullptr || type(region) == Region::free) return {};
    return {static_cast<uint64_t>(pointer_at(regions_[region], top_) - start(region)), type(region)};
  }

  void add(model::HeapShape& shape, const Reading& reading) const {
    const auto [used, region, settled] = reading;
    const bool humongous = region == Region::starts_humongous ||
                           (region == Region::continues_humongous && !traits_.g1_humongous_top_spans);
    if (region == Region::eden) shape.eden.used += used;
    if (region == Region::survivor)
      shape.survivor1 = {shape.survivor1.used + used, shape.survivor1.capacity + region_bytes()};
    if (region == Region::old || humongous) shape.tenured.used += used;
    if (humongous) shape.humongous_bytes += used;
  }

  [[nodiscard]] model::HeapShape with_capacities(model::HeapShape shape) const {
    shape.eden.capacity = std::max(load<uint64_t>(eden_committed_), shape.eden.used);
    shape.tenured.capacity = std::max(load<uint64_t>(old_committed_), shape.tenured.used);
    return shape;
  }

  void unsettle_all() {
    unsettled_.resize(regions_.size());
    std::iota(unsettled_.begin(), unsettled_.end(), 0);
    settled_bytes_ = 0;
  }

  template <class OnRead>
  model::HeapShape read_unsettled(bool compacted, OnRead on_read) {
    for (const uint32_t i : unsettled_) {
      if (regions_[i] != nullptr) __builtin_prefetch(regions_[i] + tag_);
    }
    model::HeapShape shape{.tenured = {settled_bytes_}};
    std::erase_if(unsettled_, [&](uint32_t i) {
      Reading& seen = seen_[i];
      Reading now = read(i);
      const bool has_room = now.used + 2 * kWordBytes <= region_bytes();
      now.settled = now.type == Region::old && (!has_room || compacted || (seen.settled && seen.used == now.used));
      old_regions_seen_ += static_cast<int>(now.type == Region::old) - static_cast<int>(seen.type == Region::old);
      on_read(seen.type, now.type);
      add(shape, seen = now);
      if (now.settled) settled_bytes_ += now.used;
      return now.settled;
    });
    return with_capacities(shape);
  }

  // Each region is on a page of its own, so reading all of them would make a pause grow with old. A settled one can
  // only be freed, and then G1's count of old regions differs from ours.
  template <class OnRead>
  model::HeapShape survey(Scope scope, OnRead on_read) {
    if (scope != Scope::unsettled) unsettle_all();
    model::HeapShape shape = read_unsettled(scope == Scope::compacted, on_read);
    if (scope == Scope::unsettled && old_regions_seen_ != load<int>(old_regions_)) {
      unsettle_all();
      shape = read_unsettled(false, on_read);
    }
    // Some releases count their archive regions apart.
    old_regions_seen_ = load<int>(old_regions_);
    collections_seen_ = total_collections();
    return shape;
  }

  void describe_evacuation(model::Measured& measured) const {
    measured.threshold = policy_.threshold();
    (traits_.g1_age_table_is_late ? measured.previous_age_bytes : measured.age_bytes) = policy_.age_table();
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
  const ReleaseTraits& traits_;
  RegionTags tags_;
  Offset marking_;
  Counter young_pauses_;
  std::optional<uint64_t> young_pauses_before_;
  PolicyCounters policy_;
  uint64_t target_survivor_percent_;
  std::span<Address> regions_;  // null until a region is first committed
  uint32_t region_shift_ = 0;
  Address bottom_ = nullptr;
  Offset top_ = 0;
  Offset tag_ = 0;
  const char* eden_committed_ = nullptr;
  const char* old_committed_ = nullptr;
  const char* old_regions_ = nullptr;

  // As of the last survey.
  std::vector<Reading> seen_;
  std::vector<uint32_t> unsettled_;
  uint64_t settled_bytes_ = 0;
  int old_regions_seen_ = 0;
  uint32_t collections_seen_ = 0;
};

}  // namespace

std::unique_ptr<Heap> make_g1_heap(const HeapSources& sources) { return std::make_unique<G1Heap>(sources); }

}  // namespace tenure::agent::hotspot
