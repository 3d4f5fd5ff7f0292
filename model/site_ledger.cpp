#include "model/site_ledger.h"

#include <algorithm>

#include "model/lifetime_bins.h"
#include "model/units.h"

namespace tenure::model {
namespace {

constexpr size_t kAllocationRows = 48'000;
constexpr size_t kPromotionRows = 12'000;
constexpr size_t kDeathCells = 96'000;

struct Scale {
  LifetimeUnit unit;
  uint64_t Moment::* clock;
  uint64_t resolution;  // shorter lifetimes are not told apart
  uint16_t step;
};
constexpr std::array kScales{
    Scale{LifetimeUnit::allocated_bytes, &Moment::allocated_bytes, 64 * kKiB, 1},
    Scale{LifetimeUnit::microseconds, &Moment::microseconds, 256, 2},
    Scale{LifetimeUnit::collections, &Moment::collections, 1, 1},
};

LifetimeKey key_of(const Lifetime& life, const Scale& scale, uint16_t step) {
  const auto age_at = [&](const Moment& moment) { return excess(moment.*scale.clock, life.born.*scale.clock); };
  const uint64_t alive = age_at(life.last_alive);
  LifetimeKey key{life.site, scale.unit, lifetime_bin(alive < scale.resolution ? 0 : alive, step), 0};
  if (life.dead_by) {
    key.dead_bin = lifetime_bin(std::max(age_at(*life.dead_by), scale.resolution), step);
    if (key.alive_bin >= key.dead_bin) key.alive_bin = static_cast<uint16_t>(excess(key.dead_bin, step));
  }
  return key;
}

// Finds the origin's row, dropping its thread, then its stack, then its site as the table fills.
template <class Table>
uint32_t row_for(Table& table, Origin origin) {
  if (const auto row = table.intern(origin, 0.6)) return *row;
  origin.thread = {};
  if (const auto row = table.intern(origin, 0.7)) return *row;
  origin.stack = {};
  return table.intern(origin).value_or(0);
}

template <class Table, class Emit>
bool read_changed(const Table& table, uint64_t after, size_t& position, size_t& room, Emit emit) {
  for (; position < table.size() && room > 0; ++position) {
    if (table[position].value.stamp <= after) continue;
    emit(table[position]);
    --room;
  }
  return position == table.size();
}

}  // namespace

SiteLedger::SiteLedger() : allocations_(kAllocationRows), promotions_(kPromotionRows), deaths_(kDeathCells) {
  allocations_.intern(Origin{});
  promotions_.intern(Origin{});
}

SiteLedger::Counted SiteLedger::count_allocation(const Birth& birth) {
  auto& [origin, sums] = allocations_[row_for(allocations_, birth.origin)];
  ++sums.samples;
  sums.allocated.add(birth.weight, birth.size);
  sums.stamp = stamp_;
  constexpr uint64_t kLarge = 4 * kKiB;
  if (birth.size >= kLarge) {
    if (const auto cell = deaths_.intern(LifetimeKey{origin.site, LifetimeUnit::object_size, 0, size_bin(birth.size)}))
      add_to_cell(*cell, birth.weight);
  }
  return {origin, origin != birth.origin};
}

uint32_t SiteLedger::promotion_row(const Origin& origin) {
  const uint32_t row = row_for(promotions_, origin);
  promotions_[row].value.row.origin = promotions_[row].key;
  return row;
}

PromotionRow& SiteLedger::change_promotion(uint32_t row) {
  promotions_[row].value.stamp = stamp_;
  return promotions_[row].value.row;
}

[[gnu::flatten]] void SiteLedger::count_death(const Lifetime& lifetime, double weight) {
#pragma GCC unroll 3
  for (const Scale& scale : kScales) {
    // Coarser cells keep a site's curve whole when fine ones no longer fit.
    auto cell = deaths_.intern(key_of(lifetime, scale, scale.step), 0.75);
    if (!cell) cell = deaths_.intern(key_of(lifetime, scale, kBinsPerDoubling));
    if (cell) add_to_cell(*cell, weight);
  }
}

void SiteLedger::add_to_cell(uint32_t cell, double weight) {
  Deaths& sums = deaths_[cell].value;
  sums.bytes += static_cast<uint64_t>(weight);
  if (sums.samples < UINT32_MAX) ++sums.samples;
  sums.stamp = stamp_;
}

std::vector<LifetimeCell> SiteLedger::cells_of(std::span<const std::pair<Lifetime, double>> weighted) {
  FlatTable<LifetimeKey> keys(weighted.size() * kScales.size() + 1);
  std::vector<LifetimeCell> cells;
  for (const auto& [lifetime, weight] : weighted) {
    for (const Scale& scale : kScales) {
      const LifetimeKey key = key_of(lifetime, scale, scale.step);
      const uint32_t index = keys.intern(key).value_or(0);
      if (index == cells.size()) cells.push_back({.key = key});
      ++cells[index].samples;
      cells[index].bytes += static_cast<uint64_t>(weight);
    }
  }
  return cells;
}

void SiteLedger::begin(Scan& scan) { scan = {.after = scan.until, .until = stamp_++}; }

bool SiteLedger::read(Scan& scan, Update& update, size_t limit) const {
  return read_changed(allocations_, scan.after, scan.positions[0], limit,
                      [&](const auto& entry) {
                        update.allocations.push_back({entry.key, entry.value.samples, entry.value.allocated});
                      }) &&
         read_changed(promotions_, scan.after, scan.positions[1], limit,
                      [&](const auto& entry) { update.promotions.push_back(entry.value.row); }) &&
         read_changed(deaths_, scan.after, scan.positions[2], limit, [&](const auto& entry) {
           update.deaths.push_back({entry.key, entry.value.samples, entry.value.bytes});
         });
}

}  // namespace tenure::model
