#pragma once

#include <array>

#include "model/analysis/survival_curve.h"

namespace tenure::model {

// Where the evidence leaves a lifetime open, which end to take.
enum class Reading : uint8_t { shortest, likely, longest };

// A survival curve in the form that a simulation asks for: of each byte allocated per unit of the allocation clock,
// how many are still alive within a range of ages.
class LifetimeTable {
 public:
  // Adds `scale` times a curve's mortal part. Objects last seen alive at `ageless_from` or later are left out:
  // they count as never dying. Of those that were lost from sight earlier, it takes `unseen_part`.
  void add(std::span<const SurvivalCurve::Step> steps, double scale, Reading reading, double ageless_from,
           double unseen_part);
  void add(const LifetimeTable& other, double scale);

  // `change` gets an age and the share that is alive at it, and returns the new share.
  template <class Change>
  [[nodiscard]] LifetimeTable changed(Change change) const {
    LifetimeTable result;
    result.alive_[0] = alive_[0];
    for (size_t i = 1; i < kPoints; ++i) {
      const double width = age_at(i) - age_at(i - 1);
      result.alive_.at(i) =
          result.alive_.at(i - 1) + width * change(age_at(i) - width / 2, (alive_.at(i) - alive_.at(i - 1)) / width);
    }
    return result;
  }

  // Alive, among the objects aged from 0 to `age`.
  [[nodiscard]] double alive_up_to(double age) const;
  [[nodiscard]] double alive_at(double age) const;

 private:
  static constexpr double kFirstAge = 65536;
  static constexpr size_t kPointsPerDoubling = 32;
  static constexpr size_t kPoints = 30 * kPointsPerDoubling;
  static double age_at(size_t point);
  static size_t point_below(double age);

  std::array<double, kPoints> alive_{};
};

// The share of a curve that is ageless, and the share that was lost from sight earlier.
double ageless_share(const SurvivalCurve& curve, double ageless_from);
double unseen_share(const SurvivalCurve& curve, double ageless_from);

}  // namespace tenure::model
