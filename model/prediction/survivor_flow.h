#pragma once

#include <deque>
#include <span>

#include "model/prediction/lifetime_table.h"

namespace tenure::model {

// Survival curves give the mean, but a program makes its longer-lived objects in phases and bursts. This is the rate at
// which it made them at each point of the allocation clock, as a multiple of the mean.
class SurvivorFlow {
 public:
  // What was born in a stretch of the clock and alive at its end.
  struct Stretch {
    double from = 0;
    double to = 0;
    double found_bytes = 0;
    double expected_bytes = 0;
    std::span<const uint64_t> newborn_bytes;  // as in `Estimated`
  };

  SurvivorFlow() = default;
  // They must be in order. Between and beyond them the rate is 1.
  explicit SurvivorFlow(std::span<const Stretch> stretches);
  // Splits each stretch into the parts that its samples were born in, if they differ by more than samples of
  // `sample_bytes` do by chance.
  static SurvivorFlow divided(std::span<const Stretch> stretches, const LifetimeTable& lifetimes, double sample_bytes);

  [[nodiscard]] double mean_rate(double from, double to) const;
  // The usual length of a stretch; infinite if there are none.
  [[nodiscard]] double resolution() const;

 private:
  void add(double from, double to, double rate);
  void take_out_mean();
  [[nodiscard]] double surplus_until(double clock) const;

  struct Point {
    double clock = 0;
    double value = 0;  // the rate since the point before; once the mean is out, the integral of the rate less 1
  };
  std::deque<Point> points_;  // ten hours have millions, which a vector would copy as it grows
  size_t pieces_ = 0;
};

}  // namespace tenure::model
