// The JVM comes to no harm, and each kind of GC event is counted as its own log counts it.
#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <format>
#include <regex>

#include "protocol/descriptor.h"
#include "tests/support/jvm.h"

namespace tenure::test {
namespace {

using Safety = OnEachTarget;

Profiled expect_events_match_log(const Target& target, const std::string& arguments) {
  SCOPED_TRACE(arguments);
  Profiled run = profile(target, "-Xms128m -Xmx128m -Xmn16m " + arguments, "interval=16k");
  EXPECT_EQ(run.total("young_collections"), run.log.young_collections);
  EXPECT_EQ(run.total("full_collections"), run.log.full_collections);
  // A last cycle may end while the JVM is shutting down.
  EXPECT_NEAR(run.total("concurrent_cycles"), static_cast<double>(run.log.remarks), 1);
  return run;
}

TEST_P(Safety, EverythingAtOnceUnderHeapVerification) {
  const Profiled run =
      profile(GetParam(), std::format("-Xms64m -Xmx64m -Xmn16m {}Chaos 3 1", kVerifyHeap), "interval=8k");
  EXPECT_GT(run.total("young_collections"), 5);
  EXPECT_TRUE(run.report.at("complete"));
}

TEST_P(Safety, AJvmThatDoesLittleButCollectIsRecorded) {
  const Profiled run = profile(GetParam(), std::format("{}{}Chaos 2 0", kSmallHeap, kVerifyHeap), "interval=8k");
  EXPECT_GT(run.total("full_collections"), 0);
  EXPECT_GT(run.report.at("totals").at("estimated").at("samples"), 0);
}

TEST_P(Safety, UnusualFlagsDoNoHarm) {
  for (const char* flags :
       {"-XX:ObjectAlignmentInBytes=32 -XX:+ZeroTLAB", "-XX:-UseCompressedOops -XX:-ResizeTLAB -Xcheck:jni",
        "-XX:TLABSize=4k -XX:-ResizeTLAB -XX:-TieredCompilation"}) {
    const Profiled run =
        profile(GetParam(), std::format("{}{} {} Chaos 1 2", kSmallHeap, kVerifyHeap, flags), "interval=4k");
    EXPECT_NEAR(
        run.report.at("totals").at("estimated").at("allocated_bytes").get<double>() / run.total("allocated_bytes"), 1,
        0.1)
        << flags;
    // The java launcher itself draws one kind of warning.
    EXPECT_EQ(std::regex_replace(run.outcome.out, std::regex("WARNING.*CallStaticObjectMethod.*\n"), ""), "ready\n")
        << flags;
  }
}

TEST_P(Safety, AStackOverflowDoesNoHarm) {
  const Profiled run = profile(GetParam(), kSmallHeap + std::string("-Xss256k Stacks overflow"), "interval=4k");
  EXPECT_GT(site_in(run.report, "Stacks.leaf").at("samples"), 1000);
}

// Young and full in one pair of events, a scavenge before a full GC, and pairs with no collection.
TEST_P(Safety, PairsOfEventsAreCountedByWhatTheyHold) {
  expect_events_match_log(GetParam(), "GcEvents system");
  expect_events_match_log(GetParam(), "-XX:MetaspaceSize=6m GcEvents metaspace");
  expect_events_match_log(GetParam(), "-XX:MaxMetaspaceSize=10m Exhaustion metaspace");
  expect_events_match_log(GetParam(), "GcEvents locker");
  expect_events_match_log(GetParam(), "Lifetimes ring 1500 40 25");
}

TEST_P(Safety, CollectionsWithoutEventsAreFound) {
  for (const char* fixture : {"GcEvents histogram", "GcEvents lastHistogram"}) {
    const Profiled run = expect_events_match_log(GetParam(), fixture);
    EXPECT_GE(run.total("full_collections"), 1);
    EXPECT_NEAR(site_in(run.report, "GcEvents.main").at("alive_in_old_bytes"), 1 << 20, 0.65 * (1 << 20));
  }
  if (!GetParam().is_concurrent()) return;
  EXPECT_EQ(expect_events_match_log(GetParam(), "-XX:+ExplicitGCInvokesConcurrent GcEvents system")
                .total("concurrent_cycles"),
            1);
  if (GetParam().collector != Collector::cms) return;
  expect_events_match_log(GetParam(), "-XX:+ExplicitGCInvokesConcurrent -XX:+CMSScavengeBeforeRemark GcEvents system");
}

TEST_P(Safety, FactsDoNotNeedTheCountersFile) {
  const Json pause = profile(GetParam(), kSmallHeap + std::string("-XX:+PerfDisableSharedMem CheckoutService 300"))
                         .report.at("collections")
                         .at(3);
  EXPECT_TRUE(pause.at("cause").is_string());
  EXPECT_TRUE(pause.at("threshold").is_number());
  EXPECT_GT(pause.at("before").at("metaspace"), 0);
  EXPECT_GT(pause.at("before").at("eden"), 1 << 20);
  EXPECT_LT(pause.at("after").at("eden"), 1024);  // the object that did not fit
}

TEST_P(Safety, WithoutCountersWhatIsUnknownIsShownAsUnknown) {
  const Profiled run = profile(GetParam(), kSmallHeap + std::string("-XX:-UsePerfData CheckoutService 600"));
  EXPECT_EQ(run.total("young_collections"), run.log.young_collections);
  const Json& pause = run.report.at("collections").at(3);
  EXPECT_TRUE(pause.at("cause").is_null());
  EXPECT_TRUE(pause.at("after").at("metaspace").is_null());
  EXPECT_EQ(pause.at("threshold").is_null(),
            GetParam().collector == Collector::parallel || GetParam().collector == Collector::g1);
  EXPECT_GT(site_in(run.report, "CheckoutService.openSession").at("promoted_bytes"), 0);
}

INSTANTIATE_TEST_SUITE_P(, Safety, testing::ValuesIn(targets()), target_name);

using Humongous = OnEachTarget;

TEST_P(Humongous, SamplingDoesNotKeepADeadArrayAlive) {
  const std::string arguments = "-Xms256m -Xmx256m -Xmn32m Lifetimes ring 3000 2 50 1048576";
  const JavaRun alone = run_java(GetParam(), arguments);
  const Profiled watched = profile(GetParam(), arguments);
  EXPECT_LE(watched.log.remarks, alone.log.remarks + 2);
  const Json site = site_in(watched.report, "Lifetimes.make");
  EXPECT_GT(site.at("died_in_old_bytes").get<double>(), 0.9 * site.at("allocated_bytes").get<double>());
}

INSTANTIATE_TEST_SUITE_P(, Humongous, testing::ValuesIn(targets({Collector::g1})), target_name);

Outcome launch(const std::string& agent_options, const std::string& arguments) {
  Words command = Target().java(arguments);
  command.insert(command.begin() + 1, std::format("-agentpath:{}={}", kAgent, agent_options));
  return run(command);
}

TEST(Launch, ABadOptionOrFileStopsItByName) {
  for (const auto& [options, named] : {std::pair{"colour=blue", "unknown agent option 'colour'"},
                                       {"file=/no/such/x.tenure", "cannot write /no/such/x.tenure"}}) {
    const Outcome outcome = launch(options, "CheckoutService 200");
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr(named));
    EXPECT_THAT(outcome.out, Not(HasSubstr("ready")));
  }
}

TEST(Launch, OnAJvmThatFailsTheSelfCheckTheAgentSaysWhyOnceAndTheProgramRuns) {
  const std::string recording = scratch_path();
  const Outcome outcome = launch("file=" + recording, "-XX:-UseTLAB CheckoutService 200");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("truth"));
  EXPECT_THAT(outcome.err, testing::MatchesRegex("tenure: not profiling[^\n]*-XX:-UseTLAB[^\n]*\n"));
  EXPECT_THAT(tenure({"report", recording}).err, HasSubstr("-XX:-UseTLAB"));
}

