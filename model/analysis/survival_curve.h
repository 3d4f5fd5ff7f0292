#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "model/recording.h"

namespace tenure::model {

// The share of bytes that outlive each age. A death is only known to lie between two looks, and a live object
// has not died yet; Turnbull's estimator finds the distribution that fits such intervals best.
class SurvivalCurve {
 public:
  // The cells must be of one unit.
  explicit SurvivalCurve(std::span<const LifetimeCell> cells);

  // A share of the bytes dies somewhere in (low, high]; the data cannot say where. `high` is infinite for those
  // that outlive all that was seen.
  struct Step {
    double low = 0;
    double high = 0;
    double share = 0;
  };
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }

  [[nodiscard]] double surviving(double age) const;
  // The step that holds the median. Empty with too few samples.
  [[nodiscard]] std::optional<Range> median() const;
  [[nodiscard]] uint64_t samples() const { return samples_; }
  [[nodiscard]] double bytes() const { return bytes_; }

 private:
  std::vector<Step> steps_;
  uint64_t samples_ = 0;
  double bytes_ = 0;
};

// A recording's lifetime cells, by site.
class Lifetimes {
 public:
  explicit Lifetimes(const Summary& summary);

  [[nodiscard]] std::vector<LifetimeCell> cells(std::span<const SiteId> sites, LifetimeUnit unit) const;
  [[nodiscard]] SurvivalCurve curve(std::span<const SiteId> sites, LifetimeUnit unit) const {
    return SurvivalCurve(cells(sites, unit));
  }

 private:
  std::unordered_map<SiteId, std::vector<LifetimeCell>> cells_;
};

}  // namespace tenure::model
