// predict, advise, compare and simulate, on a recording of CheckoutService under adaptive Parallel.
#include "tests/support/jvm.h"

namespace tenure::test {
namespace {

Json predicted(const Words& flags) { return tenure_json(Words{"predict", kKeptRecording, "--"} + flags); }

std::string file_with(const std::string& text) {
  const std::string path = scratch_path();
  write_file(path, text);
  return path;
}

TEST(Predict, WithNoFlagsGivesWhatWasObserved) {
  const Json result = predicted({});
  const double promoted = result.at("observed").at("promoted_bytes");
  EXPECT_NEAR(result.at("predicted").at("promoted_bytes"), promoted, 0.1 * promoted);
  EXPECT_LT(result.at("low").at("promoted_bytes"), promoted);
  EXPECT_GT(result.at("high").at("promoted_bytes"), promoted);
  EXPECT_EQ(result.at("predicted").at("allocated_bytes"), result.at("observed").at("allocated_bytes"));
}

TEST(Predict, ReadsFlagsHoweverTheyArePasted) {
  const Json clean = predicted(words("-Xmn48m -XX:SurvivorRatio=3"));
  EXPECT_EQ(clean.at("spaces").at("max_young_bytes"), 48 << 20);
  const std::string options =
      file_with("\xEF\xBB\xBF## heap\r\n-Xmn48M\r\n\r\n8:-XX:SurvivorRatio=3 \r\n9-:-XX:+UseZGC\r\n-Dname=a\r\n");
  for (const Words& pasted :
       {words("-Xmn16m -XX:SurvivorRatio=3 -XX:+PrintGCDetails -XX:ReservedCodeCacheSize=64m -Xss1m -Xmn49152k"),
        words("nohup /opt/jdk/bin/java -server -Xmn48m -cp a.jar -XX:SurvivorRatio=3 com.shop.Main -Xmn1m"),
        Words{"java -Xmn48m \\\n -XX:SurvivorRatio=3 -jar app.jar --port 80"},
        Words{"JAVA_OPTS=\"-Xmn48m -XX:SurvivorRatio=3\""}, Words{options}, Words{"@" + options},
        Words{file_with("# heap\r-Xmn48m\r-XX:SurvivorRatio=3\r")}}) {
    EXPECT_EQ(predicted(pasted).at("predicted"), clean.at("predicted")) << pasted[0];
  }
}

TEST(Predict, OneOldCollectionGivesNoTimeBetweenThem) {
  const Json observed = predicted({"-Xmn48m"}).at("observed");
  EXPECT_EQ(observed.at("old_collections"), 1);
  EXPECT_TRUE(observed.at("seconds_between_old_collections").is_null());
}

TEST(Predict, NamesAFlagThatItCannotTake) {
  for (const auto& [flags, cause] : std::initializer_list<std::pair<std::string, std::string>>{
           {"-XX:SurviorRatio=4", "did you mean SurvivorRatio?"},
           {"-XX:+UseG1Gc", "did you mean UseG1GC?"},
           {"-XX:GCTimeRatio=4", "does not cover -XX:GCTimeRatio=4"},
           {"-XX:+UseZGC", "-XX:+UseZGC"},
           {"-XX:MaxTenuringThreshold=16", "at most 15"},
           {"-XX:SurvivorRatio=0", "at least 1"},
           {"-Xmn1.5g", "refuse -Xmn1.5g"},
           {"-Xmn64MB", "refuse -Xmn64MB"},
           {"-xmn64m", "refuse -xmn64m"},
           {"-XX:+SurvivorRatio", "write -XX:SurvivorRatio=N"},
           {"-XX:UseG1GC", "write -XX:+UseG1GC"},
           {"-Xmx32m", "more than -Xmx32m"},
           {"-XX:+UseG1GC -XX:+UseSerialGC", "together"},
           {"-XX:+UseG1GC -XX:G1NewSizePercent=20", "UnlockExperimentalVMOptions"},
           {"Xmn64m", "'Xmn64m' is neither"}}) {
    const Outcome outcome = tenure(Words{"predict", kKeptRecording, "--"} + words(flags));
    EXPECT_EQ(outcome.status, 2) << flags;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST(Predict, SaysWhenAFlagWillDoNothingAndWhy) {
  EXPECT_THAT(predicted({"-XX:TargetSurvivorRatio=90"}).at("notes").dump(), HasSubstr("Parallel keeps no age table"));
  EXPECT_THAT(predicted({"-XX:MaxTenuringThreshold=15"}).at("notes").dump(),
              HasSubstr("adaptive policy holds the threshold"));
  EXPECT_THAT(predicted({"-XX:NewRatio=1"}).at("notes").dump(), HasSubstr("takes precedence"));
  EXPECT_THAT(predicted({"-XX:MaxMetaspaceSize=2m"}).at("notes").dump(), HasSubstr("OutOfMemoryError"));
  EXPECT_EQ(predicted({"-XX:-UseAdaptiveSizePolicy"}).at("notes"), Json::array());
}

TEST(Simulate, ALargerEdenLetsTheBatchDieYoung) {
  const std::string scenario = TENURE_SOURCE "/docs/scenarios/larger-eden.json";
  EXPECT_EQ(tenure_json({"simulate", scenario}).at("collections").at(0).at("promoted_bytes"), 0);
  EXPECT_EQ(tenure_json({"simulate", scenario, "--", "-Xmn20m"}).at("collections").at(0).at("promoted_bytes"), 6 << 20);
}

TEST(Simulate, ADistributionPromotesWhatOutlivesTheThreshold) {
  const Json pauses =
      tenure_json({"simulate", file_with(R"({"flags": "-Xmx1g -Xms1g -Xmn10m -XX:MaxTenuringThreshold=0", // Eden is 8m
      "steps": [{"allocate": "400m", "objects": [{"size": 1024, "mean_lifetime": "8m"}]}]})")})
          .at("collections");
  EXPECT_NEAR(
      pauses.back().at("after").at("tenured").get<double>() / (8.0 * (1 << 20) * static_cast<double>(pauses.size())),
      1 - std::exp(-1), 0.01);
}

TEST(Simulate, NamesWhatIsWrongWithAScenario) {
  for (const auto& [text, cause] : std::initializer_list<std::pair<std::string, std::string>>{
           {R"({"steps": [{"gc": "young"}, {"drop": "x"}]})", "step 2: no live object is called 'x'"},
           {R"({"steps": [{"new": "x", "size": "big"}]})", R"("size" needs a size)"},
           {R"({"steps": [{"new": "x", "size": "1m", "new": "y"}]})", "given twice"},
           {R"({"step": []})", R"("step" has no meaning)"},
           {"{\n\"steps\": [}", "line 2"},
           {std::string(100000, '['), "nested"},
           {R"({"steps": [{"gc": "young", "times": 1000000000}]})", "too long"},
           {R"({"steps": [{"new": "x", "size": "9g"}]})", "OutOfMemoryError"}}) {
    const Outcome outcome = tenure({"simulate", file_with(text)});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace tenure::test