TEST(Launch, AFullDiskEndsTheRecordingAndNotTheProgram) {
  const Outcome outcome = launch("file=/dev/full", "CheckoutService 500");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "tenure: cannot write /dev/full: No space left on device; the recording stops here\n");
}

// A full pipe makes the agent hold up the exit for as long as it ever does.
TEST(Launch, AJvmThatAllocatesWhileItExitsDoesNotHang) {
  for (const Target& target : targets({Collector::g1})) {
    for (const std::string& how : words("exit return")) {
      const std::string path = scratch_path();
      ASSERT_EQ(::mkfifo(path.c_str(), S_IRUSR | S_IWUSR), 0);
      const protocol::Descriptor pipe(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
      while (::write(pipe.get(), path.data(), path.size()) > 0) {
      }
      const Outcome outcome = run(target.java(std::format(
          "-Xmx64m -Xmn4m -XX:InitiatingHeapOccupancyPercent=0 -agentpath:{}=file={} BusyExit {}", kAgent, path, how)));
      EXPECT_EQ(std::pair(outcome.status, outcome.out + outcome.err), std::pair(0, std::string())) << target.jdk << how;
    }
  }
}

TEST(Run, PassesOnStdioSignalsAndTheExitCode) {
  const Outcome script = run(tenure_command({"run", "--", "sh", "-c", "cat; echo oops >&2; exit 7"}), "hello");
  EXPECT_EQ(std::tie(script.status, script.out, script.err), std::tuple(7, "hello", "oops\n"));

  const std::string pattern = scratch_path(", 100%-%p.tenure");
  Service service(tenure_command(Words{"run", "-o", pattern, "--"} +
                                 Target().java(kSmallHeap + std::string("CheckoutService 0 500"))));
  service.signal(SIGTERM);
  EXPECT_EQ(service.wait().status, 128 + SIGTERM);
  const std::string recording = pattern.substr(0, pattern.find("%p")) + service.pid_text() + ".tenure";
  EXPECT_TRUE(report_of(recording).at("complete"));
  EXPECT_EQ(std::filesystem::status(recording).permissions(),
            std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
}

TEST(Run, ReachesAJvmThroughItsStartScript) {
  const std::string recording = scratch_path();
  const std::string script = "'" TENURE_JDK8 "/bin/java' -cp \"$0\" CheckoutService 100";
  EXPECT_EQ(tenure({"run", "-o", recording, "--", "sh", "-c", script, kFixtures}).status, 0);
  EXPECT_EQ(report_of(recording).at("jvm").at("main_class"), "CheckoutService");
}

TEST(Run, ALateViewerGetsTheStateSoFarBesideAnother) {
  Service service(
      tenure_command(Words{"run", "--"} + Target().java(kSmallHeap + std::string("CheckoutService 0 500"))));
  Subprocess top(tenure_command({"top", service.pid_text()}));
  top.await_output("\n    9 ");
  const Json report = report_of(service.pid_text(), {"--duration", "0s"});
  EXPECT_GE(report.at("totals").at("young_collections"), 10);
  EXPECT_EQ(report.at("collections").at(0).at("index"), 0);
  EXPECT_GT(site_in(report, "CheckoutService.lookUpProduct").at("samples"), 0);
  EXPECT_EQ(report.at("jvm").at("flags").at("MaxNewSize"), (Json{{"value", "33554432"}, {"origin", "command_line"}}));
  service.signal(SIGTERM);
  EXPECT_EQ(top.wait().status, 0);
}

}  // namespace
}  // namespace tenure::test
