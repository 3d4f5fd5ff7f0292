#include <algorithm>
#include <format>
#include <map>

#include "viewer-cli/report/forecast_figures.h"
#include "viewer-cli/report/labels.h"

namespace tenure::viewer {

using model::Outcome;

std::string comparison_text(const Comparison& comparison) {
  const auto& [before, after, predicted] = comparison;
  const auto per_gigabyte = [](const Evidence& side, double value) {
    return ratio(value * kGiB, side.workload.allocated_bytes);
  };
  const Outcome& first = before.observed;
  const Outcome& second = after.observed;
  Table main({"<", "before", "after", "predicted", "interval"});
  const auto add = [&](const char* name, double Outcome::* figure, Format format) {
    main.add({name, format(per_gigabyte(before, first.*figure)), format(per_gigabyte(after, second.*figure)),
              format(per_gigabyte(before, predicted.likely.*figure)),
              range_text(per_gigabyte(before, predicted.low.*figure), per_gigabyte(before, predicted.high.*figure),
                         format)});
  };
  add("young GCs", &Outcome::young_collections, as_rate);
  add("bytes copied", &Outcome::copied_bytes, as_bytes);
  add("promoted", &Outcome::promoted_bytes, as_bytes);
  add("old collections", &Outcome::old_collections, as_rate);
  add("pause time", &Outcome::pause_seconds, as_time);

  std::map<std::string, std::array<double, 2>> by_name;
  for (const Evidence* side : {&before, &after}) {
    for (const model::SiteGroup& group : group_sites(side->recording, model::Grouping::site)) {
      if (group.promoted_samples > 0)
        by_name[site_label(side->recording, group.example.site)].at(side == &before ? 0 : 1) +=
            per_gigabyte(*side, group.promoted.bytes);
    }
  }
  std::vector<std::pair<std::string, std::array<double, 2>>> ranked(by_name.begin(), by_name.end());
  std::ranges::stable_sort(ranked, std::greater{}, [](const auto& entry) { return entry.second[0] + entry.second[1]; });
  ranked.resize(std::min(ranked.size(), kForecastSites));
  Table sites({"before", "after", "<site"});
  for (const auto& [name, bytes] : ranked) sites.add({bytes_text(bytes[0]), bytes_text(bytes[1]), name});

  const auto describe = [](const char* which, const Evidence& side) {
    return std::format("{}: {}; {}; {} allocated.", which, jvm_label(side.recording.jvm),
                       side.recording.jvm.options.empty() ? "default flags" : joined(side.recording.jvm.options),
                       bytes_text(side.workload.allocated_bytes));
  };
  std::vector<std::string> paragraphs{
      std::format("Promotion went from {} to {} of allocation; the model predicted {}.",
                  percent_text(ratio(first.promoted_bytes, before.workload.allocated_bytes)),
                  percent_text(ratio(second.promoted_bytes, after.workload.allocated_bytes)),
                  percent_text(ratio(predicted.likely.promoted_bytes, before.workload.allocated_bytes))),
      describe("Before", before), describe("After", after)};
  return page_text(paragraphs, {{"Per GB allocated (measured), and what the model predicted from the first recording",
                                 {main},
                                 prediction_caveats(before.workload, predicted)},
                                {"Promoted per GB allocated, by site (estimated)", {sites}}});
}

}  // namespace tenure::viewer
