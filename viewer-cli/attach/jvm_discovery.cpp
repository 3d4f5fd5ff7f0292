#include "viewer-cli/attach/jvm_discovery.h"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <format>
#include <fstream>
#include <set>
#include <sstream>

#include "model/text.h"
#include "model/units.h"
#include "protocol/endpoint.h"
#include "viewer-cli/attach/perf_file.h"
#include "viewer-cli/io.h"
#include "viewer-cli/java_options.h"

namespace tenure::viewer {
namespace {

namespace fs = std::filesystem;
using Counters = std::map<std::string, std::string>;

constexpr std::string_view kAtLaunch = "restart it under `tenure run`";
constexpr std::chrono::seconds kLongStart{2};  // the JVM's own, which mostly takes a tenth of a second

// The target chooses these names, so anything but a small plain file is passed over.
std::string read_inside(const Process& process, const fs::path& path, uint64_t largest = 4 * kMiB) {
  std::error_code missing;
  const fs::path ours = process.inside(path);
  return fs::is_regular_file(ours, missing) && fs::file_size(ours, missing) <= largest ? read_file(ours) : "";
}

class MappedFiles {
 public:
  explicit MappedFiles(const Process& process) {
    std::ifstream maps(process.proc("maps"));
    for (std::string line; std::getline(maps, line);) {
      if (const size_t slash = line.find('/'); slash != std::string::npos) paths_.insert(line.substr(slash));
    }
  }

  // The first that has `part` in it.
  [[nodiscard]] std::string find(std::string_view part) const {
    const auto found = std::ranges::find_if(paths_, [&](const std::string& path) { return path.contains(part); });
    return found == paths_.end() ? "" : *found;
  }
  [[nodiscard]] bool has(std::string_view part) const { return !find(part).empty(); }

 private:
  std::set<std::string> paths_;
};

class Options {
 public:
  explicit Options(const Process& process) {
    const auto parse = [&](const std::vector<std::string>& words) {
      JavaCommand command =
          parse_java_command(words, [&](const std::string& path) { return read_inside(process, path); });
      words_.append_range(command.options);
      return command.main;
    };
    parse(split_options(process.variable("JAVA_TOOL_OPTIONS")));
    parse(split_options(process.variable("JDK_JAVA_OPTIONS")));
    std::vector<std::string> arguments = process.arguments();
    if (!arguments.empty()) arguments.erase(arguments.begin());
    // Tools like javac take the JVM's options with a prefix.
    for (std::string& argument : arguments) argument.erase(0, argument.starts_with("-J-") ? 2 : 0);
    main_ = parse(arguments);
    parse(split_options(process.variable("_JAVA_OPTIONS")));
  }

  [[nodiscard]] const std::string& main() const { return main_; }

  // What follows the last option that begins with one of `prefixes`.
  [[nodiscard]] std::optional<std::string> last(std::initializer_list<std::string_view> prefixes) const {
    std::optional<std::string> value;
    for (const std::string& word : words_) {
      for (const std::string_view prefix : prefixes) {
        if (word.starts_with(prefix)) value = word.substr(prefix.size());
      }
    }
    return value;
  }

  [[nodiscard]] std::optional<bool> switch_of(const std::string& flag) const {
    std::optional<bool> on;
    for (const std::string& word : words_) {
      if (word == "-XX:+" + flag || word == "-XX:-" + flag) on = word[4] == '+';
    }
    return on;
  }

