#pragma once

#include <map>
#include <string>

#include "model/prediction/heap_geometry.h"
#include "model/random.h"
#include "model/shadow_heap.h"

namespace tenure::model {

// A step cannot be done. The text says why.
struct ScenarioError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Plays a story of objects on the shadow heap, with no JVM. Spaces keep the size that they start with.
class ScenarioRun {
 public:
  static constexpr size_t kMaxCollections = 10'000;
  static constexpr size_t kMaxObjects = 5'000'000;
  static constexpr size_t kMaxNamedObjects = 1'000;

  struct NamedObject {
    std::string name;
    uint64_t bytes = 0;
    Placement placement;
    bool reachable = true;
  };
  struct Snapshot {
    PauseKind kind{};
    HeapShape heap;
    uint32_t threshold = 0;  // in this collection
    uint32_t next_threshold = 0;
    uint64_t promoted_bytes = 0;
    bool overflow = false;
    std::vector<NamedObject> objects;
  };

  // Objects whose lifetime is in bytes allocated since their birth.
  struct Stream {
    uint64_t object_bytes = 0;
    double share = 0;
    std::optional<uint64_t> mean_lifetime;  // empty for ever
    bool exponential = false;
  };

  explicit ScenarioRun(const HeapGeometry& geometry);

  void create(const std::string& name, uint64_t bytes);
  void drop(const std::string& name);
  void allocate(uint64_t total_bytes, const std::vector<Stream>& streams);
  void collect_young();
  void collect_full();

  [[nodiscard]] const std::vector<Snapshot>& snapshots() const { return snapshots_; }

 private:
  struct Object {
    std::string name;
    uint64_t bytes = 0;  // 0 in a free slot
    uint64_t dies_at = UINT64_MAX;
  };

  void add(Object object);
  void free_dead(bool also_old);
  [[nodiscard]] uint64_t used(Space space) const;
  void take_snapshot(Snapshot snapshot);

  ShadowHeap heap_;
  uint64_t eden_capacity_;
  uint64_t survivor_capacity_;
  uint64_t old_capacity_;
  uint32_t threshold_;
  uint64_t eden_used_ = 0;
  uint64_t clock_ = 0;
  size_t created_ = 0;
  size_t work_ = 0;
  std::vector<Object> objects_;
  std::vector<SampleId> free_;
  std::map<std::string, SampleId> reachable_;
  Random random_;
  std::vector<Snapshot> snapshots_;
};

}  // namespace tenure::model
