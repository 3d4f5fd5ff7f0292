#pragma once

#include <string>
#include <vector>

#include "model/analysis/diagnosis.h"

namespace tenure::viewer {

struct ReportView {
  model::Grouping grouping = model::Grouping::site;
  std::string filter;  // text in a frame, class or thread name
  size_t rows = 10;
};

// What every form of the report is made from. The filter narrows the sites, never the totals or the verdict.
struct Report {
  Report(const model::Recording& source, ReportView chosen);

  [[nodiscard]] std::vector<model::SiteGroup> groups_by(model::Grouping grouping) const;
  [[nodiscard]] bool groups_are_whole_sites() const {
    return view.grouping != model::Grouping::thread && view.grouping != model::Grouping::stack;
  }

  const model::Recording& recording;
  const model::Totals& totals;
  ReportView view;
  model::Diagnosis diagnosis;
  std::vector<model::SiteGroup> groups;
};

uint64_t unattributed_allocation(const model::Totals& totals);

// What the JVM promoted in young collections beyond the samples' 95% interval.
struct PromotionGap {
  uint64_t copy_buffer_waste = 0;
  uint64_t from_before_attach = 0;
};
PromotionGap promotion_gap(const model::Recording& recording);

// Every area, and last what is left of the resident size. An area whose pages cannot be found counts with its
// used bytes.
std::vector<model::AreaUse> memory_areas(const model::MemoryMap& map);

// Limits of this recording that a reader must know of, a sentence each.
std::vector<std::string> caveats(const model::Recording& recording);

// The answer, in paragraphs.
std::vector<std::string> opening(const Report& report);

std::string text_report(const Report& report);
std::string json_report(const Report& report);
std::string html_report(const Report& report);

}  // namespace tenure::viewer
