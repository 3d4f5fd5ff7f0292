#include "model/analysis/site_groups.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "model/units.h"

namespace tenure::model {
namespace {

using GroupKey = std::pair<size_t, size_t>;

GroupKey key_of(const Recording& recording, const Origin& origin, Grouping grouping) {
  const Site& site = recording.site(origin.site);
  // Classes of one name can differ in layout.
  const size_t class_name = index_of(recording.object_class(site.object_class).name);
  switch (grouping) {
    case Grouping::site: return {index_of(site.frame) << 32U | index_of(site.application_frame), class_name};
    case Grouping::frame_and_class: return {index_of(site.frame), class_name};
    case Grouping::line:
      return {index_of(site.application_frame == FrameId{} ? site.frame : site.application_frame), 0};
    case Grouping::object_class: return {class_name, 0};
    case Grouping::thread: return {index_of(origin.thread), 0};
    default: return {index_of(origin.stack), 0};
  }
}

struct Gathered {
  SiteGroup group;
  std::tuple<double, double, size_t> example_rank{-1, 0, 0};

  void offer(const Origin& origin, double promoted, double allocated) {
    group.sites.push_back(origin.site);
    const std::tuple rank(promoted, allocated, OriginHash()(origin));
    if (rank <= example_rank) return;
    example_rank = rank;
    group.example = origin;
  }
};

}  // namespace

void SiteGroup::add(const SiteGroup& other) {
  samples += other.samples;
  allocated += other.allocated;
  promoted_samples += other.promoted_samples;
  promoted += other.promoted;
  add_each(by_cause, other.by_cause);
  died_bytes += other.died_bytes;
  alive_bytes += other.alive_bytes;
  unknown_bytes += other.unknown_bytes;
}

double SiteGroup::share(uint64_t fate_bytes) const {
  return ratio(static_cast<double>(fate_bytes), static_cast<double>(died_bytes + alive_bytes + unknown_bytes));
}

std::vector<SiteGroup> group_sites(const Recording& recording, Grouping grouping, const OriginFilter& keep) {
  std::map<GroupKey, Gathered> gathered;
  for (const auto& [origin, row] : recording.summary.allocations) {
    if (row.samples == 0 || (keep && !keep(origin))) continue;
    Gathered& entry = gathered[key_of(recording, origin, grouping)];
    entry.offer(origin, 0, row.allocated.bytes);
    entry.group.add({.samples = row.samples, .allocated = row.allocated});
  }
  for (const auto& [origin, row] : recording.summary.promotions) {
    if (keep && !keep(origin)) continue;
    Gathered& entry = gathered[key_of(recording, origin, grouping)];
    entry.offer(origin, row.promoted.bytes, 0);
    entry.group.add({.promoted_samples = row.samples,
                     .promoted = row.promoted,
                     .by_cause = row.by_cause,
                     .died_bytes = row.died_bytes,
                     .alive_bytes = row.alive_bytes,
                     .unknown_bytes = row.unknown_bytes});
  }

  std::vector<SiteGroup> groups;
  for (auto& [key, entry] : gathered) {
    std::vector<SiteId>& sites = entry.group.sites;
    std::ranges::sort(sites);
    sites.erase(std::ranges::unique(sites).begin(), sites.end());
    if (entry.group.samples + entry.group.promoted_samples > 0) groups.push_back(std::move(entry.group));
  }
  std::ranges::stable_sort(groups, std::greater{}, [](const SiteGroup& group) {
    return std::pair(group.promoted.bytes, group.allocated.bytes);
  });
  return groups;
}

PromotionCause main_cause(const BytesByCause& bytes) {
  return static_cast<PromotionCause>(std::ranges::max_element(bytes) - bytes.begin());
}

}  // namespace tenure::model
