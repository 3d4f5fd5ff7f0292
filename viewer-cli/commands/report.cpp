#include "viewer-cli/report/report.h"

#include <algorithm>
#include <map>
#include <sstream>

#include "model/units.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"
#include "viewer-cli/report/format.h"
#include "viewer-cli/report/labels.h"

namespace tenure::viewer {
namespace {

double parse_share(const std::string& text) {
  std::istringstream input(text);
  double percent = 0;
  std::string unit;
  // Without the sign, 0.5 could mean a half or half a percent.
  if (!(input >> percent >> unit) || unit != "%" || percent < 0)
    misuse("--max-promotion {} needs a percentage with its sign, such as 2%", text);
  return percent / 100;
}

}  // namespace

int report_command(const Arguments& arguments) {
  using model::Grouping;
  const std::map<std::string, Grouping> groupings{{"site", Grouping::site},
                                                  {"line", Grouping::line},
                                                  {"class", Grouping::object_class},
                                                  {"thread", Grouping::thread},
                                                  {"stack", Grouping::stack}};
  const std::optional<double> limit =
      arguments.max_promotion.empty() ? std::nullopt : std::optional(parse_share(arguments.max_promotion));

  const model::Recording recording = load_recording(arguments.source);
  const Report report(recording, {groupings.at(arguments.group_by), arguments.filter, arguments.rows});
  const std::map<std::string, std::string (*)(const Report&)> forms{
      {"text", text_report}, {"json", json_report}, {"html", html_report}};
  write_output(arguments.output, forms.at(arguments.format)(report));
  if (!recording.end && arguments.format != "text") tell(caveats(recording).front());

  const double share =
      ratio(static_cast<double>(measured_promotion(report.totals)), static_cast<double>(report.totals.allocated_bytes));
  if (limit && share > *limit)
    fail("promotion is {} of allocation, over the limit of {}", percent_text(share), arguments.max_promotion);
  const std::string_view verdict = term(report.diagnosis.verdict()).key;
  if (std::ranges::contains(arguments.fail_on, verdict)) fail("the verdict is {}", verdict);
  return 0;
}

}  // namespace tenure::viewer
