#include "viewer-cli/report/sections.h"

namespace tenure::viewer {
namespace {

constexpr size_t kWidth = 100;

}  // namespace

std::vector<Section> evidence(const Report& report) {
  std::vector<Section> sections;
  for (const auto make : {sites_section, lifetimes_section, promotion_section, collections_section, ages_section,
                          model_section, layout_section, metaspace_section, memory_section, recording_section}) {
    Section section = make(report);
    if (!section.is_empty()) sections.push_back(std::move(section));
  }
  return sections;
}

std::string section_text(const Section& section) {
  std::string out;
  for (const Table& table : section.tables) out += (out.empty() ? "" : "\n") + table.text();
  for (const std::string& note : section.notes) out += wrapped(printable(note), kWidth, "  ");
  return out;
}

std::string page_text(const std::vector<std::string>& paragraphs, const std::vector<Section>& sections) {
  std::string out;
  for (const std::string& paragraph : paragraphs) {
    out += wrapped(printable(paragraph), kWidth, paragraph.starts_with("- ") ? "    " : "  ")
               .substr(2);  // a hanging indent
  }
  for (const Section& section : sections) {
    if (!section.is_empty()) out += "\n" + section.title + "\n" + section_text(section);
  }
  return out;
}

std::string text_report(const Report& report) {
  std::vector<std::string> paragraphs = opening(report);
  for (const std::string& caveat : caveats(report.recording)) paragraphs.push_back("Note: " + caveat);
  return page_text(paragraphs, evidence(report));
}

}  // namespace tenure::viewer
