#pragma once

#include "model/analysis/site_groups.h"
#include "model/prediction/lifetime_table.h"

namespace tenure::model {

// The lifetime evidence runs from the start of the recording, even in a window.
double whole_clock(const Recording& recording);
bool is_from_launch(const Recording& recording);

// How long the objects of each site live, on the allocation clock.
struct SiteLifetimes {
  SiteLifetimes(const Recording& recording, const Lifetimes& lifetimes);

  struct Site {
    std::optional<SiteId> id;  // empty for the pool of all the rest
    double share = 0;          // of allocation
    double observed_promoted_bytes = 0;
    std::array<LifetimeTable, 3> lifetimes;  // by `Reading`, already scaled by `share`
    double ageless_bytes = 0;
    std::vector<std::pair<uint64_t, double>> large;  // an object size, and its share of the site's bytes
  };
  std::vector<Site> sites;
  [[nodiscard]] LifetimeTable all_sites() const;  // their likely reading

  // Clocks in order, each with the share of the ageless bytes that was born by then. Start-up makes most of them.
  using Births = std::vector<std::pair<double, double>>;
  Births ageless_births;
  double unseen_share = 0;  // of allocation: promoted, and never looked at again
};

}  // namespace tenure::model