 private:
  std::vector<std::string> words_;
  std::string main_;
};

// libjvm says of itself "... VM (25.472-b08) for linux-amd64", or from JDK 9 on "(17.0.15+6)".
std::string version_of(const Process& process, const fs::path& libjvm) {
  const std::string library = read_inside(process, libjvm, 512 * kMiB);
  const size_t end = library.find(") for linux-");
  if (end == std::string::npos) return "";
  const std::string version = library.substr(library.rfind('(', end) + 1, 32);
  const std::string number = version.substr(0, version.find_first_not_of("0123456789."));
  const bool old_style = std::string_view(version).substr(number.size()).starts_with("-b") && number.starts_with('2');
  return old_style ? std::format("1.{}.0_{}", 8 - ('5' - number[1]), number.substr(number.find('.') + 1)) : number;
}

std::string collector_of(const Options& options, Counters& counters) {
  for (const auto& [flag, name] : std::to_array<std::pair<const char*, const char*>>({{"UseZGC", "ZGC"},
                                                                                      {"UseShenandoahGC", "Shenandoah"},
                                                                                      {"UseEpsilonGC", "Epsilon"},
                                                                                      {"UseG1GC", "G1"},
                                                                                      {"UseConcMarkSweepGC", "CMS"},
                                                                                      {"UseParallelGC", "Parallel"},
                                                                                      {"UseParallelOldGC", "Parallel"},
                                                                                      {"UseSerialGC", "Serial"}})) {
    if (options.switch_of(flag).value_or(false)) return name;
  }
  const std::string& policy = counters["sun.gc.policy.name"];
  if (policy == "GarbageFirst") return "G1";
  if (policy.starts_with("ParScav")) return "Parallel";
  if (policy.ends_with("CMS")) return "CMS";
  return policy.ends_with("MSC") ? "Serial" : "";
}

std::optional<uint64_t> max_heap_of(const Options& options, Counters& counters, bool g1) {
  if (const auto given = options.last({"-Xmx", "-XX:MaxHeapSize="})) return model::parse_size(*given);
  const auto young = model::parse_size(counters["sun.gc.generation.0.maxCapacity"]);
  const auto old = model::parse_size(counters["sun.gc.generation.1.maxCapacity"]);
  if (!young || !old) return std::nullopt;
  return g1 ? *old : *young + *old;  // either of G1's generations may take the whole heap
}

// The socket keeps its first name in the kernel's list, even after a cleaner of /tmp has removed the file.
bool has_attach_listener(const Process& process) {
  std::set<std::string> sockets;
  std::istringstream list(read_file(process.proc("net/unix")));
  for (std::string line; std::getline(list, line);) {
    if (!line.contains(std::format("/.java_pid{}.tmp", process.own_pid))) continue;
    std::istringstream fields(line);
    std::string inode;
    for (int column = 0; column < 7; ++column) fields >> inode;
    sockets.insert("socket:[" + inode + "]");
  }
  std::error_code gone;
  if (sockets.empty()) return false;
  return std::ranges::any_of(fs::directory_iterator(process.proc("fd"), gone), [&](const fs::directory_entry& entry) {
    return sockets.contains(fs::read_symlink(entry, gone));
  });
}

std::string kind_obstacle(const JvmProcess& jvm, const MappedFiles& files) {
  if (files.has("/libj9")) return "it is OpenJ9, and Tenure works only with HotSpot";
  if (files.has("/ld-musl"))
    return "it is built on musl (as on Alpine), and the agent needs glibc; use a glibc-based image";
  Elf64_Ehdr header{};
  std::ifstream(jvm.process.proc("exe")).read(reinterpret_cast<char*>(&header), sizeof header);
  if (header.e_ident[EI_CLASS] == ELFCLASS32) return "it is a 32-bit JVM, and Tenure needs a 64-bit one";
  const std::string release =
      jvm.version.substr(0, jvm.version.find_first_not_of("0123456789", jvm.version.starts_with("1.") ? 2 : 0));
  if (!std::set<std::string>{"", "1.8", "11", "17", "21", "25"}.contains(release)) {
    return std::format("it is JDK {}, and Tenure works with JDK 8, 11, 17, 21 and 25", jvm.version);
  }
  if (jvm.collector == "ZGC" || jvm.collector == "Shenandoah" || jvm.collector == "Epsilon") {
    return std::format("it runs {}, and Tenure works with Serial, Parallel, CMS and G1", jvm.collector);
  }
  return "";
}

// SIGQUIT starts the JVM's attach listener. In any of these states it would kill the JVM or dump its threads.
std::string attach_obstacle(JvmProcess& jvm, const Options& options, Counters& counters, const MappedFiles& files) {
  const std::string& abilities = counters["sun.rt.jvmCapabilities"];
  if (abilities.empty() ? options.switch_of("DisableAttachMechanism").value_or(false) : abilities.starts_with('0')) {
    return std::format("it runs with -XX:+DisableAttachMechanism; {}", kAtLaunch);
  }
  if (!options.switch_of("EnableDynamicAgentLoading").value_or(true))
    return std::format("it runs with -XX:-EnableDynamicAgentLoading; {}", kAtLaunch);
  jvm.warns_of_agents = (jvm.version.starts_with("21") || jvm.version.starts_with("25")) &&
                        !options.switch_of("EnableDynamicAgentLoading");
  // The JVM catches SIGQUIT before it is whole. It then still removes any attach socket, and turns agents away.
  const std::string& whole_at = counters["sun.rt.createVmEndTime"];
  const bool is_starting = whole_at == "0" || (!jvm.listens_for_attach && !jvm.process.catches_sigquit);
  jvm.may_be_starting = is_starting || (whole_at.empty() && jvm.process.age() < kLongStart);
  if (is_starting) return "it is still starting; try again in a moment";
  std::error_code missing;
  if (jvm.listens_for_attach) {
    if (fs::exists(fs::symlink_status(attach_socket_path(jvm.process), missing))) return "";
    return std::format("its attach socket /tmp/.java_pid{} has been deleted, and it makes only one; {}",
                       jvm.process.own_pid, kAtLaunch);
  }
  if (abilities.empty() && !files.has("/libjli.so")) {
    return "it is embedded in another program and publishes no counters, so attaching cannot be shown to be safe; "
           "start it with -XX:+StartAttachListener";
  }
  return "";
}

}  // namespace

fs::path attach_socket_path(const Process& process) {
  return process.inside("/tmp") / std::format(".java_pid{}", process.own_pid);
}

std::string access_obstacle(const Process& process) {
  if (process.has_exited()) return "it has exited";
  if (::geteuid() != 0 && ::geteuid() != process.user)
    return std::format("it belongs to {}; run tenure as that user or as root", user_name(process.user));
  const ActingAs owner(process, !process.can_be_inspected());
  if (!process.can_be_inspected()) return "permission to read its /proc entries is denied; run tenure as root";
  if (process.state == 'T' || process.state == 't')
    return std::format("it is stopped; resume it with `kill -CONT {}`", process.pid);
  return "";
}

std::optional<JvmProcess> JvmProcess::inspect(const Process& process) {
  const ActingAs owner(process, !process.can_be_inspected());
  const MappedFiles files(process);
  const std::string libjvm = files.find("/libjvm.so");
  if (libjvm.empty() && process.name != "java") return std::nullopt;

  const Options options(process);
  Counters counters = parse_perf_file(read_inside(process, files.find("/hsperfdata_")));
  JvmProcess jvm{.process = process,
                 .version = counters["java.property.java.version"],
                 .collector = collector_of(options, counters),
                 .main = options.main(),
                 .has_agent = protocol::has_agent(process.pid),
                 .has_agent_library = files.has("/libtenure.so"),
                 .listens_for_attach = has_attach_listener(process),
                 .obstacle = access_obstacle(process)};
  if (jvm.version.empty()) jvm.version = version_of(process, libjvm);
  jvm.max_heap_bytes = max_heap_of(options, counters, jvm.collector == "G1");
  if (jvm.obstacle.empty() && !jvm.has_agent) jvm.obstacle = kind_obstacle(jvm, files);
  if (jvm.obstacle.empty() && !jvm.has_agent) jvm.obstacle = attach_obstacle(jvm, options, counters, files);
  return jvm;
}

std::vector<JvmProcess> list_jvms() {
  std::vector<JvmProcess> jvms;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    if (name.find_first_not_of("0123456789") != std::string::npos) continue;
    const std::optional<Process> process = Process::find(std::stoi(name));
    if (auto jvm = process ? JvmProcess::inspect(*process) : std::nullopt) jvms.push_back(std::move(*jvm));
  }
  std::ranges::sort(jvms, {}, [](const JvmProcess& jvm) { return jvm.process.pid; });
  return jvms;
}

}  // namespace tenure::viewer
