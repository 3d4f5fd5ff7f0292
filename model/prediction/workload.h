#pragma once

#include "model/analysis/diagnosis.h"
#include "model/prediction/batches.h"
#include "model/prediction/gc_settings.h"
#include "model/prediction/nepotism.h"
#include "model/prediction/site_lifetimes.h"
#include "model/prediction/survivor_flow.h"

namespace tenure::model {

// What a recording says about the program itself, apart from the flags that it ran under. Time is the allocation
// clock, from 0 at the start of the window.
struct Workload : SiteLifetimes {
  Workload(const Recording& recording, const Lifetimes& lifetimes);

  [[nodiscard]] double ageless_share_born(double from, double to) const;

  SurvivorFlow flow;          // of the objects that are not ageless
  double amount = 1;          // what the JVM counted as surviving, for each byte that the samples suggest
  double sampling_error = 0;  // relative standard error of what survives

  std::optional<Nepotism> nepotism;
  std::optional<Batches> batches;
  GcSettings settings;
  double allocated_bytes = 0;
  double seconds = 0;
  bool from_launch = true;
  bool settled = false;  // it ends with a full GC that the user asked for
  size_t young_collections = 0;
  double eden_fill = 1;                  // bytes of objects in a byte of Eden
  std::vector<double> first_eden_fills;  // from launch, HotSpot takes some collections to learn each thread's TLAB size
  double mean_young_bytes = 0;
  double bytes_at_launch = 0;  // alive, and older than the first sample
  double unsampled_old_bytes = 0;
  double clock_at_start = 0;  // of the window, on the clock of the collections

  // Space taken for each byte of objects; copy buffers waste some.
  double survivor_waste = 1;
  double promotion_waste = 1;

  double pause_base_seconds = 0;
  double pause_seconds_per_byte = 0;
  double full_pause_seconds = 0;
  bool had_high_threshold = false;

  // Full GCs that come whatever the young generation does.
  struct ForcedGc {
    double clock = 0;
    bool explicit_call = false;
    bool metaspace = false;
  };
  std::vector<ForcedGc> forced;
  bool needs_explicit_gc = false;  // the JDK called System.gc() to free direct buffers or mapped files
  std::vector<std::pair<double, uint64_t>> metaspace;  // committed, by the clock

 private:
  void read_young_collections(const Recording& recording);
  void read_eden_fill(const Recording& recording);
  void compare_with_counts(const Recording& recording);
  [[nodiscard]] double in_survivors(const Measured& measured) const;
  [[nodiscard]] double found_alive(const Collection& collection) const;
  void read_flow(const Recording& recording, const LifetimeTable& all);
  void count_start_up_as_batches();
  void read_old_collections(const Recording& recording);
};

}  // namespace tenure::model
