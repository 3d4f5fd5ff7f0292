#include <algorithm>
#include <format>

#include "viewer-cli/report/format.h"
#include "viewer-cli/report/sections.h"
#include "viewer-cli/tui/view.h"

namespace tenure::viewer::tui {
namespace {

using ftxui::Event;

const model::Workload& workload_of(View& view) {
  if (!view.evidence) view.evidence = std::make_unique<Evidence>(view.recording);
  return view.evidence->workload;
}

std::vector<std::string> options_of(const View& view) {
  std::vector<std::string> options;
  for (const auto& [flag, value] : view.changes) {
    if (flag == "UseAdaptiveSizePolicy") {
      options.push_back(std::format("-XX:{}{}", value != 0 ? '+' : '-', flag));
    } else {
      options.push_back(flag == "Xmn" ? std::format("-Xmn{}m", value) : std::format("-XX:{}={}", flag, value));
    }
  }
  return options;
}

}  // namespace

ftxui::Element what_if_panel(View& view) try {
  const model::Workload& workload = workload_of(view);
  model::GcSettings settings = workload.settings;
  const std::vector<std::string> options = options_of(view);
  const std::vector<std::string> changed = settings.apply(options);
  const model::Prediction prediction = predict(workload, settings, false);
  const Section section = prediction_section(*view.evidence, prediction);
  ftxui::Elements rows{line(options.empty() ? "The recorded flags" : joined(options)) | ftxui::bold,
                       line(spaces_text(prediction)), line(section.title), lines(section_text(section))};
  for (const auto& notes : {remarks_on(workload, settings, changed), prediction_caveats(workload, prediction)}) {
    for (const std::string& note : notes) rows.push_back(ftxui::paragraph(printable(note)));
  }
  return ftxui::vbox(rows);
} catch (const model::InvalidFlags& error) {
  return ftxui::paragraph(error.what());
}

bool what_if_key(View& view, const Event& key) {
  const char letter = key.is_character() ? key.character()[0] : '\0';
  if (!std::string_view("yYrRtTa0").contains(letter)) return false;
  const model::GcSettings& recorded = workload_of(view).settings;
  const model::HeapGeometry geometry = model::HeapGeometry::of(recorded);
  const auto step = [&](const char* flag, uint64_t present, uint64_t low, uint64_t high, uint64_t divisor) {
    uint64_t& value = view.changes.try_emplace(flag, present).first->second;
    const uint64_t change = std::max<uint64_t>(value / divisor, 1);
    value = std::clamp(std::isupper(letter) != 0 ? value + change : excess(value, change), low, std::max(low, high));
  };
  constexpr uint64_t kByOne = 1000;
  if (letter == 'y' || letter == 'Y') step("Xmn", geometry.max_young / kMiB, 2, geometry.max_heap / kMiB * 9 / 10, 4);
  if (letter == 'r' || letter == 'R') step("SurvivorRatio", recorded.get("SurvivorRatio").value_or(8), 1, 64, kByOne);
  if (letter == 't' || letter == 'T')
    step("MaxTenuringThreshold", geometry.rules.max_threshold, 0, model::kMaxAge, kByOne);
  if (letter == 'a' && view.changes.erase("UseAdaptiveSizePolicy") == 0)
    view.changes["UseAdaptiveSizePolicy"] = geometry.rules.adaptive ? 0 : 1;
  if (letter == '0') view.changes.clear();
  return true;
}

}  // namespace tenure::viewer::tui
