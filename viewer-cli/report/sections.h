// The report's evidence, as titled tables of plain text.
#pragma once

#include "viewer-cli/report/format.h"
#include "viewer-cli/report/report.h"

namespace tenure::viewer {

struct Section {
  std::string title;
  std::vector<Table> tables;
  std::vector<std::string> notes;

  [[nodiscard]] bool is_empty() const { return tables.empty() && notes.empty(); }
};

// About the sites.
Section sites_section(const Report& report);
Section lifetimes_section(const Report& report);
Section layout_section(const Report& report);

// About the collector and the model.
Section promotion_section(const Report& report);
Section collections_section(const Report& report);
Section ages_section(const Report& report);
Section model_section(const Report& report);

// About the process.
Section metaspace_section(const Report& report);
Section memory_section(const Report& report);
Section recording_section(const Report& report);

// Without its title.
std::string section_text(const Section& section);
// Paragraphs, then the sections that are not empty, for a terminal.
std::string page_text(const std::vector<std::string>& paragraphs, const std::vector<Section>& sections);

// Those that have something to say, in reading order.
std::vector<Section> evidence(const Report& report);

}  // namespace tenure::viewer
