// The part of the matrix that `./dev test` runs on every release.
#include <format>

#include "tests/support/jvm.h"

namespace tenure::test {
namespace {

using Smoke = OnEachTarget;

TEST_P(Smoke, FindsTheCulpritAtLaunchAndCountsAsTheLogDoes) {
  const Profiled run = profile(GetParam(), "-Xms96m -Xmx96m -Xmn24m CheckoutService 4000");
  EXPECT_EQ(run.report.at("verdict"), "premature_promotion");
  EXPECT_EQ(run.report.at("sites").at(0).at("application_frame"),
            (Json{{"method", "CheckoutService.openSession"}, {"line", 19}}));
  EXPECT_EQ(run.total("young_collections"), run.log.young_collections);
  EXPECT_EQ(run.total("full_collections"), run.log.full_collections);
  EXPECT_NEAR(run.report.at("totals").at("estimated").at("allocated_bytes").get<double>() / (1 << 20), 4000, 240);
}

TEST_P(Smoke, AttachesUnderHeapVerification) {
  Service service(GetParam().java(std::format("{}{}Chaos 0 3", kSmallHeap, kVerifyHeap)));
  // On a busy machine one verified collection can fill the whole window.
  EXPECT_TRUE(eventually([&] {
    const Json report = report_of(service.pid_text(), {"-d", "0.3s", "--settle", "--interval", "16k"});
    return report.at("sites").dump().contains("Chaos.keep");
  }));
  service.expect_unharmed();
}

INSTANTIATE_TEST_SUITE_P(, Smoke, testing::ValuesIn(targets()), target_name);

Words java_without_collector(const std::string& jdk, const std::string& arguments) {
  Words command = Target{jdk, Collector::serial}.java(arguments);
  std::erase(command, "-XX:+UseSerialGC");
  return command;
}

TEST(Releases, OtherCollectorsAreRefusedByNameAndLeftAlone) {
  for (const std::string& collector : words("ZGC Shenandoah Epsilon")) {
    const Words java = java_without_collector(
        "21", std::format("-Xmx1g -XX:+UnlockExperimentalVMOptions -XX:+Use{} Footprint 0 600000",
                          collector == "ZGC" ? collector : collector + "GC"));
    Service service(java);
    const Outcome attach = tenure({"report", service.pid_text()});
    EXPECT_EQ(attach.status, 1);
    EXPECT_THAT(attach.err, HasSubstr("it runs " + collector));
    service.expect_unharmed();

    Words brief = java;
    brief.back() = "0";
    const Outcome launch = run(tenure_command(Words{"run", "--"} + brief));
    EXPECT_EQ(launch.status, 0);
    EXPECT_THAT(launch.err, HasSubstr("this JVM runs " + collector));
  }
}

TEST(Releases, SayWhatToDoWhereDynamicLoadingIsOffOrWarns) {
  Service forbids(Target{"21"}.java("-XX:-EnableDynamicAgentLoading Footprint 0 600000"));
  EXPECT_THAT(tenure({"report", forbids.pid_text()}).err,
              HasSubstr("-XX:-EnableDynamicAgentLoading; restart it under `tenure run`"));
  Service warns(Target{"25"}.java("Footprint 0 600000"));
  const Outcome outcome = tenure({"report", warns.pid_text(), "-d", "0s"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("-XX:+EnableDynamicAgentLoading"));
}

TEST(Releases, CompareWorksAcrossThem) {
  const Profiled after = profile({"21", Collector::g1}, "-Xms512m -Xmx512m -Xmn256m CheckoutService 4000");
  const Json compared = tenure_json({"compare", kKeptRecording, after.recording});
  EXPECT_EQ(compared.at("spaces").at("collector"), "G1");
  EXPECT_LT(compared.at("after").at("promoted_per_allocated_byte"), 0.005);
  EXPECT_LT(compared.at("predicted").at("promoted_per_allocated_byte"), 0.02);
}

}  // namespace
}  // namespace tenure::test
