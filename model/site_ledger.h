#pragma once

#include <array>
#include <span>

#include "model/flat_table.h"
#include "model/observations.h"
#include "model/update.h"

namespace tenure::model {

// One sample's life so far, on all three clocks.
struct Lifetime {
  SiteId site{};
  Moment born;
  Moment last_alive;
  std::optional<Moment> dead_by;
};

// The running sums behind site rows and lifetime cells, in bounded memory. Each entry remembers when it last
// changed, so a reader needs no backlog: however late it comes back, it gets each changed entry once.
class SiteLedger {
 public:
  SiteLedger();

  struct Counted {
    Origin origin;  // without thread or stack once the table is nearly full
    bool folded = false;
  };
  Counted count_allocation(const Birth& birth);
  // The row stays valid for the ledger's life.
  uint32_t promotion_row(const Origin& origin);
  PromotionRow& change_promotion(uint32_t row);
  void count_death(const Lifetime& lifetime, double weight);

  // Cells for samples that still live, merged by key.
  static std::vector<LifetimeCell> cells_of(std::span<const std::pair<Lifetime, double>> weighted);

  struct Scan {
    uint64_t after = 0;  // the stamp that the reader is up to
    uint64_t until = 0;
    std::array<size_t, 3> positions{};
  };
  void begin(Scan& scan);
  // Adds up to `limit` changed entries to `update`. Returns whether the scan is done.
  bool read(Scan& scan, Update& update, size_t limit) const;

 private:
  struct Allocation {
    uint64_t samples = 0;
    Estimate allocated;
    uint64_t stamp = 0;
  };
  struct Promotion {
    PromotionRow row;
    uint64_t stamp = 0;
  };
  struct Deaths {
    uint64_t bytes = 0;
    uint32_t samples = 0;
    uint32_t stamp = 0;
  };

  void add_to_cell(uint32_t cell, double weight);

  FlatTable<Origin, Allocation> allocations_;
  FlatTable<Origin, Promotion> promotions_;
  FlatTable<LifetimeKey, Deaths> deaths_;
  uint32_t stamp_ = 1;
};

}  // namespace tenure::model
