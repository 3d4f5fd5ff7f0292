// Runs fixtures on real JVMs.
#pragma once

#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>

#include "model/jvm_info.h"
#include "tests/support/gc_log.h"
#include "tests/support/subprocess.h"

namespace tenure::test {

using Json = nlohmann::json;
using model::Collector;
using ::testing::HasSubstr;
using ::testing::Not;

inline constexpr const char* kAgent = TENURE_BUILD "/lib/libtenure.so";
inline constexpr const char* kFixtures = TENURE_BUILD "/fixtures.jar";
inline constexpr const char* kSmallHeap = "-Xms128m -Xmx128m -Xmn32m ";
inline const std::string kRunningCheckout = kSmallHeap + std::string("CheckoutService 0 300");
inline constexpr const char* kVerifyHeap = "-XX:+UnlockDiagnosticVMOptions -XX:+VerifyBeforeGC -XX:+VerifyAfterGC ";

struct Target {
  std::string jdk = "8";  // a folder under $TENURE_JDKS; plain "8" is the toolchain's
  Collector collector = Collector::parallel;

  [[nodiscard]] int release() const { return std::stoi(jdk); }
  [[nodiscard]] std::filesystem::path home() const;
  // `arguments` are flags, then the fixture and its arguments.
  [[nodiscard]] Words java(const std::string& arguments) const;
  [[nodiscard]] bool is_concurrent() const { return collector == Collector::cms || collector == Collector::g1; }
};

// Each release with each of those collectors that it has.
std::vector<Target> targets(std::initializer_list<Collector> collectors = {Collector::serial, Collector::parallel,
                                                                           Collector::cms, Collector::g1});
std::vector<Target> jdk8_targets();
std::string target_name(const testing::TestParamInfo<Target>& info);
void PrintTo(const Target& target, std::ostream* out);  // NOLINT(readability-identifier-naming): GoogleTest's name

using OnEachTarget = testing::TestWithParam<Target>;

struct JavaRun {
  Outcome outcome;
  std::map<std::string, double> truth;
  GcLog log;
};
JavaRun run_java(const Target& target, const std::string& arguments, int status = 0);

struct Profiled : JavaRun {
  std::string recording;
  Json report;

  [[nodiscard]] double total(const char* key) const { return report.at("totals").at(key); }
};
// Fails the test unless the JVM ends with `status` and the agent says nothing.
Profiled profile(const Target& target, const std::string& arguments, const std::string& agent_options = "",
                 int status = 0);

// Fails the test unless the command succeeds.
Json tenure_json(const Words& arguments);
Json report_of(const std::string& source, const Words& options = {});

// The first site whose own or application frame is in that method. Throws if there is none.
Json site_in(const Json& report, const std::string& method);

// The standard error behind a 95% interval.
double standard_error(const Json& interval);

bool has_real_programs();
// Arguments for RealPrograms that take a few seconds.
std::string real_program(const std::string& name, int scale = 1);

// A JVM that has reached its steady state.
class Service : public Subprocess {
 public:
  explicit Service(const Words& command) : Subprocess(command) { await_output("ready"); }
  // Alive, and has dumped no threads.
  void expect_unharmed();
};

}  // namespace tenure::test
