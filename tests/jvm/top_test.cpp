// The full-screen view, driven in tmux. With TENURE_UPDATE_SCREENS set, the snapshots are written anew.
#include <format>

#include "tests/support/jvm.h"
#include "viewer-cli/io.h"

namespace tenure::test {
namespace {

class Top : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_tool("tmux")) GTEST_SKIP() << "tmux is not installed";
  }
  void TearDown() override {
    if (started_) tmux({"kill-server"});
  }

  std::string tmux(const Words& arguments) {
    return run(Words{"tmux", "-u", "-f", "/dev/null", "-S", socket_} + arguments).out;
  }

  // `command` has "$0" for tenure. Afterwards the shell says whether the terminal is as it was.
  void start(const std::string& command) {
    started_ = true;
    tmux(
        {"new-session", "-d", "-x", "80", "-y", "24", "bash", "-c",
         std::format(R"sh(was=$(stty -g); {}; echo "exit $?"; [ "$was" = "$(stty -g)" ] && echo restored; sleep 600)sh",
                     command),
         tenure_command({})[0]});
  }

  std::string screen() { return tmux({"capture-pane", "-p"}); }

  void await(const std::string& text) {
    ASSERT_TRUE(eventually([&] { return screen().contains(text); })) << text << "\n" << screen();
  }

  void press(const std::string& keys, const std::string& until) {
    tmux(Words{"send-keys"} + words(keys));
    await(until);
  }

  void expect_snapshot(const std::string& name) {
    const std::string path = TENURE_SOURCE "/tests/data/top-" + name + ".txt";
    if (std::getenv("TENURE_UPDATE_SCREENS") != nullptr) write_file(path, screen());  // NOLINT(concurrency-mt-unsafe)
    EXPECT_TRUE(eventually([&] { return screen() == viewer::read_file(path); })) << screen();
  }

  void expect_restored() {
    await("restored");
    EXPECT_EQ(tmux({"display", "-p", "#{alternate_on} #{cursor_flag}"}), "0 1\n");
  }

 private:
  std::string socket_ = scratch_path();
  bool started_ = false;
};

TEST_F(Top, ReplaysARecordingStepByStep) {
  start(std::format(R"(NO_COLOR=1 "$0" top '{}')", kKeptRecording));
  await("replay");
  press("Home PageDown PageDown Left", "paused: GC 2");
  press("Home Right Right Right", "paused: GC 4/");
  expect_snapshot("heap");
  EXPECT_THAT(tmux({"capture-pane", "-p", "-e"}), Not(testing::ContainsRegex("\x1b\\[([0-9;]*;)?[39][0-8][;m]")));
  press("2 s", "by bytes allocated");
  expect_snapshot("sites");
  press("/ S e s s Enter Enter", "Median lifetime");
  expect_snapshot("site");
  press("3 Y Y r r a", "-XX:-UseAdaptiveSizePolicy");
  EXPECT_THAT(screen(), testing::AllOf(HasSubstr("-XX:SurvivorRatio=6"), HasSubstr("-Xmn37m"),
                                       testing::ContainsRegex("mean Eden +[0-9.]+ MB +28.0 MB")));
  press("q", "exit 0");
  expect_restored();
}

TEST_F(Top, FollowsALiveJvmThroughAPipeAndAResize) {
  Service service(Target().java("-Xms96m -Xmx96m -Xmn24m CheckoutService 0 1000"));
  start(std::format(R"("$0" record {} -o - | "$0" top -)", service.pid()));
  await("Verdict: premature: CheckoutService.openSession");
  EXPECT_THAT(screen(), testing::AllOf(HasSubstr("live: GC"), HasSubstr("Tenured"), HasSubstr("Promoted per GC")));
  tmux({"resize-window", "-x", "120", "-y", "40"});
  await("\n15  ");
  tmux({"resize-window", "-x", "20", "-y", "5"});
  tmux({"resize-window", "-x", "80", "-y", "24"});
  press("q", "exit");
  expect_restored();
}

TEST_F(Top, RestoresTheTerminalOnAnySignalAndShowsOddNamesAsText) {
  Service service(Target{"8", Collector::serial}.java("-Xms64m -Xmx64m -Xmn16m -Xverify:none OddNames forever"));
  start(std::format(R"(trap : INT QUIT; for signal in INT TERM HUP QUIT; do echo "gone"; "$0" top {}; done)",
                    service.pid()));
  for (const std::string& signal : words("INT TERM HUP QUIT")) {
    await("[1 Heap]");
    press("2", R"(=GiỏHàng"',&<\u001b]0)");
    shell(std::format("kill -{} $(pgrep -P {})", signal, words(tmux({"display", "-p", "#{pane_pid}"})).at(0)));
  }
  expect_restored();
}

}  // namespace
}  // namespace tenure::test
