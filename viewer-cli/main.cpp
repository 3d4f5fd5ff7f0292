// The command line.
#include <CLI/CLI.hpp>
#include <span>

#include "viewer-cli/commands/commands.h"
#include "viewer-cli/errors.h"

namespace tenure::viewer {
namespace {

constexpr const char* kSource = "A JVM's pid, a recording, or - for stdin";

class CommandLine {
 public:
  CommandLine() {
    app_.description(
        "Example: tenure report 4242\nFinds premature promotion in a JVM: whether, why, from which line, and what "
        "other GC flags would do.");
    app_.set_version_flag("--version", "tenure " TENURE_VERSION);
    app_.require_subcommand(0, 1);
    app_.get_formatter()->enable_description_formatting(false);
    add_recording_commands();
    add_viewing_commands();
    add_forecast_commands();
    add_handover_commands();
  }

  int run(int count, char** words) {
    // What follows "--" is not ours to read, whatever it looks like.
    const std::span all(words, static_cast<size_t>(count));
    const auto ours = std::ranges::find(all, std::string_view("--"));
    try {
      app_.parse(static_cast<int>(ours - all.begin()), words);
      if (ours != all.end()) arguments_.words.insert(arguments_.words.end(), ours + 1, all.end());
    } catch (const CLI::Success& help) {
      return app_.exit(help);
    } catch (const CLI::ParseError& error) {
      const auto chosen = app_.get_subcommands();
      misuse("{}; see `tenure {}--help`", error.what(), chosen.empty() ? "" : chosen.front()->get_name() + " ");
    }
    if (command_ != nullptr) return command_(arguments_);
    std::cerr << app_.help();
    misuse("give a command");
  }

 private:
  using Command = int (*)(const Arguments&);

  CLI::App& add(const std::string& name, Command command, const std::string& example, const std::string& purpose) {
    CLI::App& sub = *app_.add_subcommand(name, purpose);
    // Its own help opens with the example; the list of commands has only the purpose.
    sub.preparse_callback([this, &sub, command, example, purpose](size_t) {
      command_ = command;
      sub.description("Example: tenure " + sub.get_name() + " " + example + "\n" + purpose);
    });
    return sub;
  }

  void add_output(CLI::App& sub, const std::vector<std::string>& formats) {
    sub.add_option("--format", arguments_.format, "What to write")->transform(CLI::IsMember(formats, CLI::ignore_case));
    sub.add_option("-o,--output", arguments_.output, "Write here instead of stdout")->type_name("FILE");
  }

  void add_interval(CLI::App& sub) {
    sub.add_option("--interval", arguments_.source.interval,
                   "Sample once per so many bytes, instead of by a CPU budget")
        ->type_name("SIZE");
  }

  void add_source(CLI::App& sub, const std::string& name, const std::string& meaning, const std::string& duration) {
    sub.add_option(name, arguments_.source.source, meaning)->required()->type_name("");
    sub.add_option("-d,--duration", arguments_.source.duration, "How long to watch a JVM; by default " + duration)
        ->type_name("TIME");
    add_interval(sub);
  }

  void add_settle(CLI::App& sub) {
    sub.add_flag(
        "--settle", arguments_.source.settle,
        "End with a forced full GC, to learn which promoted objects are dead. It stops the application, often for a "
        "second or more per GB of live heap");
  }

  void add_window(CLI::App& sub) {
    sub.add_option("--since", arguments_.source.since, "Start this long after the recording began")->type_name("TIME");
    sub.add_option("--until", arguments_.source.until, "End this long after the recording began")->type_name("TIME");
  }

  void add_recording_commands() {
    CLI::App& run =
        add("run", run_command, "-o app.tenure -- java -jar app.jar", "Start a Java program with the agent");
    run.add_option("-o,--output", arguments_.output, "Record to this file; %p is the pid")->type_name("FILE");
    add_interval(run);
    add_words(run, "COMMAND", "The java command, or a script that starts one");
    run.positionals_at_end();

    add_output(add("ps", ps_command, "", "List JVMs, and say why one cannot be attached to"), {"text", "json"});

    CLI::App& record =
        add("record", record_command, "4242 --duration 5m -o app.tenure", "Attach to a JVM and record it");
    add_source(record, "PID", "The JVM's process id", "until Ctrl-C");
    record.add_option("-o,--output", arguments_.output, "The recording; - is stdout")->required()->type_name("FILE");
    add_settle(record);
  }

