#pragma once

#include "model/prediction/heap_geometry.h"

namespace tenure::model {

// How a collector resizes its spaces and moves its threshold from one collection to the next.
class SizePolicy {
 public:
  // `young_bytes` is where a young generation that can change size begins.
  SizePolicy(const HeapGeometry& geometry, double young_bytes, bool old_has_been_costly);

  [[nodiscard]] double eden() const { return eden_; }
  [[nodiscard]] double survivor() const { return survivor_; }
  [[nodiscard]] double young() const { return young_; }
  [[nodiscard]] uint32_t threshold() const { return threshold_; }
  [[nodiscard]] ThresholdPressure pressure() const { return pressure_; }
  // The occupancy at which old is collected.
  [[nodiscard]] double old_limit() const;

  struct YoungCollection {
    const AgeTable& ages;
    double survived = 0;  // these two with waste
    double promoted = 0;
    bool overflow = false;
    double pause_seconds = 0;
    double since_last_seconds = 0;
    double old_bytes = 0;
  };
  void after_young(const YoungCollection& collection);
  void after_old(double live_bytes, double pause_seconds, double since_last_seconds);

 private:
  // HotSpot's running average: early values weigh more, until the weight falls to its floor.
  struct Average {
    double value = 0;
    double deviation = 0;
    double count = 0;
    void add(double sample, double least_weight);
  };

  void resize(double young_bytes);
  void adapt_parallel(const YoungCollection& collection);
  void adapt_g1(const YoungCollection& collection);

  const HeapGeometry& geometry_;
  double young_ = 0;
  double eden_ = 0;
  double survivor_ = 0;
  double old_capacity_;
  uint32_t threshold_;
  ThresholdPressure pressure_{};
  Average survived_;
  Average minor_cost_;
  Average major_cost_;
};

}  // namespace tenure::model
