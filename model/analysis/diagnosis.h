// Is promotion premature? docs/diagnosis.md states these rules for users.
#pragma once

#include "model/analysis/site_groups.h"
#include "model/analysis/survival_curve.h"

namespace tenure::model {

enum class Verdict : uint8_t { healthy, premature_promotion, growing, undetermined };

struct SiteVerdict {
  Verdict verdict{};
  double bytes = 0;  // promoted too early, or piled up
  // Nearly all of it is promoted, yet an old collection finds almost none alive: dead objects in old are keeping
  // young ones reachable, as in a linked queue.
  bool kept_by_dead_objects = false;
};

// The recording must outlive it.
class Diagnosis {
 public:
  explicit Diagnosis(const Recording& recording);

  [[nodiscard]] Verdict verdict() const { return verdict_; }
  // Not for groups by thread or stack, which share their sites with others.
  [[nodiscard]] SiteVerdict judge(const SiteGroup& group) const;

  struct Finding {
    SiteGroup group;
    SiteVerdict verdict;
  };
  // The sites with that verdict, largest first.
  [[nodiscard]] std::vector<const Finding*> findings(Verdict verdict) const;
  [[nodiscard]] double bytes(Verdict verdict) const;

  [[nodiscard]] const Lifetimes& lifetimes() const { return lifetimes_; }
  // All sites together.
  [[nodiscard]] const SiteGroup& whole() const { return whole_; }
  // The collections that told which old objects were alive.
  [[nodiscard]] const std::vector<const Collection*>& looks() const { return looks_; }

  [[nodiscard]] std::vector<const LoaderType*> leaking_loaders() const;

 private:
  enum class Growth : uint8_t { no, yes, cannot_tell };

  void measure_recent_promotion();
  [[nodiscard]] Growth growth_of(const SiteGroup& group) const;
  [[nodiscard]] Growth growth_of_old(double expected_bytes) const;
  [[nodiscard]] double died_early_share(const SiteGroup& group) const;
  [[nodiscard]] bool is_kept_by_dead_objects(const SiteGroup& group) const;
  [[nodiscard]] bool promotes_next_to_nothing() const;
  [[nodiscard]] Verdict overall() const;

  const Recording& recording_;
  Lifetimes lifetimes_;
  std::vector<const Collection*> looks_;
  const Collection* look_before_running_out_ = nullptr;
  size_t fillings_ = 0;
  SiteGroup whole_;
  // During the last third of the window, measured where the JVM has a figure.
  double recent_promotion_ = 0;
  double recent_allocation_ = 0;
  double recent_survivor_growth_ = 0;
  std::vector<Finding> findings_;
  Verdict verdict_{};
};

}  // namespace tenure::model
