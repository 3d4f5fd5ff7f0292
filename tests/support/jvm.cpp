#include "tests/support/jvm.h"

#include <format>
#include <sstream>

#include "viewer-cli/io.h"

namespace tenure::test {
namespace {

std::string collector_flag(Collector collector) {
  return std::format("-XX:+Use{}GC", collector == Collector::cms ? "ConcMarkSweep" : name_of(collector));
}

std::string logging_flags(const Target& target, const std::string& path) {
  if (target.release() == 8) return std::format("-Xloggc:{} -XX:+PrintGCDetails -XX:+PrintTenuringDistribution ", path);
  return std::format("-Xlog:gc,gc+heap,gc+age=trace:file={}:none:filecount=0 ", path);
}

}  // namespace

std::filesystem::path Target::home() const {
  return jdk == "8" ? TENURE_JDK8 : std::filesystem::path(TENURE_JDKS) / jdk;
}

Words Target::java(const std::string& arguments) const {
  const std::string class_path = kFixtures + (":" + viewer::read_file(TENURE_BUILD "/real-programs.classpath"));
  // JDK 11 warns that CMS is deprecated.
  return Words{home() / "bin/java", "-cp", class_path, "-XX:-PrintWarnings", collector_flag(collector)} +
         words(arguments);
}

std::vector<Target> targets(std::initializer_list<Collector> collectors) {
  std::vector<Target> all;
  for (const int release : {8, 11, 17, 21, 25}) {
    for (const Collector collector : collectors) {
      if (collector != Collector::cms || release <= 11) all.push_back({std::to_string(release), collector});
    }
  }
  return all;
}

std::vector<Target> jdk8_targets() {
  std::vector<Target> all = targets();
  std::erase_if(all, [](const Target& target) { return target.release() != 8; });
  return all;
}

std::string target_name(const testing::TestParamInfo<Target>& info) { return testing::PrintToString(info.param); }

void PrintTo(const Target& target, std::ostream* out) { *out << "Jdk" << target.jdk << name_of(target.collector); }

namespace {

// With or without an agent, JDK 8 deletes its GC log at exit while the CMS thread may be writing to it.
bool hit_cms_exit_race(const Target& target, const Outcome& outcome) {
  return target.release() == 8 && target.collector == Collector::cms &&
         outcome.err.contains("pure virtual method called") && !outcome.out.contains("libtenure");
}

JavaRun run_with(const Target& target, const Words& first_flags, const std::string& arguments, int status) {
  const std::string log = scratch_path(".log");
  Words command = target.java(logging_flags(target, log) + arguments);
  command.insert_range(command.begin() + 1, first_flags);
  JavaRun result{.outcome = run(command)};
  if (hit_cms_exit_race(target, result.outcome)) result.outcome = run(command);
  EXPECT_EQ(result.outcome.status, status) << result.outcome.out << result.outcome.err;
  result.log = read_gc_log(log);
  std::istringstream lines(result.outcome.out);
  for (std::string word; lines >> word;) {
    if (std::string name; word == "truth" && lines >> name) lines >> result.truth[name];
  }
  return result;
}

}  // namespace

JavaRun run_java(const Target& target, const std::string& arguments, int status) {
  return run_with(target, {}, arguments, status);
}

Profiled profile(const Target& target, const std::string& arguments, const std::string& agent_options, int status) {
  const std::string recording = scratch_path(".tenure");
  const JavaRun java =
      run_with(target, {std::format("-agentpath:{}=file={},{}", kAgent, recording, agent_options)}, arguments, status);
  EXPECT_THAT(java.outcome.err, Not(HasSubstr("tenure:")));
  return {java, recording, report_of(recording)};
}

Json tenure_json(const Words& arguments) {
  const Outcome outcome =
      tenure(Words{arguments[0], "--format", "json"} + Words(arguments.begin() + 1, arguments.end()));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return Json::parse(outcome.out);
}

Json report_of(const std::string& source, const Words& options) {
  return tenure_json(Words{"report", source} + options);
}

Json site_in(const Json& report, const std::string& method) {
  // Loading a class on a method's behalf makes small sites there too.
  Json largest;
  for (const Json& site : report.at("sites")) {
    const Json& caller = site.at("application_frame");
    const bool inside = site.at("method") == method || (!caller.is_null() && caller.at("method") == method);
    if (inside && (largest.is_null() || site.at("allocated_bytes") > largest.at("allocated_bytes"))) largest = site;
  }
  if (largest.is_null()) throw std::runtime_error("no site in " + method);
  return largest;
}

double standard_error(const Json& interval) {
  return (interval.at(1).get<double>() - interval.at(0).get<double>()) / 3.92;
}

bool has_real_programs() {
  return std::ranges::all_of(words("xalan2 clojure derby ecj jetty9-server"), [](const std::string& jar) {
    return std::filesystem::exists("/usr/share/java/" + jar + ".jar");
  });
}

std::string real_program(const std::string& name, int scale) {
  if (name == "ecj") return std::format("RealPrograms ecj {} 300 {} {}", scale, TENURE_JDK8, scratch_path().string());
  if (name == "derby") return std::format("RealPrograms derby {} 10000", 12 * scale);
  return name == "xalan" ? std::format("RealPrograms xalan {} 40000", 6 * scale)
                         : std::format("RealPrograms clojure {} 200000", 20 * scale);
}

void Service::expect_unharmed() {
  EXPECT_TRUE(is_running());
  EXPECT_THAT(out(), Not(HasSubstr("Full thread dump")));
}

}  // namespace tenure::test