  void add_viewing_commands() {
    add_source(add("top", top_command, "4242", "Watch collections as they happen, or replay them"), "SOURCE", kSource,
               "until Ctrl-C");

    CLI::App& report =
        add("report", report_command, "4242", "Say whether promotion is premature, why, and from which line");
    add_source(report, "SOURCE", kSource, "30s");
    add_output(report, {"text", "json", "html"});
    add_settle(report);
    add_window(report);
    report.add_option("--by", arguments_.group_by, "How to group samples")
        ->transform(CLI::IsMember({"site", "line", "class", "thread", "stack"}, CLI::ignore_case));
    report.add_option("--filter", arguments_.filter, "Keep samples with this text in a frame, class or thread name");
    report.add_option("--top", arguments_.rows, "How many sites to show; by default 10")
        ->check(CLI::Range(1, 1'000'000).description(""));
    report
        .add_option("--max-promotion", arguments_.max_promotion,
                    "Exit with 1 if more than this share of allocation is promoted")
        ->type_name("N%");
    report.add_option("--fail-on", arguments_.fail_on, "Exit with 1 on any of these verdicts")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember({"premature_promotion", "growing", "undetermined"}));
  }

  void add_forecast_commands() {
    CLI::App& predict = add("predict", predict_command, "app.tenure -- -Xmn512m -XX:SurvivorRatio=4",
                            "Predict what other GC flags would do");
    add_source(predict, "SOURCE", kSource, "30s");
    add_flags(predict);
    add_settle(predict);
    add_window(predict);

    CLI::App& advise = add("advise", advise_command, "app.tenure", "Recommend GC flags, or say that none will help");
    add_source(advise, "SOURCE", kSource, "30s");
    add_output(advise, {"text", "json"});
    advise.add_option("--heap", arguments_.heap, "The heap that may be used; by default the recorded -Xmx")
        ->type_name("SIZE");
    add_settle(advise);
    add_window(advise);

    CLI::App& compare = add("compare", compare_command, "before.tenure after.tenure",
                            "Show two recordings side by side, with what the model predicted");
    compare.add_option("RECORDINGS", arguments_.words, "Before, then after")->required()->expected(2)->type_name("");
    add_output(compare, {"text", "json"});

    CLI::App& simulate =
        add("simulate", simulate_command, "docs/scenarios/swap.json", "Play a scenario on the model, with no JVM");
    simulate.add_option("SCENARIO", arguments_.source.source, "A JSON file of steps")->required()->type_name("");
    add_flags(simulate);
  }

  void add_handover_commands() {
    CLI::App& out = add("export", export_command, "app.tenure --format pprof -o app.pb.gz",
                        "Write pprof, collapsed stacks, or CSV per GC");
    add_source(out, "SOURCE", kSource, "30s");
    add_output(out, {"pprof", "collapsed", "csv"});
    out.get_option("--format")->required();
    out.add_option("--weight", arguments_.weight, "The bytes that collapsed stacks count; by default promoted")
        ->transform(CLI::IsMember({"allocated", "promoted", "died_in_old", "still_alive"}, CLI::ignore_case));
    add_settle(out);
    add_window(out);

    CLI::App& serve = add("serve", serve_command, "4242 4343", "Offer Prometheus metrics for JVMs at /metrics");
    serve.add_option("PID", arguments_.words, "The JVMs' process ids")->required()->type_name("");
    serve.add_option("--listen", arguments_.listen, "By default " + arguments_.listen)->type_name("ADDRESS:PORT");
  }

  void add_flags(CLI::App& sub) {
    add_words(sub, "FLAGS", "After --: JVM flags, a whole java command line, or a file of flags");
    add_output(sub, {"text", "json"});
  }

  void add_words(CLI::App& sub, const std::string& name, const std::string& meaning) {
    sub.add_option(name, arguments_.words, meaning)->type_name("");
  }

  CLI::App app_{"", "tenure"};
  Arguments arguments_;
  Command command_ = nullptr;
};

}  // namespace
}  // namespace tenure::viewer

int main(int count, char** words) {
  return tenure::viewer::exit_code_of([&] { return tenure::viewer::CommandLine().run(count, words); });
}
