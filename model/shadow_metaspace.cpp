#include "model/shadow_metaspace.h"

#include <algorithm>
#include <utility>

#include "model/units.h"

namespace tenure::model {

ShadowMetaspace::ShadowMetaspace(const JvmInfo& jvm)
    : floor_(jvm.number("MetaspaceSize")),
      ceiling_(jvm.number("MaxMetaspaceSize", UINT64_MAX)),
      min_free_percent_(std::min<uint64_t>(jvm.number("MinMetaspaceFreeRatio", 40), 99)),
      max_free_percent_(jvm.number("MaxMetaspaceFreeRatio", 70)),
      min_step_(jvm.number("MinMetaspaceExpansion")),
      threshold_(floor_) {}

void ShadowMetaspace::grew_to(uint64_t committed) { threshold_ = std::max(threshold_, committed); }

void ShadowMetaspace::resize(uint64_t committed) {
  constexpr uint64_t kPage = 4 * kKiB;
  const auto leaving_free = [&](uint64_t percent) {
    return std::max(floor_, std::min(ceiling_, committed * 100 / (100 - percent)));
  };
  const uint64_t shrink_percent = std::exchange(shrink_percent_, 0);

  if (const uint64_t missing = excess(leaving_free(min_free_percent_), threshold_); missing > 0) {
    if (align_up(missing, kPage) >= min_step_) threshold_ += align_up(missing, kPage);
    return;
  }
  const uint64_t spare = max_free_percent_ < 100 ? excess(threshold_, leaving_free(max_free_percent_)) : 0;
  if (spare == 0) return;
  // Shrinking is damped: 0, 10, 40, then 100% of the excess on consecutive GCs.
  shrink_percent_ = shrink_percent == 0 ? 10 : std::min<uint64_t>(shrink_percent * 4, 100);
  const uint64_t step = align_down(spare / 100 * shrink_percent, kPage);
  if (step >= min_step_) threshold_ -= step;
}

}  // namespace tenure::model
