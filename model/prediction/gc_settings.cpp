#include "model/prediction/gc_settings.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <numeric>
#include <ranges>
#include <set>

namespace tenure::model {
namespace {

constexpr uint64_t kAny = uint64_t{1} << 50U;

struct ModelledFlag {
  std::string_view name;
  uint64_t low = 0;
  uint64_t high = 1;  // 0 to 1 is a switch
};

constexpr auto kModelled = std::to_array<ModelledFlag>({
    {"InitialHeapSize", 0, kAny},
    {"MaxHeapSize", 2 * kMiB, kAny},
    {"NewSize", 0, kAny},
    {"MaxNewSize", 0, kAny},
    {"NewRatio", 1, kGiB},
    {"SurvivorRatio", 1, kGiB},
    {"InitialSurvivorRatio", 0, kGiB},
    {"MinSurvivorRatio", 0, kGiB},
    {"TargetSurvivorRatio", 0, 100},
    {"MaxTenuringThreshold", 0, 16},
    {"InitialTenuringThreshold", 0, 16},
    {"PretenureSizeThreshold", 0, kAny},
    {"MetaspaceSize", 256 * kKiB, kAny},
    {"MaxMetaspaceSize", 256 * kKiB, kAny},
    {"G1HeapRegionSize", 0, kAny},
    {"G1NewSizePercent", 0, 100},
    {"G1MaxNewSizePercent", 0, 100},
    {"MaxGCPauseMillis", 1, kAny},
    {"InitiatingHeapOccupancyPercent", 0, 100},
    {"CMSInitiatingOccupancyFraction", 0, 100},
    {"ParallelGCThreads", 1, 8192},
    {"UseAdaptiveSizePolicy"},
    {"UseCMSInitiatingOccupancyOnly"},
    {"DisableExplicitGC"},
    {"UnlockExperimentalVMOptions"},
});

constexpr auto kCollectors =
    std::to_array<std::pair<std::string_view, Collector>>({{"UseSerialGC", Collector::serial},
                                                           {"UseParallelGC", Collector::parallel},
                                                           {"UseConcMarkSweepGC", Collector::cms},
                                                           {"UseG1GC", Collector::g1},
                                                           {"UseParallelOldGC", Collector::parallel}});

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.contains(part); });
}

bool bears_on_gc(std::string_view name) {
  return contains_any(name, {"GC",
                             "CMS",
                             "G1",
                             "Survivor",
                             "enur",
                             "New",
                             "Old",
                             "Young",
                             "Eden",
                             "Heap",
                             "LAB",
                             "Adaptive",
                             "Metaspace",
                             "ParallelRef",
                             "Scavenge",
                             "Promot",
                             "RAM",
                             "Compressed",
                             "Compact",
                             "ObjectAlignment",
                             "SoftRef",
                             "EscapeAnalysis",
                             "Deduplication",
                             "Shenandoah",
                             "NUMA"}) &&
         !contains_any(name, {"Print", "Trace", "Verify", "Log", "HeapDump", "OverheadLimit"}) &&
         !name.ends_with("CodeHeapSize");
}

