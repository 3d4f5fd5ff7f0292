#include "viewer-cli/report/sections.h"

namespace tenure::viewer {

std::vector<Section> evidence(const Report& report) {
  std::vector<Section> sections;
  for (const auto make : {sites_section, lifetimes_section, promotion_section, collections_section, ages_section, model_section,
                          layout_section, metaspace_section, memory_section, recording_section}) {
    Section section = make(report);
    if (!section.tables.empty() || !section.notes.empty()) sections.push_back(std::move(section));
  }
  return sections;
}

std::string text_report(const Report& report) {
  constexpr size_t kWidth = 100;
  std::string out;
  for (const std::string& paragraph : opening(report)) {
    std::string lines = wrapped(printable(paragraph), kWidth, paragraph.starts_with("- ") ? "    " : "  ");
    out += lines.erase(0, 2);  // a hanging indent
  }
  for (const std::string& caveat : caveats(report.recording)) out += wrapped("Note: " + printable(caveat), kWidth, "  ").substr(2);
  for (const Section& section : evidence(report)) {
    out += "\n" + section.title + "\n";
    for (const Table& table : section.tables) out += (&table == section.tables.data() ? "" : "\n") + table.text();
    for (const std::string& note : section.notes) out += wrapped(printable(note), kWidth, "  ");
  }
  return out;
}

}  // namespace tenure::viewer
