#pragma once

#include <array>
#include <string>

#include "model/recording.h"

namespace tenure::viewer {

inline constexpr std::array<std::string_view, 4> kWeights{"allocated", "promoted", "died_in_old", "still_alive"};

struct WeightedStack {
  model::Origin origin;
  std::array<uint64_t, kWeights.size()> bytes{};
};
// One for each stack, class and thread, in a fixed order.
std::vector<WeightedStack> weighted_stacks(const model::Recording& recording);

// Top frame first. A stack that was folded away still has its site's frames.
std::vector<model::FrameId> frames_of(const model::Recording& recording, const model::Origin& origin);

std::string pprof_export(const model::Recording& recording);
std::string collapsed_export(const model::Recording& recording, size_t weight);
std::string csv_export(const model::Recording& recording);

}  // namespace tenure::viewer
