#include "viewer-cli/report/metrics.h"

#include <format>

#include "model/units.h"
#include "viewer-cli/report/format.h"
#include "viewer-cli/report/labels.h"
#include "viewer-cli/report/report.h"

namespace tenure::viewer {
namespace {

std::string label(std::string_view name, std::string_view value) {
  return std::format(",{}=\"{}\"", name, replaced(replaced(printable(value), '\\', R"(\\)"), '"', R"(\")"));
}

}  // namespace

void Metrics::add_sample(std::string_view name, std::string_view help, const std::string& labels, double value) {
  std::string& family = families_[std::string(name)];
  if (family.empty())
    family = std::format("# HELP tenure_{0} {1}\n# TYPE tenure_{0} {2}\n", name, help,
                         name.ends_with("_total") ? "counter" : "gauge");
  family += std::format("tenure_{}{{{}}} {}\n", name, labels, value);
}

void Metrics::add_heap(const model::Recording& recording, const std::string& jvm) {
  if (recording.collections.empty()) return;
  const model::Measured& last = recording.collections.back().measured;
  const model::SpaceUse survivor{last.after.survivor_bytes(),
                                 std::max(last.after.survivor0.capacity, last.after.survivor1.capacity)};
  for (const auto& [space, use] :
       {std::pair{"eden", last.after.eden}, {"survivor", survivor}, {"tenured", last.after.tenured}}) {
    add_sample("space_used_bytes", "Measured after the last pause.", jvm + label("space", space), real(use.used));
    add_sample("space_capacity_bytes", "Measured after the last pause.", jvm + label("space", space),
               real(use.capacity));
  }
  if (last.after.metaspace_used)
    add_sample("space_used_bytes", "", jvm + label("space", "metaspace"), real(*last.after.metaspace_used));
  if (last.threshold) add_sample("tenuring_threshold", "Measured in the last pause.", jvm, *last.threshold);
  if (const auto forecast = forecast_old_collection(recording, recording.collections.size())) {
    add_sample("next_old_collection_seconds", "Predicted time from the last pause to the next old collection.", jvm,
               forecast->seconds);
  }
}

void Metrics::add_sites(const model::Recording& recording, const std::string& jvm, std::set<std::string>& named_sites) {
  const double promoted = real(sum_of(recording.summary.totals.promoted_by_cause));
  std::map<std::string, model::SiteGroup> series;
  for (const model::SiteGroup& group : group_sites(recording, model::Grouping::site)) {
    if (group.promoted_samples == 0) break;
    const std::string name = site_label(recording, group.example.site);
    // Only a site that matters gets a series, or start-up would use them all.
    constexpr uint64_t kFewestSamples = 20;
    if (named_sites.size() < kMaxSites && group.promoted_samples >= kFewestSamples &&
        group.promoted.bytes > promoted / 20)
      named_sites.insert(name);
    if (named_sites.contains(name)) series[name].add(group);
  }
  for (const auto& [name, group] : series) {
    add_sample("site_promoted_bytes_total", "Estimated bytes that entered old, for the main sites.",
               jvm + label("site", name), group.promoted.bytes);
    add_sample("site_died_in_old_bytes_total", "Estimated promoted bytes found dead, for the main sites.",
               jvm + label("site", name), real(group.died_bytes));
  }
}

void Metrics::add(const model::Recording& recording, pid_t pid, bool up, std::set<std::string>& named_sites) {
  const std::string jvm = std::format("pid=\"{}\"", pid) + label("main", recording.jvm.main_class);
  add_sample("up", "Whether the JVM's agent is connected.", jvm, up ? 1 : 0);
  if (!up) return;
  const model::Totals& totals = recording.summary.totals;
  add_sample("jvm_info", "The JVM's release and collector.",
             jvm + label("release", std::to_string(recording.jvm.java_release)) +
                 label("collector", name_of(recording.jvm.collector)),
             1);
  add_sample("allocated_bytes_total", "Measured bytes allocated.", jvm, real(totals.allocated_bytes));
  add_sample("promoted_bytes_total", "Measured growth of old, outside old collections.", jvm,
             real(measured_promotion(totals)));
  for (const auto& [kind, count, pause_us] : {std::tuple{"young", totals.young_collections, totals.young_pause_us},
                                              {"concurrent", totals.marking_cycles, totals.marking_pause_us},
                                              {"full", totals.full_collections, totals.full_pause_us}}) {
    add_sample("collections_total", "Measured collections.", jvm + label("kind", kind), real(count));
    add_sample("pause_seconds_total", "Measured time in pauses.", jvm + label("kind", kind), seconds_of(pause_us));
  }
  for (size_t cause = 0; cause < model::kPromotionCauses; ++cause) {
    add_sample("promoted_by_cause_bytes_total", "Estimated bytes that entered old.",
               jvm + label("cause", term(static_cast<model::PromotionCause>(cause)).key),
               real(cause < totals.promoted_by_cause.size() ? totals.promoted_by_cause[cause] : 0));
  }
  const model::Diagnosis diagnosis(recording);
  for (const model::Verdict verdict : {model::Verdict::healthy, model::Verdict::premature_promotion,
                                       model::Verdict::growing, model::Verdict::undetermined}) {
    add_sample("verdict", "1 for the verdict since the agent started.", jvm + label("verdict", term(verdict).key),
               diagnosis.verdict() == verdict ? 1 : 0);
  }
  add_sample("died_in_old_bytes_total", "Estimated promoted bytes found dead.", jvm,
             real(diagnosis.whole().died_bytes));
  add_sample("out_of_memory", "1 once the JVM has run out of any kind of memory.", jvm,
             recording.exhaustions.empty() ? 0 : 1);
  add_heap(recording, jvm);
  add_sites(recording, jvm, named_sites);
}

std::string Metrics::text() const {
  std::string out;
  for (const auto& [name, family] : families_) out += family;
  return out;
}

}  // namespace tenure::viewer
