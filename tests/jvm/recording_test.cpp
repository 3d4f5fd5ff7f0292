// `tenure record` to a file and to a pipe.
#include <csignal>
#include <format>

#include "tests/support/jvm.h"

namespace tenure::test {
namespace {

TEST(Recording, OpensHoweverTheTargetOrTheViewerEnds) {
  for (const auto& [target_signal, viewer_signal] : {std::pair{SIGTERM, 0}, {SIGKILL, 0}, {SIGSEGV, 0}, {0, SIGINT}}) {
    Service service(Target().java("-XX:-CreateMinidumpOnCrash " + kRunningCheckout));
    const std::string path = scratch_path();
    Subprocess recorder(tenure_command({"record", service.pid_text(), "-o", path}));
    ASSERT_TRUE(eventually([&] { return tenure({"report", path}).out.contains("renderPage"); }));
    service.signal(target_signal);
    recorder.signal(viewer_signal);
    EXPECT_EQ(recorder.wait().status, 0);
    const Json report = report_of(path);
    EXPECT_EQ(report.at("complete"), target_signal == SIGTERM || target_signal == 0);
    EXPECT_GT(site_in(report, "CheckoutService.renderPage").at("samples"), 0);
  }
}

TEST(Recording, OnAFullDiskKeepsWhatFit) {
  Service service(Target().java(kRunningCheckout));
  const std::string path = scratch_path();
  const Outcome outcome =
      run(Words{"prlimit", "--fsize=40000"} + tenure_command({"record", service.pid_text(), "-o", path}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cannot write " + path));
  EXPECT_FALSE(report_of(path).at("collections").empty());
}

TEST(Recording, PipesIntoTop) {
  Service service(Target().java(kRunningCheckout));
  const Outcome outcome =
      shell(std::format("'{0}' record {1} -d 1s -o - | '{0}' top -", tenure_command({})[0], service.pid()));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("young"));
}

}  // namespace
}  // namespace tenure::test
