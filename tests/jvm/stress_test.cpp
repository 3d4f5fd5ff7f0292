// The short form by default; `./dev stress` sets TENURE_STRESS for the whole.
#include <format>
#include <thread>

#include "tests/support/jvm.h"

namespace tenure::test {
namespace {

using namespace std::chrono_literals;

bool is_whole() { return std::getenv("TENURE_STRESS") != nullptr; }  // NOLINT(concurrency-mt-unsafe)

double number_from(const std::string& script) { return std::stod(shell(script).out); }

// Files that the fixture opens for a moment are left out.
double agent_descriptors(pid_t pid) {
  return number_from(std::format("ls -l /proc/{}/fd | grep -cE 'socket|anon_inode|tenure'", pid));
}
double agent_threads(pid_t pid) {
  return number_from(std::format("cat /proc/{}/task/*/comm 2>&1 | grep -ci ^tenure", pid));
}
double resident_megabytes(pid_t pid) {
  return number_from(std::format("awk '/VmRSS/ {{print $2}}' /proc/{}/status", pid)) / 1024;
}

using Stress = OnEachTarget;

TEST_P(Stress, AttachAndDetachUnderLoadLeavesNothingBehind) {
  Service service(GetParam().java(std::format("-Xms96m -Xmx96m -Xmn16m {}Chaos 0 3", kVerifyHeap)));
  const auto cycle = [&](int number) {
    if (number % 3 == 2) {
      Subprocess viewer(tenure_command({"top", service.pid_text()}));
      viewer.await_output("pause ms");
      return;  // killed
    }
    const Outcome outcome = tenure({"record", service.pid_text(), "-d", "40ms", "--interval", "8k", "-o", "-"});
    ASSERT_EQ(outcome.status, 0) << "cycle " << number << outcome.err << service.out();
  };
  const auto settle = [&] { ASSERT_TRUE(eventually([&] { return agent_threads(service.pid()) == 0; })); };
  cycle(0);
  settle();
  const double descriptors = agent_descriptors(service.pid());
  for (int number = 1; number < (is_whole() ? 250 : 12) && !HasFailure(); ++number) cycle(number);
  settle();
  EXPECT_EQ(agent_descriptors(service.pid()), descriptors);
  service.expect_unharmed();
}

INSTANTIATE_TEST_SUITE_P(, Stress, testing::ValuesIn(targets()), target_name);

// The same program with and without the agent, on a heap that is resident from the start. A thread that interprets a
// method touches 80 KB of its stack, so -Xbatch makes both runs switch to compiled code at the same call.
double extra_megabytes(const std::string& arguments, const std::function<void(Service&)>& let_run) {
  const Words java = Target{"8", Collector::serial}.java(
      "-Xms64m -Xmx64m -XX:+AlwaysPreTouch -XX:TieredStopAtLevel=1 -Xbatch " + arguments);
  Service alone(java);
  Service watched(tenure_command(Words{"run", "-o", scratch_path(), "--interval", "32k", "--"} + java));
  let_run(watched);
  return resident_megabytes(watched.pid()) - resident_megabytes(alone.pid());
}

TEST(Memory, StaysUnder32MegabytesWithAHundredThousandStacks) {
  const double extra = extra_megabytes("Stacks varied 24 0", [](Service& service) {
    Json report;
    // Nearly every sample has a stack of its own.
    ASSERT_TRUE(eventually([&] {
      return (report = report_of(service.pid_text(), {"-d", "0.5s"})).at("totals").at("estimated").at("samples") >
             120'000;
    }));
    EXPECT_GT(report.at("agent").at("folded_samples"), 0);
    const double allocated = report.at("totals").at("allocated_bytes");
    EXPECT_NEAR(site_in(report, "Stacks.leaf").at("allocated_bytes"), allocated, 0.03 * allocated);
  });
  RecordProperty("megabytes", std::to_string(extra));
  EXPECT_LT(extra, 32);
}

TEST(Memory, StaysUnder32MegabytesWithTwoThousandThreads) {
  const double extra =
      extra_megabytes("Footprint 2000 600000", [](Service& service) { report_of(service.pid_text(), {"-d", "0s"}); });
  RecordProperty("megabytes", std::to_string(extra));
  EXPECT_LT(extra, 32);
}

TEST(Soak, MemoryStaysFlatUnderChurnAndVerification) {
  const auto third = is_whole() ? 600s : 2s;
  const double extra = extra_megabytes(kVerifyHeap + std::string("Chaos 0 20"), [&](Service& service) {
    std::this_thread::sleep_for(2 * third);
    // The agent's bounded tables become resident as they fill, which takes a count of classes and not a time.
    while (is_whole() && service.is_running() && !service.out().contains("loaded 60000 classes"))
      std::this_thread::sleep_for(1s);
    const double earlier = resident_megabytes(service.pid());
    const double descriptors = agent_descriptors(service.pid());
    std::this_thread::sleep_for(third);
    RecordProperty("growth_megabytes", std::to_string(resident_megabytes(service.pid()) - earlier));
    // Within seconds the JVM itself is still warming up.
    EXPECT_LT(resident_megabytes(service.pid()) - earlier, is_whole() ? 3 : 16);
    EXPECT_EQ(agent_descriptors(service.pid()), descriptors);
    EXPECT_EQ(report_of(service.pid_text(), {"-d", "0s"}).at("agent").at("lost_samples"), 0);
    service.expect_unharmed();
  });
  RecordProperty("megabytes", std::to_string(extra));
  EXPECT_LT(extra, 32);
}

}  // namespace
}  // namespace tenure::test
