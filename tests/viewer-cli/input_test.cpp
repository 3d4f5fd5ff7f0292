#include <gmock/gmock.h>

#include "protocol/codec.h"
#include "protocol/framing.h"
#include "tests/support/subprocess.h"
#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"
#include "viewer-cli/java_options.h"
#include "viewer-cli/report/format.h"

namespace tenure::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

Outcome report_on(const std::string& bytes) {
  const std::string path = scratch_path(".tenure");
  write_file(path, bytes);
  return tenure({"report", path});
}

TEST(Format, DurationsReadAsPeopleTypeThem) {
  for (const char* text : {"90", "90s", " 90 S ", "1.5m", "1m30s", "1 min 30 s", "90000ms"})
    EXPECT_EQ(viewer::parse_duration(text), 90s) << text;
  for (const char* text : {"", "s", "-5s", "5x", "1:30", "1m30", "infs"})
    EXPECT_THROW(viewer::parse_duration(text), viewer::UsageError) << text;
}

TEST(Format, NamesCannotDriveTheTerminal) {
  EXPECT_EQ(viewer::printable("a\x1b[2J\n\u009b\u202e日本🛒é…"), "a\\u001b[2J\\u000a\\u009b\\u202e日本🛒é…");
}

TEST(Format, SizesHaveThreeDigits) {
  EXPECT_EQ(viewer::bytes_text(999.0), "999 B");
  EXPECT_EQ(viewer::bytes_text(1023.0 * 1024), "1.00 MB");
  EXPECT_EQ(viewer::interval_text({10.5 * kMiB, 200.0 * kMiB}), "10.5-200 MB");
  EXPECT_EQ(viewer::percent_text(0.9994), "99.9%");
}

TEST(JavaOptions, AFileReadsLikeACleanLine) {
  EXPECT_EQ(viewer::split_options("\xEF\xBB\xBF# heap\r\n-Xmx1g \\\r\n\t-Da=\"b #c\" # why\r\n\r\n'-Xmn64m'"),
            (Words{"-Xmx1g", "-Da=b #c", "-Xmn64m"}));
}

TEST(JavaOptions, EndAtTheMainClassAndTakeInFiles) {
  const viewer::JavaCommand command =
      viewer::parse_java_command(words("-cp lib @more -XX:Flags=rc Main -Xmx9g"),
                                 [](const std::string& path) { return path == "more" ? "-Xmx1g" : "+UseG1GC"; });
  EXPECT_EQ(command.options, words("-XX:+UseG1GC -Xmx1g"));
  EXPECT_EQ(command.main, "Main");
}

TEST(Recordings, OfFormatVersion1OpenWhole) {
  const Outcome outcome = tenure({"report", kKeptRecording});
  EXPECT_THAT(outcome.out, testing::StartsWith("Verdict: premature promotion."));
  EXPECT_THAT(outcome.out, HasSubstr("byte[] at CheckoutService.openSession(CheckoutService.java:19)"));
  EXPECT_THAT(outcome.out, testing::Not(HasSubstr("cut short")));
  EXPECT_EQ(outcome.err, "");
}

TEST(Recordings, CutAnywhereOpenUpToTheLastWholeMessageAndSaySo) {
  const std::string whole = viewer::read_file(kKeptRecording);
  for (size_t size = whole.size() - 1; size > whole.size() / 8; size -= whole.size() / 8) {
    const Outcome outcome = report_on(whole.substr(0, size));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr("cut short"));
  }
}

TEST(Recordings, ThatAreNoneOrNewerAreRefusedByName) {
  for (const auto& [bytes, cause] :
       {std::pair<std::string, std::string>{"[GC (Allocation Failure)", "it is not a Tenure recording"},
        {"", "it is empty"},
        {std::string(protocol::kMagic) + '\x02', "it has format version 2, newer"}}) {
    const Outcome outcome = report_on(bytes);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(".tenure: " + cause));
  }
}

TEST(CommandLine, BadUsageExitsWith2AndAFailureWith1) {
  for (const Words& arguments :
       {Words{}, Words{"reprot"}, Words{"report"}, Words{"report", kKeptRecording, "--format", "xml"},
        Words{"report", kKeptRecording, "--since", "soon"}, Words{"report", kKeptRecording, "--settle"},
        Words{"report", kKeptRecording, "--max-promotion", "0.5"}, Words{"record", "app", "-o", "x"}}) {
    const Outcome outcome = tenure(arguments);
    EXPECT_EQ(outcome.status, 2) << outcome.err;
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_EQ(tenure({"report", "/no/such.tenure"}).status, 1);
  EXPECT_EQ(tenure({"report", kKeptRecording, "-o", "/dev/full"}).status, 1);
}

TEST(CommandLine, AReportNeverOverwritesARecording) {
  const std::string path = scratch_path();
  write_file(path, viewer::read_file(kKeptRecording));
  EXPECT_EQ(tenure({"report", path, "-o", path}).status, 1);
  EXPECT_EQ(viewer::read_file(path), viewer::read_file(kKeptRecording));
}

TEST(CommandLine, ThresholdsFailALoadTest) {
  EXPECT_EQ(tenure({"report", kKeptRecording, "--max-promotion", "2%"}).status, 1);
  EXPECT_EQ(tenure({"report", kKeptRecording, "--max-promotion", "20 %"}).status, 0);
  EXPECT_EQ(tenure({"report", "--fail-on", "growing,premature_promotion", kKeptRecording}).status, 1);
  EXPECT_EQ(tenure({"report", "--fail-on", "growing", kKeptRecording}).status, 0);
}

TEST(CommandLine, EachCommandsHelpOpensWithAnExample) {
  EXPECT_EQ(tenure({"--version"}).out, "tenure " TENURE_VERSION "\n");
  for (const std::string& command : words("run ps record top report predict advise compare simulate export serve")) {
    EXPECT_THAT(tenure({command, "--help"}).out, testing::StartsWith("Example: tenure " + command));
  }
}

}  // namespace
}  // namespace tenure::test