size_t edit_distance(std::string_view first, std::string_view second) {
  std::vector<size_t> row(second.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : first) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced =
          diagonal + (std::tolower(static_cast<unsigned char>(letter)) == std::tolower(second[i - 1]) ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::optional<std::string_view> look_alike(std::string_view name) {
  std::optional<std::string_view> best;
  size_t nearest = 4;
  const auto consider = [&](std::string_view candidate) {
    if (const size_t distance = edit_distance(name.substr(0, 64), candidate); distance < nearest) {
      nearest = distance;
      best = candidate;
    }
  };
  for (const ModelledFlag& flag : kModelled) consider(flag.name);
  for (const auto& [flag, collector] : kCollectors) consider(flag);
  return best;
}

// As HotSpot reads it: a whole number, and at most one of k, m, g and t.
uint64_t number_in(const std::string& option, std::string_view text) {
  uint64_t value = 0;
  const char* const last = text.data() + text.size();
  const auto [rest, error] = std::from_chars(std::to_address(text.begin()), last, value);
  const size_t power = rest == last ? 0 : std::string_view("kKmMgGtT").find(*rest) / 2 + 1;
  if (error != std::errc{} || last - rest > 1 || power > 4 || value > kAny >> (10 * power)) {
    throw InvalidFlags(
        std::format("HotSpot would refuse {}: it takes a whole number, with k, m or g after it at most", option));
  }
  return value << (10 * power);
}

// One pass over a list of options.
class OptionReader {
 public:
  explicit OptionReader(GcSettings& settings) : settings_(settings) {}

  void read(const std::string& option) {
    const std::string_view text = option;
    if (text.starts_with("-Xms")) {
      set("InitialHeapSize", option, text.substr(4));
      settings_.given["MinHeapSize"] = settings_.given["InitialHeapSize"];
    } else if (text.starts_with("-Xmx") || text.starts_with("-mx")) {
      set("MaxHeapSize", option, text.substr(text.find('x') + 1));
    } else if (text.starts_with("-Xmn")) {
      for (const char* name : {"NewSize", "MaxNewSize"}) set(name, option, text.substr(4));
      if (settings_.given["NewSize"] == 0)
        throw InvalidFlags(std::format("HotSpot would refuse {}: the young generation needs a size", option));
    } else if (text.starts_with("-XX:")) {
      read_flag(option);
    } else if (is_slip(option)) {
      throw InvalidFlags(
          std::format("HotSpot would refuse {}: heap options are spelt -Xms, -Xmx, -Xmn and -XX:Name", option));
    }
  }

  void choose_collector() {
    if (chosen_.size() > 1) {
      throw InvalidFlags(std::format("HotSpot would refuse {} together with {}", collector_option(*chosen_.begin()),
                                     collector_option(*chosen_.rbegin())));
    }
    if (!chosen_.empty()) {
      settings_.collector = *chosen_.begin();
    } else if (turned_off_.contains(settings_.collector)) {
      const Collector usual = settings_.release == 8 ? Collector::parallel : Collector::g1;
      settings_.collector = turned_off_.contains(usual) ? Collector::serial : usual;
    }
  }

  std::vector<std::string> names;

 private:
  static bool is_slip(std::string option) {
    std::ranges::transform(option, option.begin(),
                           [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
    return option.starts_with("-xx") || option.starts_with("-x:") || option.starts_with("--xx") ||
           option.starts_with("--xm") ||
           (option.starts_with("-xm") && option != "-xmixed" && !option.starts_with("-xmaxjit"));
  }

  void set(std::string_view name, const std::string& option, std::string_view text) {
    const ModelledFlag& flag = *std::ranges::find(kModelled, name, &ModelledFlag::name);
    const uint64_t value = number_in(option, text);
    const uint64_t high = name.ends_with("TenuringThreshold") && settings_.release == 8 ? 15 : flag.high;
    if (value < flag.low || value > high) {
      throw InvalidFlags(std::format("HotSpot would refuse {}: it must be at {} {}", option,
                                     value > high ? "most" : "least", value > high ? high : flag.low));
    }
    if (name.starts_with("G1") && name.ends_with("Percent") && settings_.get("UnlockExperimentalVMOptions") != 1U) {
      throw InvalidFlags(
          std::format("HotSpot would refuse {} without -XX:+UnlockExperimentalVMOptions before it", option));
    }
    settings_.given[std::string(name)] = value;
    names.emplace_back(name);
  }

  void read_flag(const std::string& option) {
    const bool is_switch = option.starts_with("-XX:+") || option.starts_with("-XX:-");
    const std::string_view body = std::string_view(option).substr(is_switch ? 5 : 4);
    const std::string_view name = body.substr(0, body.find('='));
    const bool known = settings_.known_flags.empty() || settings_.known_flags.contains(std::format(" {} ", name));
    const auto* collector = std::ranges::find(kCollectors, name, &std::pair<std::string_view, Collector>::first);
    const auto* flag = std::ranges::find(kModelled, name, &ModelledFlag::name);
    if (!known || (collector == kCollectors.end() && flag == kModelled.end())) {
      check_unmodelled(option, name, known);
      return;
    }
    const bool wants_switch = flag == kModelled.end() || flag->high == 1;
    if (is_switch != wants_switch || is_switch == (name.size() < body.size())) {
      throw InvalidFlags(std::format("HotSpot would refuse {}: write -XX:{}", option,
                                     wants_switch ? "+" + std::string(name) : std::string(name) + "=N"));
    }
    if (flag != kModelled.end()) {
      const std::string_view switched = option[4] == '+' ? "1" : "0";
      set(name, option, is_switch ? switched : body.substr(name.size() + 1));
    } else if (option[4] == '+') {
      chosen_.insert(collector->second);
    } else if (name != "UseParallelOldGC") {
      chosen_.erase(collector->second);
      turned_off_.insert(collector->second);
    }
  }

  void check_unmodelled(const std::string& option, std::string_view name, bool known) const {
    if (std::ranges::contains(settings_.recorded_options, option)) return;
    if (name == "UseParNewGC" && option[4] == '+' && known) return;  // what CMS uses anyway
    const std::optional<std::string_view> similar =
        known && !settings_.known_flags.empty() ? std::nullopt : look_alike(name);
    if (similar && similar != name)
      throw InvalidFlags(std::format("{} is not a flag of this JVM; did you mean {}?", option, *similar));
    if (!bears_on_gc(name)) return;
    throw InvalidFlags(known ? std::format("the model does not cover {}; leave it out", option)
                             : std::format("{} is not a flag of JDK {}", option, settings_.release));
  }

  GcSettings& settings_;
  std::set<Collector> chosen_;
  std::set<Collector> turned_off_;
};

}  // namespace

std::string collector_option(Collector collector) {
  const auto* found = std::ranges::find(kCollectors, collector, &std::pair<std::string_view, Collector>::second);
  return found == kCollectors.end() ? "" : std::format("-XX:+{}", found->first);
}

std::vector<std::string> GcSettings::apply(const std::vector<std::string>& options) {
  OptionReader reader(*this);
  for (const std::string& option : options) reader.read(option);
  reader.choose_collector();
  return std::move(reader.names);
}

GcSettings GcSettings::of(const JvmInfo& jvm, const std::string& known_flags) {
  GcSettings settings{.release = jvm.java_release, .recorded_options = jvm.options, .known_flags = known_flags};
  for (const std::string& option : jvm.options) {
    try {
      settings.apply({option});
    } catch (const InvalidFlags&) {  // NOLINT(bugprone-empty-catch): that JVM took it, so its effect is in the evidence
    }
  }
  settings.collector = jvm.collector;
  settings.default_max_heap = std::max(jvm.number("MaxHeapSize"), 2 * kMiB);
  const bool initial_is_default =
      !settings.get("InitialHeapSize") && jvm.number("InitialHeapSize") < settings.default_max_heap;
  settings.default_initial_heap = initial_is_default ? jvm.number("InitialHeapSize") : jvm.physical_memory_bytes / 64;
  // HotSpot's default: every processor up to eight, and five in eight of the rest.
  const uint64_t usual_threads = jvm.processors <= 8 ? jvm.processors : 8 + (jvm.processors - 8) * 5 / 8;
  settings.gc_threads =
      std::max<uint64_t>(1, jvm.number("ParallelGCThreads") > 0 ? jvm.number("ParallelGCThreads") : usual_threads);
  return settings;
}

}  // namespace tenure::model
