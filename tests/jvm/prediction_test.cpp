// The model against real JVMs. `./dev bench predict` is the wide version.
#include <format>
#include <random>
#include <regex>

#include "model/prediction/heap_geometry.h"
#include "tests/support/jvm.h"
#include "viewer-cli/io.h"
#include "viewer-cli/report/forecast_report.h"
#include "viewer-cli/source/load.h"

namespace tenure::test {
namespace {

using Prediction = OnEachTarget;

std::string random_flags(std::mt19937& random) {
  std::string flags;
  const auto maybe = [&](int percent, std::string_view form, int low, int high) {
    const int value = std::uniform_int_distribution(low, high)(random);
    if (std::uniform_int_distribution(0, 99)(random) < percent)
      flags += std::vformat(form, std::make_format_args(value)) + " ";
    return value;
  };
  const int heap = maybe(85, "-Xmx{}m", 40, 5000);
  maybe(40, "-Xms{}m", heap, heap);
  maybe(30, "-Xms{}m", 20, heap + 20);
  maybe(35, "-Xmn{}m", 4, heap / 2);
  maybe(20, "-XX:NewSize={}k", 3000, heap * 300);
  maybe(20, "-XX:MaxNewSize={}m", 8, heap / 2);
  maybe(30, "-XX:NewRatio={}", 1, 9);
  maybe(40, "-XX:SurvivorRatio={}", 1, 20);
  maybe(20, "-XX:InitialSurvivorRatio={}", 3, 12);
  maybe(30, "-XX:MaxTenuringThreshold={}", 0, 15);
  maybe(20, "-XX:G1HeapRegionSize={}m", 1, 4);
  return flags;
}

uint64_t number_after(const std::string& text, const char* pattern) {
  std::smatch match;
  return std::regex_search(text, match, std::regex(pattern)) ? std::stoull(match[1]) : UINT64_MAX;
}

void expect_same_sizes(const model::HeapGeometry& ours, const std::string& printed) {
  EXPECT_EQ(ours.max_heap, number_after(printed, R"( MaxHeapSize +:?= (\d+))"));
  EXPECT_EQ(ours.max_young, number_after(printed, R"( MaxNewSize +:?= (\d+))"));
  EXPECT_EQ(ours.rules.max_threshold, number_after(printed, R"( MaxTenuringThreshold +:?= (\d+))"));
  if (ours.rules.collector == Collector::g1) {
    EXPECT_EQ(ours.alignment, number_after(printed, R"( G1HeapRegionSize +:?= (\d+))"));
    return;
  }
  EXPECT_EQ(ours.eden_in(ours.initial_young), number_after(printed, R"(eden space (\d+)K)") * kKiB);
  EXPECT_EQ(ours.survivor_in(ours.initial_young), number_after(printed, R"(from space (\d+)K)") * kKiB);
}

// Fifty sets on each of four collectors.
TEST_P(Prediction, SpaceSizesEqualTheJvmsOnRandomFlags) {
  const model::Recording recording =
      viewer::load_recording({.source = profile(GetParam(), "CheckoutService 1").recording});
  std::mt19937 random(static_cast<uint32_t>(GetParam().collector));
  for (int i = 0; i < 50; ++i) {
    const std::string flags = random_flags(random);
    SCOPED_TRACE(flags);
    const Outcome real = run(GetParam().java(flags + "-XX:+PrintFlagsFinal -XX:+PrintGCDetails -version"));
    model::GcSettings settings = model::GcSettings::of(recording.jvm, recording.known_flags);
    settings.apply(words(flags));
    if (real.status == 0) {
      expect_same_sizes(model::HeapGeometry::of(settings),
                        shell(std::format("grep -E 'Size |Threshold | space ' <<'END'\n{}\nEND", real.out)).out);
    } else {
      EXPECT_THROW(model::HeapGeometry::of(settings), model::InvalidFlags) << real.out << real.err;
    }
  }
}

TEST_P(Prediction, AdviceCuresTheRealJvmAsPredicted) {
  const std::string flags = "-Xms96m -Xmx96m -Xmn24m ";
  const Profiled before = profile(GetParam(), flags + "CheckoutService 8000");
  const Json choices = tenure_json({"advise", before.recording, "--heap", "512m"}).at("choices");
  ASSERT_FALSE(choices.empty());
  for (const Json& choice : choices)
    EXPECT_EQ(run(GetParam().java(flags + viewer::joined(choice.at("flags")) + " -version")).status, 0)
        << choice.at("flags");

  const Profiled after = profile(GetParam(), flags + viewer::joined(choices[0].at("flags")) + " CheckoutService 8000");
  EXPECT_LT(after.total("promoted_bytes"), before.total("promoted_bytes") / 10);
  const Json compared = tenure_json({"compare", before.recording, after.recording});
  EXPECT_NEAR(compared.at("predicted").at("young_collections"), after.total("young_collections"),
              0.06 * after.total("young_collections") + 1);
  EXPECT_LE(compared.at("after").at("promoted_bytes"), compared.at("high").at("promoted_bytes"));
}

INSTANTIATE_TEST_SUITE_P(, Prediction, testing::ValuesIn(targets()), target_name);

TEST(Advice, CanBeToChangeNothingOrTheCodeOrToRecordMore) {
  const auto advice_on = [](const std::string& arguments) {
    return tenure_json({"advise", profile({"8", Collector::serial}, arguments).recording});
  };
  EXPECT_EQ(advice_on(kSmallHeap + std::string("Stacks depth 5 1000")).at("advice"), "change_nothing");
  EXPECT_EQ(advice_on("-Xms96m -Xmx96m -Xmn24m Exhaustion heap").at("advice"), "change_code");
  const Json crowded = advice_on("-Xms96m -Xmx96m -Xmn24m Lifetimes ring 3000 40 20");
  EXPECT_EQ(crowded.at("advice"), "change_code");
  // Objects that live for 200 MB need ten times that for nine in ten to miss every GC.
  EXPECT_NEAR(crowded.at("eden_to_die_young").at(0).at("for_90_percent_bytes").get<double>() / (1 << 20), 2000, 400);
}

TEST(Advice, DisablesExplicitGcUnlessDirectBuffersNeedIt) {
  const Target serial{"8", Collector::serial};
  const std::string flags = kSmallHeap + std::string("-XX:MaxDirectMemorySize=4m ");
  const Profiled before = profile(serial, flags + "GcEvents frequent");
  const std::string advised = viewer::joined(tenure_json({"advise", before.recording}).at("choices").at(0).at("flags"));
  EXPECT_THAT(advised, HasSubstr("-XX:+DisableExplicitGC"));
  EXPECT_THAT(before.report.at("answer").dump(), HasSubstr("Removing the calls to System.gc()"));
  EXPECT_FALSE(site_in(before.report, "GcEvents.main").at("kept_by_dead_objects"));
  EXPECT_EQ(profile(serial, flags + advised + " GcEvents frequent").total("full_collections"), 0);

  const Profiled buffers = profile(serial, flags + "GcEvents buffers");
  EXPECT_GT(buffers.total("full_collections"), 30);
  EXPECT_THAT(tenure_json({"advise", buffers.recording}).at("text").dump(), HasSubstr("-XX:MaxDirectMemorySize"));
  EXPECT_THAT(tenure({"advise", buffers.recording}).out, Not(HasSubstr("DisableExplicitGC")));
}

TEST(Advice, LeavesTheSizesAloneWhereFullGcsLeaveNoYoungOne) {
  const Profiled run = profile({"8", Collector::serial}, "-Xms2g -Xmx2g -Xmn1500m GcEvents frequent");
  ASSERT_EQ(run.total("young_collections"), 0);
  const Json advice = tenure_json({"advise", run.recording});
  EXPECT_EQ(advice.at("choices").at(0).at("flags"), Json{"-XX:+DisableExplicitGC"});
  EXPECT_THAT(advice.at("text").dump(), Not(HasSubstr("a young pause")));
  EXPECT_THAT(tenure({"predict", run.recording, "--", "-Xmn1g"}).out, HasSubstr("That leaves out what full GCs move"));
  EXPECT_EQ(tenure_json({"predict", run.recording, "--", "-Xmn1g"}).at("observed").at("mean_eden_bytes"), Json());
}

TEST(Advice, IsToRemoveTheTriggerOfFullGcsThatComeBeforeEdenFills) {
  const Profiled run = profile({"8", Collector::serial}, "-Xms2g -Xmx2g -Xmn1500m GcEvents twice");
  ASSERT_EQ(run.total("young_collections"), 0);
  EXPECT_THAT(run.report.at("answer").dump(), HasSubstr("Remove their trigger"));
}

TEST(Advice, WithoutAnOldCollectionTheIntervalIsWideAndSaysWhatToRecord) {
  const Profiled run = profile({"8", Collector::serial}, "-Xms1g -Xmx1g -Xmn24m CheckoutService 3000");
  const Json result = tenure_json({"predict", run.recording, "--", "-Xmn256m"});
  EXPECT_LT(result.at("low").at("promoted_bytes"), run.total("promoted_bytes") / 10);
  EXPECT_GT(result.at("high").at("promoted_bytes"), run.total("promoted_bytes") / 2);
  EXPECT_THAT(result.at("notes").dump(), HasSubstr("--settle"));
}

TEST(Advice, SaysWhenDeadObjectsInOldKeepYoungOnesAlive) {
  const auto predict_larger = [](const std::string& pattern) {
    const Profiled run = profile({"8", Collector::serial},
                                 std::format("-Xms96m -Xmx96m -Xmn32m -DoldHead=true Lifetimes {} 5000 4 10", pattern));
    return tenure_json({"predict", run.recording, "--", "-Xms512m", "-Xmx512m", "-Xmn160m"});
  };
  EXPECT_THAT(predict_larger("ring").at("notes").dump(), Not(HasSubstr("Dead objects in old")));
  const Json queue = predict_larger("queue");
  EXPECT_THAT(queue.at("notes").dump(), HasSubstr("Dead objects in old"));
  // With its head in old the whole queue is promoted in any heap, and otherwise none of it.
  const double queue_bytes = queue.at("observed").at("allocated_bytes").get<double>() / 10;
  EXPECT_GT(queue.at("high").at("promoted_bytes"), 0.9 * queue_bytes);
  EXPECT_LT(queue.at("low").at("promoted_bytes"), 0.1 * queue_bytes);
}

TEST(Advice, AllowsForDeadObjectsInOldWhereNoFullGcCanShowThem) {
  const Profiled run =
      profile({"8", Collector::cms}, "-Xms96m -Xmx96m -Xmn32m -DoldHead=true Lifetimes queue 5000 4 4");
  const Json result = tenure_json({"predict", run.recording, "--", "-Xms512m", "-Xmx512m", "-Xmn160m"});
  EXPECT_THAT(result.at("notes").dump(), HasSubstr("ead objects in old"));
}

// The survivors are most, and lower the threshold, just before they all die.
TEST(Advice, KnowsThatABatchDiesWholeWithoutAnOldCollection) {
  const auto run = [](int young) {
    return profile({"8", Collector::serial}, std::format("-Xms1g -Xmx1g -Xmn{}m Lifetimes batch 5000 5.5 7", young));
  };
  const Profiled recorded = run(32);
  ASSERT_EQ(recorded.total("full_collections"), 0);
  for (const int young : {16, 64}) {
    const Json result = tenure_json({"predict", recorded.recording, "--", std::format("-Xmn{}m", young)});
    const double real = run(young).total("promoted_bytes");
    EXPECT_NEAR(result.at("predicted").at("promoted_bytes"), real, 0.15 * real + 8.0 * kMiB) << young;
  }
}

TEST(Advice, CountsWhatFrequentFullGcsMove) {
  const Profiled run = profile({"8", Collector::parallel}, kSmallHeap + std::string("GcEvents frequent"));
  const Json result = tenure_json({"predict", run.recording, "--", "-Xmn32m"});
  EXPECT_NEAR(result.at("predicted").at("promoted_by_cause").at("full_gc"), 40.0 * kMiB, 10.0 * kMiB);
}

// With samples this sparse, the site that survives shares a curve with the garbage.
TEST(Advice, PromotesNoMoreThanASiteAllocated) {
  const Profiled run =
      profile({"8", Collector::parallel}, kSmallHeap + std::string("GcEvents frequent"), "interval=64k");
  const Json result = tenure_json({"predict", run.recording, "--", "-Xmn32m"});
  // The site allocates 40 MB; five standard errors of its 640 samples are 8 MB.
  EXPECT_LT(result.at("predicted").at("promoted_by_cause").at("full_gc"), 50.0 * kMiB);
}

TEST(Simulation, EachScenarioMatchesItsTwinOnRealSerialGc) {
  for (const std::string& name : words("first-gcs swap promotion overflow large-object full-gc larger-eden")) {
    SCOPED_TRACE(name);
    const std::string path = TENURE_SOURCE "/docs/scenarios/" + name + ".json";
    const Json simulated = tenure_json({"simulate", path}).at("collections");
    const std::string flags = Json::parse(viewer::read_file(path)).at("flags");
    const Json real = profile({"8", Collector::serial}, flags + " Textbook " + name).report.at("collections");
    ASSERT_EQ(real.size(), simulated.size() + 1);
    const double own_objects = real[0].at("after").at("tenured");
    for (size_t i = 0; i < simulated.size(); ++i) {
      EXPECT_EQ(real[i + 1].at("kind"), simulated[i].at("kind"));
      EXPECT_EQ(real[i + 1].at("threshold"), simulated[i].at("threshold"));
      for (const std::string& space : words("eden s0 s1 tenured")) {
        EXPECT_NEAR(real[i + 1].at("after").at(space).get<double>() - (space == "tenured" ? own_objects : 0),
                    simulated[i].at("after").at(space), 64 << 10)
            << space << i;
      }
    }
  }
}

}  // namespace
}  // namespace tenure::test
