// Each verdict, cause, trigger and kind of exhaustion, on a fixture that has it by construction.
#include <format>
#include <regex>
#include <set>

#include "tests/support/jvm.h"

namespace tenure::test {
namespace {

using Diagnosis = OnEachTarget;

constexpr const char* kTightHeap = "-Xms96m -Xmx96m -Xmn24m ";

// Attaches to a JVM that has the agent from launch, and settles fates once `megabytes` are allocated.
Json settled_report(const Target& target, const std::string& arguments, double megabytes) {
  Service service(tenure_command(Words{"run", "--"} + target.java(arguments)));
  EXPECT_TRUE(eventually([&] {
    return report_of(service.pid_text(), {"-d", "0.1s"}).at("totals").at("allocated_bytes") > megabytes * (1 << 20);
  }));
  return report_of(service.pid_text(), {"-d", "0s", "--settle"});
}

std::string main_cause(const Json& site) {
  const Json& causes = site.at("promoted_by_cause");
  return causes.empty() ? "" : std::max_element(causes.begin(), causes.end()).key();
}

std::set<std::string> triggers(const Json& report) {
  std::set<std::string> found;
  for (const Json& pause : report.at("collections")) {
    if (pause.contains("trigger")) found.insert(pause.at("trigger").get<std::string>());
  }
  return found;
}

TEST_P(Diagnosis, TheQuietCulpritOutranksTheLoudSiteAndTheCache) {
  const Profiled run = profile(GetParam(), kTightHeap + std::string("CheckoutService 8000"));
  EXPECT_EQ(run.report.at("verdict"), "premature_promotion");
  const Json& culprit = run.report.at("sites").at(0);
  EXPECT_EQ(culprit.at("method"), "java.util.Arrays.copyOf");
  EXPECT_EQ(culprit.at("application_frame"), (Json{{"method", "CheckoutService.openSession"}, {"line", 19}}));
  EXPECT_EQ(culprit.at("verdict"), "premature_promotion");
  EXPECT_NEAR(culprit.at("allocated_bytes").get<double>() / run.total("allocated_bytes"), 0.06, 0.01);
  EXPECT_EQ(site_in(run.report, "CheckoutService.renderPage").at("verdict"), "healthy");
  EXPECT_THAT(run.report.at("answer").dump(), Not(HasSubstr("lookUpProduct")));
  const Json& forecasts = run.report.at("model").at("old_collection_forecasts");
  if (GetParam().collector == Collector::serial) {
    EXPECT_GE(forecasts.at("count"), 3);
    EXPECT_LT(forecasts.at("mean_error").get<double>(),
              0.4 * forecasts.at("mean_young_collections_ahead").get<double>());
  }
}

TEST_P(Diagnosis, BurstsArePremature) {
  EXPECT_EQ(profile(GetParam(), kTightHeap + std::string("Lifetimes bursts 4000 10 10")).report.at("verdict"),
            "premature_promotion");
}

TEST_P(Diagnosis, ALinkedQueueIsKeptByItsDeadNodes) {
  const Json report =
      settled_report(GetParam(), kTightHeap + std::string("-XX:MaxTenuringThreshold=0 Lifetimes queue 0 1 10"), 2000);
  EXPECT_EQ(report.at("verdict"), "premature_promotion");
  EXPECT_TRUE(site_in(report, "Lifetimes.enqueue").at("kept_by_dead_objects"));
}

TEST_P(Diagnosis, AListThatGrowsWithoutEndIsGrowing) {
  const Json report = settled_report(GetParam(), "-Xms1g -Xmx1g -Xmn24m Lifetimes leak 0 1 1", 2000);
  EXPECT_EQ(report.at("verdict"), "growing");
  EXPECT_EQ(site_in(report, "Lifetimes.make").at("verdict"), "growing");
  EXPECT_EQ(triggers(report), std::set<std::string>{"requested_by_tool"});
}

TEST_P(Diagnosis, StartUpIsNotALeakAndAFullCacheIsNotPremature) {
  EXPECT_EQ(settled_report(GetParam(), kTightHeap + std::string("Lifetimes startup 0 20 20"), 1500).at("verdict"),
            "healthy");
  EXPECT_EQ(profile(GetParam(), kTightHeap + std::string("Lifetimes ring 12000 20 1.5")).report.at("verdict"),
            "healthy");
  EXPECT_EQ(profile(GetParam(), kTightHeap + std::string("Stacks depth 5 1000")).report.at("verdict"), "healthy");
}

TEST_P(Diagnosis, WithNoOldCollectionItSaysHowLongToWait) {
  const Profiled run = profile(GetParam(), "-Xms1g -Xmx1g -Xmn24m CheckoutService 1000");
  EXPECT_EQ(run.report.at("verdict"), "undetermined");
  EXPECT_EQ(run.total("full_collections"), 0);
  EXPECT_THAT(run.report.at("answer").dump(),
              testing::AllOf(HasSubstr("openSession"), HasSubstr("predicted in about"), HasSubstr("--settle")));
}

TEST_P(Diagnosis, EachCauseOfPromotionIsNamed) {
  const Collector collector = GetParam().collector;
  const auto expect_cause = [&](const std::string& arguments, const char* cause,
                                const char* method = "Lifetimes.make") {
    EXPECT_EQ(main_cause(site_in(profile(GetParam(), "-Xms512m -Xmx512m " + arguments, "interval=32k").report, method)),
              cause)
        << arguments;
  };
  expect_cause("-Xmn16m -XX:SurvivorRatio=8 -XX:-UseAdaptiveSizePolicy Lifetimes ring 400 16 60", "survivor_overflow");
  expect_cause(
      "-Xmn16m -XX:SurvivorRatio=2 -XX:MaxTenuringThreshold=3 -XX:-UseAdaptiveSizePolicy Lifetimes ring 1500 2 1",
      "maximum_age");
  expect_cause("-Xmn64m GcEvents frequent", "full_gc", "GcEvents.main");
  if (collector == Collector::parallel) {
    expect_cause("-Xmn32m Lifetimes ring 2000 4 2", "gc_cost_rule");
  } else {
    expect_cause("-Xmn32m -XX:SurvivorRatio=2 -XX:TargetSurvivorRatio=10 Lifetimes ring 1500 6 3", "survivor_target");
  }
  if (collector == Collector::g1) {
    expect_cause("-Xmn32m Lifetimes ring 300 4 50 1048576", "humongous");
  } else {
    expect_cause("-Xmn8m Lifetimes ring 300 20 50 10485760", "large_object");
  }
  // From JDK 22 on, G1 pins regions and the others wait.
  if (collector != Collector::g1 && GetParam().release() < 22)
    expect_cause("-Xmn8m GcEvents locker", "gc_locker", "Fixture.garbage");
}

TEST_P(Diagnosis, EachTriggerOfAFullGcIsNamed) {
  const auto triggers_of = [&](const std::string& arguments) {
    return triggers(profile(GetParam(), arguments).report);
  };
  using testing::Contains;
  const Profiled requested = profile(GetParam(), kSmallHeap + std::string("GcEvents system"));
  EXPECT_EQ(triggers(requested.report), std::set<std::string>{"system_gc"});
  EXPECT_THAT(tenure({"report", requested.recording}).out, HasSubstr("at GcEvents.cleanUp(GcEvents.java:12)"));
  EXPECT_THAT(triggers_of(kSmallHeap + std::string("GcEvents histogram")), Contains("heap_inspection"));
  EXPECT_THAT(triggers_of(kSmallHeap + std::string("-XX:MaxMetaspaceSize=10m Exhaustion metaspace")),
              Contains("max_metaspace_size"));
  if (!GetParam().is_concurrent()) {
    EXPECT_EQ(triggers_of(kSmallHeap + std::string("-XX:MetaspaceSize=6m GcEvents metaspace")),
              std::set<std::string>{"metaspace_threshold"});
    // Up to JDK 11 Parallel looks at old after a young GC; later ones, and Serial, only before.
    const bool looks_after = GetParam().collector == Collector::parallel && GetParam().release() <= 11;
    EXPECT_THAT(triggers_of(kTightHeap + std::string("CheckoutService 3000")),
                Contains(looks_after ? "old_full" : "promotion_failure"));
  }
  if (GetParam().collector == Collector::cms) {
    // A cycle that starts this late cannot finish before the next young GC needs the room.
    EXPECT_THAT(
        triggers_of(kTightHeap + std::string("-XX:CMSInitiatingOccupancyFraction=70 Lifetimes ring 2000 45 100 256")),
        Contains("concurrent_mode_failure"));
  }
  // Under CMS the first young GC must overfill old; after it, a cycle may be running, which is the other failure.
  const std::string no_cycle =
      GetParam().collector == Collector::cms
          ? "-Xmn80m -XX:CMSInitiatingOccupancyFraction=100 -XX:+UseCMSInitiatingOccupancyOnly "
          : "";
  const std::set<std::string> running_out = triggers_of(kTightHeap + no_cycle + "Exhaustion heap");
  EXPECT_THAT(running_out, Contains(GetParam().collector == Collector::serial ? "old_full" : "promotion_failure"));
}

TEST_P(Diagnosis, RunningOutIsNamedWithTheSitesThatHoldOld) {
  for (const int status : {0, 3}) {
    const std::string flags = kTightHeap + std::string(status == 0 ? "" : "-XX:+ExitOnOutOfMemoryError ");
    const Json heap = profile(GetParam(), flags + "-XX:-UseGCOverheadLimit Exhaustion heap", "", status).report;
    EXPECT_EQ(heap.at("out_of_memory"), Json::array({"heap"}));
    EXPECT_THAT(heap.at("answer").at(1).get<std::string>(), HasSubstr("Exhaustion.hoard"));
    EXPECT_EQ(heap.at("verdict"), "growing");
    const Json metaspace =
        profile(GetParam(), flags + "-XX:MaxMetaspaceSize=10m Exhaustion metaspace", "", status).report;
    EXPECT_EQ(metaspace.at("out_of_memory"), Json::array({"metaspace"}));
  }
  EXPECT_EQ(profile(GetParam(), "Exhaustion threads").report.at("out_of_memory"), Json::array({"native_threads"}));
  if (GetParam().collector != Collector::parallel) return;
  const Json overhead =
      profile(GetParam(), "-Xmx32m -XX:GCTimeLimit=1 -XX:GCHeapFreeLimit=50 Exhaustion overhead").report;
  EXPECT_EQ(overhead.at("out_of_memory"), Json::array({"gc_overhead_limit"}));
}

// A median past promotion rests on old collections alone, so its error falls only with the cube root of the samples.
TEST_P(Diagnosis, MedianLifetimesAreWithinFifteenPercent) {
  for (const char* pattern : {"ring", "random"}) {
    const Profiled run =
        profile(GetParam(), std::format("{}Lifetimes {} 20000 12 12", kTightHeap, pattern), "interval=16k");
    const double truth = run.truth.at("medianLifetimeBytes");
    EXPECT_NEAR(site_in(run.report, "Lifetimes.make").at("median_lifetime").at("allocated_bytes").at("value"), truth,
                0.15 * truth)
        << pattern;
  }
}

TEST_P(Diagnosis, ALoaderLeakIsNamedAndUnloadingIsNot) {
  const auto plugins = [&](const char* mode) {
    const Json report = profile(GetParam(), std::format("{}ClassChurn {} 300", kSmallHeap, mode)).report;
    const Json& types = report.at("memory").at("class_loaders");
    return *std::ranges::find(types, "Loaders$PluginLoader",
                              [](const Json& type) { return type.at("type").get<std::string>(); });
  };
  EXPECT_EQ(plugins("leak"), (Json{{"type", "Loaders$PluginLoader"},
                                   {"loaders", 300},
                                   {"classes", 300},
                                   {"loaded", 301},
                                   {"unloaded", 1},
                                   {"leaking", true}}));
  const Json churn = plugins("unload");
  EXPECT_GE(churn.at("unloaded"), 299);
  EXPECT_FALSE(churn.at("leaking"));
}

TEST_P(Diagnosis, TheMetaspaceThresholdIsModelled) {
  if (GetParam().is_concurrent()) GTEST_SKIP() << "a concurrent cycle lets metaspace grow past the threshold";
  const Json report =
      profile(GetParam(),
              kSmallHeap + std::string("-XX:MetaspaceSize=6m -XX:MaxMetaspaceFreeRatio=100 ClassChurn hoard 12000"))
          .report;
  int reached = 0;
  for (const Json& pause : report.at("collections")) {
    if (pause.value("trigger", "") != "metaspace_threshold") continue;
    ++reached;
    const double committed = pause.at("after").at("metaspace_committed");
    EXPECT_NEAR(pause.at("predicted_metaspace_threshold"), committed, 0.06 * committed);
  }
  EXPECT_GE(reached, 2);
}

TEST_P(Diagnosis, TheMemoryMapAgreesWithNativeMemoryTracking) {
  Service service(GetParam().java(kSmallHeap + std::string("-XX:NativeMemoryTracking=summary Footprint 100 600000")));
  const std::string tracked = run({GetParam().home() / "bin/jcmd", service.pid_text(), "VM.native_memory"}).out;
  const Json areas = report_of(service.pid_text(), {"-d", "0s", "--settle"}).at("memory").at("areas");
  const auto expect_near = [&](const char* pattern, const Words& names) {
    std::smatch match;
    ASSERT_TRUE(std::regex_search(tracked, match, std::regex(pattern))) << tracked;
    double ours = 0;
    for (const std::string& name : names) ours += areas.at(name).at("committed_bytes").get<double>();
    EXPECT_NEAR(ours / 1024, std::stod(match[1]), 0.05 * std::stod(match[1])) << pattern;
  };
  expect_near(R"(Java Heap \(reserved=\d+KB, committed=(\d+))", {"eden", "survivors", "tenured"});
  expect_near(R"(stack: reserved=(\d+))", {"thread_stacks"});
  expect_near(R"(Code \(.*\n.*\n.*committed=(\d+))", {"code_cache"});
  if (GetParam().release() == 8) expect_near(R"(Class \(.*\n.*\n.*\n.*committed=(\d+))", {"metaspace", "class_space"});
  EXPECT_NEAR(areas.at("direct_buffers").at("used_bytes"), 24 << 20, 1 << 17);
}

INSTANTIATE_TEST_SUITE_P(, Diagnosis, testing::ValuesIn(targets()), target_name);

TEST(Report, ThreadsThatStartDuringASurveyAreNotGivenAnotherMappingAsTheirStack) {
  Service service(Target().java("-Xmx8g -Xss256k Chaos 0 0"));
  for (int survey = 0; survey < 10; ++survey) {
    const Json memory = report_of(service.pid_text(), {"-d", "0s"}).at("memory");
    // The JVM's own threads have 1 MB each. A stack without its guard pages may run into a small neighbour, but the
    // smallest reservation is a malloc arena of 64 MB.
    EXPECT_LE(memory.at("areas").at("thread_stacks").at("committed_bytes"), (memory.at("threads").get<int64_t>() + 48)
                                                                                << 20);
  }
}

TEST(Report, ShowsAnObjectsLayout) {
  const std::string text = tenure({"report", profile({}, "Footprint 0 0").recording}).out;
  EXPECT_THAT(text, testing::ContainsRegex("Footprint\\$Order +32 B = 12 header \\+ 13 fields \\+ 7 padding"));
  EXPECT_THAT(text, HasSubstr("at  16: 8 B  long id"));
}

TEST(Report, WindowsAddUpAndSitesCanBeFilteredAndGrouped) {
  const Profiled run = profile({}, kTightHeap + std::string("CheckoutService 1500 400"));
  const Json early = report_of(run.recording, {"--until", "1s"});
  const Json late = report_of(run.recording, {"--since", "1s"});
  for (const char* key : {"young_collections", "allocated_bytes", "promoted_bytes"}) {
    EXPECT_GT(late.at("totals").at(key), 0);
    EXPECT_EQ(early.at("totals").at(key).get<double>() + late.at("totals").at(key).get<double>(), run.total(key))
        << key;
  }
  EXPECT_THROW(site_in(late, "CheckoutService.lookUpProduct"), std::runtime_error);
  // Resolving a class for that line allocates too, and is sometimes sampled: the groups must add up to all its sites.
  const Json filtered = report_of(run.recording, {"--filter", "openSession"});
  EXPECT_EQ(filtered.at("sites").at(0).at("promoted_bytes"),
            site_in(run.report, "CheckoutService.openSession").at("callers").at(0).at("promoted_bytes"));
  for (const auto& [grouping, name] : {std::pair{"line", "CheckoutService.openSession(CheckoutService.java:19)"},
                                       {"class", "byte[]"},
                                       {"thread", "main"}}) {
    uint64_t expected = 0;
    for (const Json& site : filtered.at("sites")) {
      EXPECT_EQ(site.at("application_frame"), (Json{{"method", "CheckoutService.openSession"}, {"line", 19}}));
      if (grouping != std::string_view("class") || site.at("class") == name)
        expected += site.at("promoted_bytes").get<uint64_t>();
    }
    const Json groups = report_of(run.recording, {"--by", grouping, "--filter", "openSession"}).at("groups");
    EXPECT_EQ(groups.at(0).at("name"), name);
    EXPECT_EQ(groups.at(0).at("promoted_bytes"), expected);
  }
  EXPECT_THAT(tenure({"report", run.recording, "--by", "stack"}).out, HasSubstr("  at CheckoutService.main("));
}

TEST(Report, RaisesNoFalseAlarmOnHealthyRealPrograms) {
  if (!has_real_programs()) GTEST_SKIP() << "the real programs are not installed";
  for (const char* program : {"JettySessions 5000000 20", "RealPrograms derby 100000 5000",
                              "RealPrograms xalan 100000 300", "RealPrograms clojure 100000 100"}) {
    const Json report = settled_report({}, std::format("-Xms512m -Xmx512m -Xmn64m {}", program), 1500);
    EXPECT_EQ(report.at("verdict"), "healthy") << program << report.at("answer");
  }
}

TEST(Report, FindsJettysSessionsWhenTooManyAreKept) {
  if (!has_real_programs()) GTEST_SKIP() << "the real programs are not installed";
  const Json report = settled_report({}, "-Xms256m -Xmx256m -Xmn32m JettySessions 5000000 3000", 1000);
  EXPECT_EQ(report.at("verdict"), "premature_promotion");
  EXPECT_EQ(report.at("sites").at(0).at("method"), "JettySessions$Shop.doGet");
}

}  // namespace
}  // namespace tenure::test
