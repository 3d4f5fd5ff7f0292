// The report's first lines: the verdict, the code, the cause, the cost and the next step.
#include <algorithm>
#include <format>
#include <map>

#include "model/units.h"
#include "viewer-cli/report/forecast_report.h"
#include "viewer-cli/report/format.h"
#include "viewer-cli/report/labels.h"
#include "viewer-cli/report/report.h"

namespace tenure::viewer {
namespace {

using model::Diagnosis;
using model::LifetimeUnit;
using model::PromotionCause;
using model::Verdict;
using Paragraphs = std::vector<std::string>;

constexpr size_t kNamedSites = 3;

double window_seconds(const Report& report) { return seconds_of(report.totals.elapsed_us); }

const model::Measured* last_young(const model::Recording& recording) {
  const auto found = std::find_if(
      recording.collections.rbegin(), recording.collections.rend(),
      [](const model::Collection& collection) { return collection.measured.kind == model::PauseKind::young; });
  return found == recording.collections.rend() ? nullptr : &found->measured;
}

std::string cause_sentence(const Report& report, PromotionCause cause) {
  const model::Measured* young = last_young(report.recording);
  const std::string survivor =
      young != nullptr && young->survivor_limit_bytes > 0 ? " of " + bytes_text(young->survivor_limit_bytes) : "";
  const std::string threshold = young != nullptr && young->threshold ? std::format(" (now {})", *young->threshold) : "";
  switch (cause) {
    case PromotionCause::survivor_overflow:
      return std::format("more survives a young GC than a survivor space{} holds, and the rest overflows into old.",
                         survivor);
    case PromotionCause::survivor_target:
      return std::format(
          "survivors take more than their target share of a survivor space{}, so the JVM lowers the tenuring "
          "threshold{}.",
          survivor, threshold);
    case PromotionCause::gc_cost_rule:
      return std::format(
          "Parallel's adaptive policy lowers the tenuring threshold{} whenever young GCs cost more than full ones, "
          "however much room the survivors have. Raising MaxTenuringThreshold alone changes nothing.",
          threshold);
    case PromotionCause::maximum_age:
      return std::format("they outlive the highest tenuring threshold, {}, because young GCs come so often.",
                         report.recording.jvm.number("MaxTenuringThreshold"));
    case PromotionCause::full_gc: return "full GCs move every live young object into old, whatever its age.";
    case PromotionCause::large_object:
      return "they are too large for Eden or for PretenureSizeThreshold, and are allocated straight into old.";
    case PromotionCause::humongous:
      return std::format("they are larger than half a G1 region of {}, and are allocated straight into old.",
                         bytes_text(report.recording.jvm.number("G1HeapRegionSize")));
    case PromotionCause::gc_locker:
      return "Eden was full while a JNI critical section or a full heap held off GC, so they were allocated straight "
             "into old.";
    default: return "unknown, as this JVM does not publish its tenuring threshold.";
  }
}

std::string lifetime_clause(const Report& report, const Diagnosis::Finding& finding) {
  if (finding.verdict.kept_by_dead_objects) {
    return " Old collections find almost none of them alive: dead objects in old keep the young ones reachable, as in "
           "a linked queue. Clear the link when a node is removed.";
  }
  const auto median = [&](LifetimeUnit unit) {
    return lifetime_value(report.diagnosis.lifetimes().curve(finding.group.sites, unit).median(), unit);
  };
  const std::optional<double> microseconds = median(LifetimeUnit::microseconds);
  const std::optional<double> bytes = median(LifetimeUnit::allocated_bytes);
  if (!microseconds || !bytes) return "";
  return std::format(" Half of them are dead after {}, or {} of allocation.", seconds_text(*microseconds / 1e6),
                     bytes_text(*bytes));
}

std::string promoter_line(const Report& report, const model::SiteGroup& group) {
  const model::SiteGroup& whole = report.diagnosis.whole();
  return std::format("- {}: {} of promotion, from {} of allocation.", site_label(report.recording, group.example.site),
                     percent_text(ratio(group.promoted.bytes, whole.promoted.bytes)),
                     percent_text(ratio(group.allocated.bytes, whole.allocated.bytes)));
}

// Those that are at least a tenth of the largest.
std::vector<const Diagnosis::Finding*> main_findings(const Report& report, Verdict verdict) {
  std::vector<const Diagnosis::Finding*> findings = report.diagnosis.findings(verdict);
  findings.resize(std::min(findings.size(), kNamedSites));
  while (findings.size() > 1 && findings.back()->verdict.bytes < findings.front()->verdict.bytes / 10)
    findings.pop_back();
  return findings;
}

void add_premature(const Report& report, Paragraphs& out) {
  model::BytesByCause causes;
  for (const Diagnosis::Finding* finding : report.diagnosis.findings(Verdict::premature_promotion))
    model::add_each(causes, finding->group.by_cause);
  for (const Diagnosis::Finding* finding : main_findings(report, Verdict::premature_promotion)) {
    out.push_back(promoter_line(report, finding->group) + lifetime_clause(report, *finding));
  }
  const PromotionCause cause = model::main_cause(causes);
  const double share =
      ratio(static_cast<double>(causes.at(model::index_of(cause))), static_cast<double>(sum_of(causes)));
  out.push_back(std::format("Cause, for {} of those bytes: {}", percent_text(share), cause_sentence(report, cause)));
}

void add_growing(const Report& report, Paragraphs& out) {
  for (const Diagnosis::Finding* finding : main_findings(report, Verdict::growing)) {
    out.push_back(std::format("- {}: about {} alive at the last old collection, and rising.",
                              site_label(report.recording, finding->group.example.site),
                              bytes_text(finding->verdict.bytes)));
  }
}

std::string cost_sentence(const Report& report) {
  const model::Totals& totals = report.totals;
  std::map<model::FullGcTrigger, uint64_t> triggers;
  for (size_t i = 0; i < report.recording.collections.size(); ++i) {
    const model::Measured& measured = report.recording.collections[i].measured;
    if (measured.full_collections > 0) triggers[trigger_of(report.recording, i)] += measured.full_collections;
  }
  std::string text = "Cost: " + count_text(totals.full_collections, "full GC");
  if (!triggers.empty()) {
    const auto [trigger, count] =
        *std::ranges::max_element(triggers, {}, [](const auto& entry) { return entry.second; });
    text += std::format(" ({}{})", triggers.size() > 1 ? "mostly " : "", term(trigger).words);
  }
  if (totals.marking_cycles > 0) text += " and " + count_text(totals.marking_cycles, "concurrent cycle");
  const double paused = seconds_of(totals.full_pause_us + totals.marking_pause_us);
  text += std::format(" in {}", seconds_text(window_seconds(report)));
  return text + (paused > 0 ? std::format(", which stopped the application for {}.", seconds_text(paused)) : ".");
}

std::string best_advice(const Report& report) {
  const model::Workload workload(report.recording, report.diagnosis.lifetimes());
  return "Next: " + advice_sentence(workload, observed_outcome(report.recording, workload),
                                    advise(workload, report.diagnosis.verdict()));
}

std::string step_to_settle(const Report& report) {
  if (report.totals.young_collections == 0) {
    return report.totals.full_collections > 1
               ? "full GCs empty Eden before it fills, and promote all that is alive. Remove their trigger."
               : "record for longer, or while the service is under load.";
  }
  const auto forecast = forecast_old_collection(report.recording, report.recording.collections.size());
  std::string wait = forecast ? std::format("record until the next old collection, predicted in about {}.",
                                            seconds_text(forecast->seconds))
                              : "record for longer.";
  if (model::ends_settled(report.recording)) return wait;
  return wait +
         " Or add --settle when you record: it forces one full GC at the end, which stops the application for as long "
         "as any full GC does.";
}

void add_undetermined(const Report& report, Paragraphs& out) {
  const model::Totals& totals = report.totals;
  if (totals.young_collections == 0) {
    out.push_back(std::format("Verdict: undetermined. No young GC ran in {}, while {} was allocated.",
                              seconds_text(window_seconds(report)), bytes_text(totals.allocated_bytes)));
    return;
  }
  out.push_back(std::format("Verdict: undetermined. {} went into old in {}, but {}.",
                            bytes_text(measured_promotion(totals)), seconds_text(window_seconds(report)),
                            report.diagnosis.looks().empty()
                                ? "no old collection has yet shown whether it lives or dies"
                                : "old collections have not settled enough of it"));
  for (const Diagnosis::Finding* finding : main_findings(report, Verdict::undetermined))
    out.push_back(promoter_line(report, finding->group));
  if (sum_of(totals.promoted_by_cause) > 0)
    out.push_back("Main cause: " + cause_sentence(report, model::main_cause(totals.promoted_by_cause)));
}

void add_exhaustion(const Report& report, Paragraphs& out) {
  for (const model::Exhaustion& exhaustion : report.recording.exhaustions) {
    out.push_back(std::format("The JVM ran out of memory after {}: OutOfMemoryError: {}.",
                              seconds_text(seconds_of(exhaustion.first_at_us)), term(exhaustion.kind).words));
    if (exhaustion.kind == model::ExhaustionKind::native_threads && report.recording.memory) {
      out.back() += std::format(" It last had {}.", count_text(report.recording.memory->threads, "thread"));
    }
  }
  if (out.empty()) return;
  // The last look before the error; afterwards the program may have let go.
  const model::Collection* look = nullptr;
  for (const model::Collection* candidate : report.diagnosis.looks()) {
    if (candidate->measured.start_us <= report.recording.exhaustions.front().first_at_us) look = candidate;
  }
  if (look == nullptr || look->estimated.holders.empty()) return;
  out.back() += " Old was held by:";
  const auto& holders = look->estimated.holders;
  for (size_t i = 0; i < std::min(kNamedSites, holders.size()) && holders[i].live.bytes >= holders[0].live.bytes / 20;
       ++i) {
    out.push_back(std::format("- {}: about {}.", site_label(report.recording, holders[i].site),
                              bytes_text(holders[i].live.bytes)));
  }
}

}  // namespace

Paragraphs opening(const Report& report) {
  Paragraphs out;
  add_exhaustion(report, out);
  const Diagnosis& diagnosis = report.diagnosis;
  const model::SiteGroup& whole = diagnosis.whole();
  const std::string promoted = std::format("About {} went into old in {}, {} of all allocation",
                                           bytes_text(whole.promoted.bytes), seconds_text(window_seconds(report)),
                                           percent_text(ratio(whole.promoted.bytes, whole.allocated.bytes)));
  const bool some_grow = diagnosis.bytes(Verdict::growing) > 0;
  switch (diagnosis.verdict()) {
    case Verdict::premature_promotion:
      out.push_back(std::format("Verdict: premature promotion. {}, and {} of it is known to have died there.", promoted,
                                percent_text(whole.share(whole.died_bytes))));
      add_premature(report, out);
      if (some_grow) out.emplace_back("Also growing:");
      add_growing(report, out);
      out.push_back(cost_sentence(report));
      out.push_back(best_advice(report));
      break;
    case Verdict::growing:
      out.emplace_back(
          "Verdict: growing. Objects pile up in old and do not die: a leak, or a cache that is still filling.");
      add_growing(report, out);
      if (diagnosis.bytes(Verdict::premature_promotion) > 0) {
        out.emplace_back("Also promoted too early:");
        add_premature(report, out);
      }
      out.push_back(cost_sentence(report));
      out.emplace_back("Next: no GC flag cures this. Find what keeps these objects, and bound or clear it.");
      break;
    case Verdict::healthy:
      out.push_back(
          std::format("Verdict: healthy. {}. Little of it died early, and nothing keeps piling up.", promoted));
      out.push_back(cost_sentence(report));
      out.emplace_back("Next: promotion needs no change.");
      break;
    case Verdict::undetermined:
      add_undetermined(report, out);
      if (report.totals.full_collections > 0) out.push_back(cost_sentence(report));
      out.push_back("Next: " + step_to_settle(report));
  }
  for (const model::LoaderType* type : diagnosis.leaking_loaders()) {
    out.push_back(
        std::format("Class loader leak: {} instances of {} are alive. {} of their classes have lived through a GC that "
                    "unloads classes, and {} were unloaded.",
                    type->live_loaders, type->name, type->kept_classes, type->unloaded_classes));
  }
  return out;
}

}  // namespace tenure::viewer
