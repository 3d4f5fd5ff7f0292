// predict, advise and compare.
#include "model/text.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"
#include "viewer-cli/java_options.h"
#include "viewer-cli/report/forecast_report.h"

namespace tenure::viewer {
namespace {

model::Recording load_evidence(const SourceOptions& source) {
  model::Recording recording = load_recording(source);
  if (recording.summary.totals.samples == 0)
    fail("{} holds no samples to predict from; record for longer", source.source);
  if (!recording.end) tell(caveats(recording).front());
  return recording;
}

}  // namespace

int predict_command(const Arguments& arguments) try {
  const model::Recording recording = load_evidence(arguments.source);
  const Evidence evidence(recording);
  model::GcSettings settings = evidence.workload.settings;
  const std::vector<std::string> changed = settings.apply(pasted_options(arguments.words, settings.release));
  const model::Prediction prediction = predict(evidence.workload, settings);
  std::vector<std::string> remarks = remarks_on(evidence.workload, settings, changed);
  for (std::string& caveat : prediction_caveats(evidence.workload, prediction)) remarks.push_back(std::move(caveat));
  write_output(arguments.output,
               (arguments.format == "json" ? prediction_json : prediction_text)(evidence, prediction, remarks));
  return 0;
} catch (const model::InvalidFlags& error) {
  misuse("{}", error.what());
}

int advise_command(const Arguments& arguments) {
  const std::optional<uint64_t> budget = model::parse_size(arguments.heap);
  if (!arguments.heap.empty() && (budget < 8 * kMiB || budget > 1024 * kGiB))
    misuse("--heap {} needs a size from 8m to 1t, such as 4g", arguments.heap);
  const model::Recording recording = load_evidence(arguments.source);
  const Evidence evidence(recording);
  const model::Advice advice = advise(evidence.workload, model::Diagnosis(recording).verdict(), budget);
  write_output(arguments.output, (arguments.format == "json" ? advice_json : advice_text)(evidence, advice));
  return 0;
}

int compare_command(const Arguments& arguments) {
  const model::Recording first = load_evidence({.source = arguments.words.at(0)});
  const model::Recording second = load_evidence({.source = arguments.words.at(1)});
  const Evidence before(first);
  const Evidence after(second);
  const Comparison comparison{before, after, predict(before.workload, after.workload.settings)};
  write_output(arguments.output, (arguments.format == "json" ? comparison_json : comparison_text)(comparison));
  return 0;
}

}  // namespace tenure::viewer
