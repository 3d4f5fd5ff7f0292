#include <format>

#include "viewer-cli/report/forecast_figures.h"
#include "viewer-cli/report/labels.h"

namespace tenure::viewer {
namespace {

using model::Advice;
using model::Outcome;
using model::Prediction;

std::string merit_text(model::Choice::Merit merit) {
  if (merit == model::Choice::Merit::least_pause) return "Least pause time, with more promotion";
  return merit == model::Choice::Merit::same_young_size ? "Without a larger young generation" : "Best";
}

std::string effect_text(const Outcome& observed, const Advice& advice, const Prediction& changed) {
  const bool disables_calls =
      changed.settings.get("DisableExplicitGC") != advice.present.settings.get("DisableExplicitGC");
  const double swept = disables_calls ? observed.swept_bytes() : 0;
  std::string text =
      std::format("For the same work the model predicts {} promoted ({}) instead of {}, and {} of pauses instead of {}",
                  bytes_text(changed.likely.promoted_bytes), range_of(changed, &Outcome::promoted_bytes, as_bytes),
                  bytes_text(observed.promoted_bytes + swept), seconds_text(changed.likely.pause_seconds),
                  seconds_text(observed.pause_seconds));
  if (observed.young_collections > 0 && changed.likely.young_collections > 0) {
    text += std::format("; a young pause takes about {} instead of {}",
                        seconds_text(changed.likely.young_pause_seconds / changed.likely.young_collections),
                        seconds_text(observed.young_pause_seconds / observed.young_collections));
  }
  return text + (disables_calls ? ". Removing the calls to System.gc() is safer than that flag, which also stops the "
                                  "JDK's own call when direct buffers run out."
                                : ".");
}

Section eden_section(const Evidence& evidence) {
  const model::Workload& workload = evidence.workload;
  const Outcome& observed = evidence.observed;
  if (std::isnan(observed.mean_eden)) return {};
  Table table({"for half", "for 90%", "<site"});
  size_t rows = 0;
  for (const model::Workload::Site& site : workload.sites) {
    if (!site.id || site.observed_promoted_bytes <= observed.promoted_bytes / 20 || ++rows > kForecastSites) continue;
    const auto needed = [&](double share) -> std::string {
      const std::optional<double> eden = eden_to_die_young(workload, site, share);
      return eden ? std::format("{} ({:.1f}x)", bytes_text(*eden), ratio(*eden, observed.mean_eden)) : "none known";
    };
    table.add({needed(0.5), needed(0.9), site_name(evidence, site)});
  }
  return rows == 0 ? Section{}
                   : Section{std::format("The Eden in which a site's objects die before their first GC (now {})",
                                         bytes_text(observed.mean_eden)),
                             {table}};
}

}  // namespace

std::string advice_sentence(const model::Workload& workload, const Outcome& observed, const Advice& advice) {
  switch (advice.kind) {
    case Advice::Kind::change_flags: {
      const model::Choice& best = advice.choices.front();
      return std::format("restart with {} after your other flags. {}", joined(best.options),
                         effect_text(observed, advice, best.prediction));
    }
    case Advice::Kind::change_nothing:
      return std::format("change nothing. {} of allocation is promoted, and little of it needlessly.",
                         percent_text(ratio(observed.promoted_bytes, workload.allocated_bytes)));
    case Advice::Kind::record_more:
      return "record " + how_to_record(workload) + ". This recording does not show how long promoted objects live.";
    default:
      if (advice.blames_buffers) {
        return "the JDK forces full GCs to free direct buffers or mapped files. Reuse them, or raise "
               "-XX:MaxDirectMemorySize.";
      }
      return advice.best_effort ? std::format("change the code, or trade pause time for promotion with {}. {}",
                                              joined(advice.best_effort->options),
                                              effect_text(observed, advice, advice.best_effort->prediction))
                                : "no flag helps within this heap; change the code to keep these objects for less "
                                  "time, or make fewer.";
  }
}

std::string advice_text(const Evidence& evidence, const Advice& advice) {
  std::vector<std::string> paragraphs;
  std::vector<Section> sections;
  if (advice.kind != Advice::Kind::change_flags)
    paragraphs.push_back("Advice: " + advice_sentence(evidence.workload, evidence.observed, advice));
  if (advice.kind == Advice::Kind::change_code && !advice.blames_buffers && !evidence.workload.sites.empty())
    paragraphs.push_back("- " + site_name(evidence, evidence.workload.sites.front()));
  for (const model::Choice& choice : advice.choices) {
    Table flags({"<"});
    flags.add({joined(choice.options)});
    sections.push_back(
        {merit_text(choice.merit), {flags}, {effect_text(evidence.observed, advice, choice.prediction)}});
  }
  if (!advice.choices.empty()) {
    paragraphs = prediction_caveats(evidence.workload, advice.choices.front().prediction);
    paragraphs.insert(paragraphs.begin(), "Advice: put one of these after your other flags, and restart.");
  }
  if (advice.kind != Advice::Kind::change_nothing) sections.push_back(eden_section(evidence));
  return page_text(paragraphs, sections);
}

}  // namespace tenure::viewer
