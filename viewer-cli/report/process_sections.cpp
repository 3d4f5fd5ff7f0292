#include <algorithm>
#include <format>
#include <ranges>

#include "model/sampling_cost.h"
#include "model/units.h"
#include "viewer-cli/report/labels.h"
#include "viewer-cli/report/sections.h"

namespace tenure::viewer {
namespace {

using model::Collection;

std::string cell(std::optional<uint64_t> bytes) { return bytes ? bytes_text(*bytes) : "-"; }

// Each GC that the threshold caused shows where the JVM's own stood: at what was then committed.
void add_threshold_checks(const model::Recording& recording, Section& section) {
  constexpr size_t kShown = 5;
  Table table({"pause", "JVM reached", "model's threshold"});
  size_t rows = 0;
  for (const Collection& collection : recording.collections) {
    const model::Measured& measured = collection.measured;
    if (measured.cause != "Metadata GC Threshold" || !collection.predicted_metaspace_threshold || rows++ >= kShown)
      continue;
    table.add({std::to_string(collection.index), cell(measured.after.metaspace_committed),
               cell(collection.predicted_metaspace_threshold)});
  }
  if (rows > 0) section.tables.push_back(table);
}

}  // namespace

Section metaspace_section(const Report& report) {
  const model::Recording& recording = report.recording;
  Section section{"Metaspace and classes"};
  const auto backwards = std::views::reverse(recording.collections);
  const auto last = std::ranges::find_if(backwards, [](const Collection& collection) {
    return collection.measured.after.metaspace_committed.has_value();
  });
  if (last != backwards.end()) {
    section.notes.push_back(std::format(
        "At the last GC {} was used and {} committed. The model's threshold for a GC was {}.",
        bytes_text(last->measured.after.metaspace_used), bytes_text(last->measured.after.metaspace_committed),
        bytes_text(last->predicted_metaspace_threshold)));
  }
  if (recording.memory && !recording.memory->loaders.empty()) {
    constexpr size_t kShown = 6;
    Table table({"loaders", "classes", "loaded", "unloaded", "<loader type"});
    std::vector<model::LoaderType> types = recording.memory->loaders;
    std::ranges::stable_sort(types, std::greater{},
                             [](const model::LoaderType& type) { return type.live_classes + type.unloaded_classes; });
    for (const model::LoaderType& type : types | std::views::take(kShown)) {
      table.add({std::to_string(type.live_loaders), std::to_string(type.live_classes),
                 std::to_string(type.loaded_classes), std::to_string(type.unloaded_classes), type.name});
    }
    section.tables.push_back(table);
  }
  add_threshold_checks(recording, section);
  return section;
}

Section memory_section(const Report& report) {
  if (!report.recording.memory) return {};
  const model::MemoryMap& map = *report.recording.memory;
  Table table({"<", "used", "committed", "resident"});
  for (const model::AreaUse& area : memory_areas(map)) {
    std::string name(term(area.area).words);
    if (area.area == model::MemoryArea::thread_stacks) name += std::format(" ({})", map.threads);
    table.add({name, cell(area.used_bytes), cell(area.committed_bytes), cell(area.resident_bytes)});
  }
  table.add({"the process", "", "", bytes_text(map.resident_bytes)});
  return {std::format("Memory at {} (measured)", seconds_text(seconds_of(map.at_us))),
          {table},
          {"A stack holds both Java and native frames. The rest is GC structures, compiler arenas, symbols and other "
           "malloc; an area with no resident figure counts with its used bytes."}};
}

Section recording_section(const Report& report) {
  const model::Recording& recording = report.recording;
  const model::Totals& totals = report.totals;
  Table flags({"<flag", "value", "<origin"});
  for (const char* name :
       {"MaxHeapSize", "NewSize", "MaxNewSize", "SurvivorRatio", "TargetSurvivorRatio", "MaxTenuringThreshold",
        "UseAdaptiveSizePolicy", "PretenureSizeThreshold", "G1HeapRegionSize", "MetaspaceSize", "MaxMetaspaceSize"}) {
    const model::Flag* flag = recording.jvm.flag(name);
    const bool always = flag != nullptr && (flag->name == "MaxHeapSize" || flag->name.find("Surv") == 0 ||
                                            flag->name == "MaxTenuringThreshold");
    if (flag == nullptr || (flag->origin == model::FlagOrigin::by_default && !always)) continue;
    const bool size = flag->name.ends_with("Size") || flag->name.ends_with("SizeThreshold");
    flags.add(
        {name, size ? bytes_text(recording.jvm.number(name)) : flag->value, std::string(term(flag->origin).words)});
  }
  const double samples = real(totals.samples);
  const double hook_ns = 1000 * real(totals.hook_cpu_us);
  const double agent_cpu =
      real(totals.hook_cpu_us + totals.agent_thread_cpu_us + totals.in_pause_us +
           totals.young_collections * model::kUntimedPauseNs / 1000) +
      (model::untimed_ns(samples, hook_ns) + samples * model::cold_ns(ratio(hook_ns, samples))) / 1000;
  return {
      "This recording",
      {flags},
      {std::format(
          "{} (pid {}), {}, {}. From {} to {}: {}, one for each {} allocated. The agent took about {} of the process's "
          "CPU time.",
          recording.jvm.main_class, recording.jvm.pid, jvm_label(recording.jvm),
          recording.jvm.attached ? "attached" : "from launch", seconds_text(seconds_of(recording.window_start_us)),
          seconds_text(seconds_of(recording.window_start_us + totals.elapsed_us)), count_text(totals.samples, "sample"),
          bytes_text(ratio(totals.sampled.bytes, static_cast<double>(totals.samples))),
          percent_text(ratio(agent_cpu, static_cast<double>(totals.process_cpu_us))))}};
}

}  // namespace tenure::viewer
