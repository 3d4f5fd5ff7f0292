// Each output, read by the real tool that it is for.
#include <csignal>
#include <format>
#include <regex>

#include "tests/support/jvm.h"
#include "viewer-cli/io.h"

namespace tenure::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;

constexpr const char* kOddClass = R"(=GiỏHàng"',&<\u001b]0\u0007<!--<.script>)";
constexpr const char* kOddMethod = R"(買い物 🛒\`$(x)\u000a)";

const Words odd_program = Target{"8", Collector::serial}.java("-Xms64m -Xmx64m -Xmn16m -Xverify:none OddNames");

std::string odd_recording() {
  const std::string path = scratch_path();
  EXPECT_EQ(run(tenure_command(Words{"run", "-o", path, "--"} + odd_program)).status, 0);
  return path;
}

void expect_odd_names_as_text(const std::string& output) {
  EXPECT_THAT(output,
              AllOf(HasSubstr(kOddClass), HasSubstr(kOddMethod), Not(HasSubstr("\x1b")), Not(HasSubstr("\u202e"))));
}

TEST(Outputs, OddNamesStayTextAndAreRight) {
  const std::string recording = odd_recording();
  for (const Words& command : {Words{"report", recording}, Words{"advise", recording}, Words{"predict", recording},
                               Words{"compare", recording, recording}}) {
    expect_odd_names_as_text(tenure(command).out);
  }
  EXPECT_EQ(report_of(recording).at("sites").at(0).at("method"),
            "=GiỏHàng\"',&<\x1b]0\a<!--<.script>.買い物 🛒\\`$(x)\n");
  EXPECT_EQ(report_of(recording, {"--by", "thread"}).at("groups").at(0).at("name"),
            "=cmd;\x1b[2J</script>\u202e日本😀�");
  EXPECT_THAT(tenure({"report", recording, "--by", "thread"}).out,
              HasSubstr(R"(=cmd;\u001b[2J</script>\u202e日本😀�)"));
  expect_odd_names_as_text(tenure({"export", recording, "--format", "collapsed"}).out);
  EXPECT_THAT(tenure({"export", recording, "--format", "csv"}).out, HasSubstr(R"(,"'=GiỏHàng""',&<\u001b)"));
}

double sum_over_sites(const Json& report, const std::string& key) {
  double sum = 0;
  for (const Json& site : report.at("sites")) sum += site.at(key).get<double>();
  return sum;
}

TEST(Outputs, CollapsedStacksAndCsvAddUpToTheReport) {
  const Json report = report_of(kKeptRecording);
  const auto column_sum = [](const std::string& options, const std::string& awk) {
    return std::stod(
        shell(std::format("'{}' export '{}' {} | awk {}", tenure_command({})[0], kKeptRecording, options, awk)).out);
  };
  EXPECT_NEAR(column_sum("--format collapsed", R"('{sum += $NF} END {printf "%.0f", sum}')"),
              sum_over_sites(report, "promoted_bytes"), 100);
  EXPECT_EQ(column_sum("--format csv", R"(-F, '{sum += $21} END {printf "%.0f", sum}')"),
            report.at("totals").at("promoted_in_young_collections_bytes"));
}

TEST(Outputs, PprofReadsTheExportWithTheReportsTotals) {
  if (!has_tool("go")) GTEST_SKIP() << "go is not installed";
  const std::string recording = odd_recording();
  const std::string path = scratch_path(".pb.gz");
  ASSERT_EQ(tenure({"export", recording, "--format", "pprof", "-o", path}).status, 0);
  const Json report = report_of(recording);
  for (const auto& [type, key] : {std::pair<std::string, std::string>{"allocated", "allocated_bytes"},
                                  {"promoted", "promoted_bytes"},
                                  {"died_in_old", "died_in_old_bytes"},
                                  {"still_alive", "alive_in_old_bytes"}}) {
    const std::string top =
        run({"go", "tool", "pprof", "-top", "-unit=B", "-symbolize=none", "-sample_index=" + type, path}).out;
    std::smatch total;
    ASSERT_TRUE(std::regex_search(top, total, std::regex(R"(of (\d+)B total)"))) << top;
    EXPECT_NEAR(std::stod(total[1]), sum_over_sites(report, key), 100) << type;
    expect_odd_names_as_text(top);
  }
}

TEST(Outputs, ThePageDrawsInChromiumWithNoErrorAndNoRequest) {
  if (!has_tool("chromium")) GTEST_SKIP() << "chromium is not installed";
  const std::string page = scratch_path(".html");
  ASSERT_EQ(tenure({"report", odd_recording(), "--format", "html", "-o", page}).status, 0);
  // The page's own policy turns any request into a console error. This presses every button once it has drawn.
  write_file(
      page,
      viewer::read_file(page) +
          "<script>for (const button of [...document.querySelectorAll('button')].reverse()) button.click()</script>");
  Words command = words(
      "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
      "--disable-component-update --disable-sync --enable-logging=stderr --dump-dom");
  if (::geteuid() == 0) command.emplace_back("--no-sandbox");
  const Outcome shown = run(command + Words{"--user-data-dir=" + scratch_path().string(), "file://" + page});
  EXPECT_THAT(shown.err, Not(HasSubstr("CONSOLE")));
  const std::string drawn = shown.out.substr(shown.out.rfind("<h1 "));
  EXPECT_THAT(drawn, AllOf(HasSubstr("Verdict: premature promotion"), HasSubstr("class=\"uplot "),
                           HasSubstr("class=\"heat\""), HasSubstr("d3-flame-graph-label"),
                           HasSubstr("aria-pressed=\"true\">allocated"), HasSubstr("Sites by promoted bytes"),
                           HasSubstr(R"(=GiỏHàng"',&amp;&lt;\u001b]0\u0007&lt;!--&lt;.script&gt;.買い物 🛒)")));
}

std::string fetch(const std::string& url) { return run({"curl", "--silent", "--globoff", "--noproxy", "*", url}).out; }

std::string await_match(Subprocess& process, const char* pattern) {
  std::smatch match;
  std::string log;
  EXPECT_TRUE(eventually(
      [&] { return std::regex_search(log = process.err(), match, std::regex(pattern)) || !process.is_running(); }));
  return match.empty() ? "" : match.str(1);
}

TEST(Outputs, PrometheusScrapesTwoJvms) {
  if (!has_tool("prometheus")) GTEST_SKIP() << "prometheus is not installed";
  Service checkout(Target().java("-Xms96m -Xmx96m -Xmn24m CheckoutService 0 1000"));
  Service odd(odd_program + Words{"forever"});
  Subprocess server(tenure_command({"serve", checkout.pid_text(), odd.pid_text(), "--listen", "localhost:0"}));
  const std::string address = await_match(server, R"(http://(127\.0\.0\.1:\d+)/metrics)");
  std::string metrics;
  ASSERT_TRUE(eventually([&] {
    metrics = fetch(address + "/metrics");
    return metrics.contains("openSession") && metrics.contains("Giỏ") && metrics.contains("next_old");
  }));
  const Outcome checked = run({"promtool", "check", "metrics"}, metrics);
  EXPECT_EQ(checked.status, 0) << checked.err;
  const std::string rules = TENURE_SOURCE "/docs/monitoring/alerts.yml";
  EXPECT_EQ(run({"promtool", "check", "rules", rules}).status, 0);
  const std::string shipped =
      viewer::read_file(rules) + viewer::read_file(TENURE_SOURCE "/docs/monitoring/dashboard.json");
  const std::regex name("tenure_[a-z_]+");
  for (std::sregex_iterator used(shipped.begin(), shipped.end(), name); used != std::sregex_iterator(); ++used)
    EXPECT_THAT(metrics, HasSubstr("\n" + used->str() + "{"));

  const std::string configuration = scratch_path();
  write_file(
      configuration,
      std::format("scrape_configs: [{{job_name: tenure, scrape_interval: 1s, static_configs: [{{targets: ['{}']}}]}}]",
                  address));
  Subprocess prometheus({"prometheus", "--config.file", configuration, "--storage.tsdb.path", scratch_path(),
                         "--web.listen-address", "127.0.0.1:0"});
  const std::string query =
      await_match(prometheus, R"(msg="Listening on" address=(127\.0\.0\.1:\d+))") + "/api/v1/query?query=";
  ASSERT_TRUE(eventually([&] { return fetch(query + "sum(tenure_up)").contains(R"(,"2"])"); }));
  const Json sites = Json::parse(fetch(query + "tenure_site_promoted_bytes_total{main=%22OddNames%22}"));
  expect_odd_names_as_text(sites.at("data").at("result").at(0).at("metric").at("site"));

  odd.signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return fetch(address + "/metrics").contains("main=\"OddNames\"} 0\n"); }));
}

TEST(Package, WorksUnpackedElsewhereWithAnEmptyEnvironment) {
  const fs::path folder = scratch_path(" with a space");
  ASSERT_EQ(run({"cmake", "--install", TENURE_BUILD, "--prefix", folder}).status, 0);
  for (const char* file :
       {"share/tenure/stream.proto", "share/man/man1/tenure.1", "share/doc/tenure/LICENSE",
        "share/doc/tenure/third-party/ftxui/LICENSE", "share/doc/tenure/third-party/chart-licenses.txt"}) {
    EXPECT_TRUE(fs::exists(folder / file)) << file;
  }
  for (const char* program : {"bin/tenure", "lib/tenure-top", "lib/libtenure.so"}) {
    EXPECT_THAT(run({"env", "-i", "ldd", folder / program}).out,
                AllOf(HasSubstr("libc.so"), Not(HasSubstr("not found")), Not(HasSubstr(TENURE_JDK8)),
                      Not(HasSubstr(TENURE_BUILD))));
  }
  Service service(Target().java(kSmallHeap + std::string("CheckoutService 0 500")));
  EXPECT_THAT(run({"env", "-i", folder / "bin/tenure", "report", service.pid_text(), "-d", "1s"}).out,
              HasSubstr("CheckoutService.renderPage"));

  const auto completions = [&](const std::string& typed) {
    return run({"bash", "-c",
                R"(. "$0/share/bash-completion/completions/tenure"; COMP_WORDS=(tenure $1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1));
                                 _tenure "$0/bin/tenure"; echo "${COMPREPLY[*]}")",
                folder, typed})
        .out;
  };
  EXPECT_EQ(completions("re"), "record report\n");
  EXPECT_EQ(completions("report --si"), "--since\n");
  EXPECT_EQ(completions("export --format c"), "collapsed csv\n");
}

}  // namespace
}  // namespace tenure::test
