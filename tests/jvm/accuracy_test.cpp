// Estimates against what fixtures know by construction, and against the JVM's own log.
#include <format>
#include <set>

#include "tests/support/jvm.h"

namespace tenure::test {
namespace {

using Accuracy = OnEachTarget;

// At 2,000 samples 8% is only three standard errors, so the runs are sized to give each site far more or fewer.
void expect_sites_match_truth(const Profiled& run) {
  for (const auto& [name, truth] : run.truth) {
    const Json lines = report_of(run.recording, {"--by", "line", "--filter", std::format("KnownBytes.{}(", name)});
    const Json site = std::ranges::max(lines.at("groups").get<std::vector<Json>>(), {},
                                       [](const Json& line) { return line.at("allocated_bytes").get<double>(); });
    const double error =
        site.at("samples") >= 2000 ? 0.08 * truth : 5 * standard_error(site.at("allocated_interval")) + 0.01 * truth;
    EXPECT_NEAR(site.at("allocated_bytes"), truth, error) << name << " with " << site.at("samples") << " samples";
  }
  EXPECT_EQ(run.truth.size(), 6U);
  EXPECT_EQ(run.report.at("agent").at("lost_samples"), 0);
}

void expect_counts_match_log(const Profiled& run) {
  EXPECT_EQ(run.total("young_collections"), run.log.young_collections);
  EXPECT_EQ(run.total("full_collections"), run.log.full_collections);
}

TEST_P(Accuracy, OneThreadInAPeriodicPattern) {
  const Profiled run = profile(GetParam(), kSmallHeap + std::string("-Dkept=1024 KnownBytes one periodic 400000"));
  expect_sites_match_truth(run);
  expect_counts_match_log(run);
}

TEST_P(Accuracy, TwoHundredSlowThreadsAtRandom) {
  expect_sites_match_truth(profile(GetParam(), kSmallHeap + std::string("-Dkept=1024 KnownBytes slow random 160000")));
}

TEST_P(Accuracy, AThreadPerRequest) {
  expect_sites_match_truth(
      profile(GetParam(), kSmallHeap + std::string("-Dkept=1024 KnownBytes perRequest random 140000")));
}

// Each of 200 threads allocates the same at a site, which gives 800 independent intervals.
TEST_P(Accuracy, IntervalsCoverTheTruth) {
  int intervals = 0;
  int covered = 0;
  for (const char* pattern : {"periodic", "random"}) {
    const Profiled run =
        profile(GetParam(), std::format("{}KnownBytes slow {} 40000", kSmallHeap, pattern), "interval=32k");
    for (const char* site : {"small", "kept"}) {
      const Json report = report_of(run.recording, {"--by", "thread", "--filter", std::format("KnownBytes.{}(", site)});
      const double truth = run.truth.at(site) / 200;
      for (const Json& thread : report.at("groups")) {
        ++intervals;
        covered += thread.at("allocated_interval")[0] <= truth && truth <= thread.at("allocated_interval")[1] ? 1 : 0;
      }
    }
  }
  ASSERT_EQ(intervals, 800);
  EXPECT_THAT(covered / 800.0, testing::AllOf(testing::Ge(0.90), testing::Le(0.99)));
}

TEST_P(Accuracy, AgesMatchTheJvmsTableAndTheModel) {
  const Profiled run =
      profile(GetParam(),
              "-Xms256m -Xmx256m -Xmn48m -XX:SurvivorRatio=2 -XX:-UseAdaptiveSizePolicy Lifetimes random 24000 3 8");
  const Json& model = run.report.at("model").at("without_overflow");
  EXPECT_GT(model.at("samples"), 1000);
  EXPECT_GE(model.at("right").get<double>() / model.at("samples").get<double>(), 0.99);
  if (GetParam().collector == Collector::parallel) return;
  EXPECT_LT(share_in_wrong_age(run.report.at("age_bytes").at("estimated"), run.log.age_bytes), 0.05);
  EXPECT_LT(share_in_wrong_age(run.report.at("age_bytes").at("measured"), run.log.age_bytes), 0.01);
}

// One GC thread: two of ParNew's that race to copy a locked object both age it.
TEST_P(Accuracy, LockedObjectsHaveTheirRealAge) {
  const Profiled run = profile(GetParam(),
                               "-Xms128m -Xmx128m -Xmn16m -XX:SurvivorRatio=2 -XX:-UseAdaptiveSizePolicy "
                               "-XX:ParallelGCThreads=1 Lifetimes locked 600 1 1 16384",
                               "interval=16k");
  const Json& model = run.report.at("model").at("without_overflow");
  EXPECT_GT(model.at("samples"), 500);
  EXPECT_LE(model.at("wrong_age").get<double>() / model.at("samples").get<double>(), 0.01);
}

TEST_P(Accuracy, TheAgentLeavesGcCountAndPromotionAlone) {
  for (const char* threads : {"slow periodic 30000", "perRequest periodic 6000"}) {
    // One GC thread and fixed sizes make runs repeat. A new thread's TLAB otherwise depends on how many threads
    // happened to be alive at each GC.
    const std::string tlab = std::string_view(threads).starts_with("slow") ? "" : "-XX:TLABSize=400k";
    const std::string arguments =
        std::format("{}-XX:-UseAdaptiveSizePolicy -XX:ParallelGCThreads=1 {} KnownBytes {}", kSmallHeap, tlab, threads);
    const JavaRun alone = run_java(GetParam(), arguments);
    const Profiled watched = profile(GetParam(), arguments);
    const auto expect_close = [&](uint64_t with, uint64_t without) {
      EXPECT_NEAR(static_cast<double>(with), static_cast<double>(without), 0.05 * static_cast<double>(without) + 1)
          << threads;
    };
    expect_close(watched.log.young_collections, alone.log.young_collections);
    expect_close(watched.log.promoted_bytes, alone.log.promoted_bytes);
  }
}

// Under C1 and in the interpreter, JDK 8 takes memory from Eden without asking the VM.
TEST_P(Accuracy, EveryTierIsSampledAndTheJvmsOwnCountStaysRight) {
  for (const char* tier : {"-XX:TieredStopAtLevel=1", "-Xint"}) {
    const Profiled run = profile(GetParam(), std::format("{}{} Footprint 0 0", kSmallHeap, tier), "interval=16k");
    constexpr double kTruth = 32.0 * (4U << 20U);
    EXPECT_NEAR(site_in(run.report, "Footprint.main").at("allocated_bytes"), kTruth, 0.06 * kTruth) << tier;
    EXPECT_NEAR(run.truth.at("countedBytes"), kTruth, 0.001 * kTruth) << tier;
  }
}

void expect_real_program_adds_up(const Target& target, const std::string& name) {
  const Profiled run =
      profile(target, "-Xms768m -Xmx768m -Xmn32m -Djdt.compiler.useSingleThread=true " + real_program(name));
  const Json& estimated = run.report.at("totals").at("estimated");
  EXPECT_NEAR(estimated.at("allocated_bytes").get<double>() / run.truth.at("mainThreadBytes"), 1, 0.05);
  EXPECT_NEAR(run.total("allocated_bytes") / run.truth.at("mainThreadBytes"), 1, 0.02);
  expect_counts_match_log(run);
  const double objects = estimated.at("promoted_in_young_collections_bytes");
  const auto logged = static_cast<double>(run.log.promoted_bytes);
  if (target.collector != Collector::g1) {
    EXPECT_NEAR(run.total("promoted_in_young_collections_bytes"), logged, 0.01 * logged);
  }
  if (target.collector == Collector::serial || target.collector == Collector::cms) {
    EXPECT_NEAR(objects, logged, 0.1 * logged);
  } else {
    EXPECT_NEAR(objects + run.total("copy_buffer_waste_bytes"), run.total("promoted_in_young_collections_bytes"),
                0.1 * objects);
  }
}

TEST_P(Accuracy, RealProgramsAddUp) {
  if (!has_real_programs()) GTEST_SKIP() << "the real programs are not installed";
  for (const char* name : {"xalan", "clojure", "ecj"}) {
    SCOPED_TRACE(name);
    expect_real_program_adds_up(GetParam(), name);
  }
}

TEST_P(Accuracy, StacksMatchTheJvmsOwnThroughReflectionAndHandles) {
  const Profiled run = profile(GetParam(), kSmallHeap + std::string("Stacks indirect"));
  std::string ours;
  const Json site = site_in(report_of(run.recording, {"--top", "1000"}), "Stacks.target");
  for (const Json& frame : site.at("stack")) {
    if (frame.get<std::string>().starts_with("Stacks.")) ours += "frame " + frame.get<std::string>() + "\n";
  }
  EXPECT_EQ(ours + "truth leaf 0\n", run.outcome.out);
}

// Metadata addresses are reused, and a name that is looked up too late can crash the JVM.
TEST_P(Accuracy, NamesStayRightWhileClassesUnload) {
  const Profiled run = profile(GetParam(), kSmallHeap + std::string("ClassChurn unload 200"), "interval=4k");
  for (int n = 1; n <= 200; ++n) {
    const Json site = site_in(run.report, std::format("Plugin{0}.make{0}", n));
    EXPECT_EQ(site.at("line"), n);
    EXPECT_NEAR(site.at("allocated_bytes"), 2 << 20, (2 << 16) + 5 * standard_error(site.at("allocated_interval")));
  }
}

TEST_P(Accuracy, LinesStayRightWhileAClassIsRedefined) {
  const std::string jar = scratch_path(".jar");
  std::filesystem::copy(kFixtures, jar);  // to a path without spaces
  const Profiled run =
      profile(GetParam(), std::format("{}-javaagent:{} ClassChurn redefine 60", kSmallHeap, jar), "interval=4k");
  std::set<int> lines;
  for (const Json& site : run.report.at("sites")) {
    if (site.at("method") != "Plugin.make") continue;
    lines.insert(site.at("line").get<int>());
    EXPECT_NEAR(site.at("allocated_bytes"), 2 << 20, (2 << 16) + 5 * standard_error(site.at("allocated_interval")));
  }
  EXPECT_EQ(lines.size(), 60U);
}

TEST_P(Accuracy, VirtualThreadsAreSampledWithTheirOwnStacks) {
  if (GetParam().release() < 21) GTEST_SKIP() << "no virtual threads";
  const Profiled run =
      profile(GetParam(), std::format("{}{}VirtualThreads 100000", kSmallHeap, kVerifyHeap), "interval=64k");
  for (const auto& [name, truth] : run.truth)
    EXPECT_NEAR(site_in(run.report, "VirtualThreads." + name).at("allocated_bytes"), truth, 0.08 * truth);
  EXPECT_THAT(tenure({"report", run.recording, "--by", "stack", "--filter", "VirtualThreads.before"}).out,
              testing::AllOf(HasSubstr("VirtualThread.run"), Not(HasSubstr("ForkJoinPool"))));
}

TEST_P(Accuracy, CompactHeadersAreRead) {
  if (GetParam().release() < 25) GTEST_SKIP() << "no compact headers";
  const std::string flags = std::format("-XX:+UseCompactObjectHeaders {}", kSmallHeap);
  const Profiled run = profile(GetParam(), flags + "Footprint 0 0", "interval=16k");
  const Json site =
      site_in(report_of(run.recording, {"--top", "1000", "--filter", "Footprint$Order"}), "Footprint.main");
  EXPECT_EQ(site.at("layout").at("header_bytes"), 8);
  EXPECT_NEAR(site.at("allocated_bytes"), 24 * (4 << 20), 0.08 * 24 * (4 << 20));
  const Json model =
      profile(GetParam(), flags + kVerifyHeap + "-XX:SurvivorRatio=2 Lifetimes locked 600 1 1 16384", "interval=16k")
          .report.at("model");
  EXPECT_GT(model.at("without_overflow").at("samples"), 300);
  EXPECT_LE(model.at("without_overflow").at("wrong_age"), 3);
}

TEST(Report, SaysWhenShortLivedThreadsDecideTheGcCount) {
  const auto text_of = [](const char* threads) {
    const std::string arguments = std::format("{}-XX:TLABSize=400k KnownBytes {} periodic 8000", kSmallHeap, threads);
    return tenure({"report", profile(Target{"8", Collector::serial}, arguments).recording}).out;
  };
  EXPECT_THAT(text_of("perRequest"), HasSubstr("TLABs"));
  EXPECT_THAT(text_of("one"), Not(HasSubstr("TLABs")));
}

INSTANTIATE_TEST_SUITE_P(, Accuracy, testing::ValuesIn(targets()), target_name);

using Regions = OnEachTarget;

TEST_P(Regions, AddUpToG1sOwnFigureAfterEveryKindOfPause) {
  const std::string flags = std::format("-Xms96m -Xmx96m -Xmn16m -XX:InitiatingHeapOccupancyPercent=25 {} ",
                                        GetParam().release() == 8 ? "-XX:+PrintHeapAtGC" : "-Xlog:gc+heap=debug");
  std::set<std::string> kinds;
  for (const char* program : {"Lifetimes random 3000 12 20", "Chaos 2 2"}) {
    const Profiled run = profile(GetParam(), flags + program);
    const std::string log = run.log.text + run.outcome.out;
    for (const Json& collection : run.report.at("collections")) {
      if (collection.at("kind") == "remark" || collection.at("pause_seconds").is_null()) continue;
      kinds.insert(collection.at("kind"));
      uint64_t used = 0;
      for (const char* space : {"eden", "s1", "tenured"}) used += collection.at("after").at(space).get<uint64_t>();
      ASSERT_TRUE(log.contains(std::format("used {}K", used / 1024))) << collection;
    }
  }
  EXPECT_EQ(kinds, (std::set<std::string>{"full", "mixed", "young"}));
}

INSTANTIATE_TEST_SUITE_P(, Regions, testing::ValuesIn(targets({Collector::g1})), target_name);

}  // namespace
}  // namespace tenure::test
