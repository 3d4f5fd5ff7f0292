#include "viewer-cli/attach/jvm_discovery.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/io.h"
#include "viewer-cli/report/format.h"
#include "viewer-cli/report/json.h"

namespace tenure::viewer {

int ps_command(const Arguments& arguments) {
  Table table({"PID", "<USER", "<VERSION", "<COLLECTOR", "HEAP", "<AGENT", "<MAIN"});
  Json json = Json::array();
  for (const JvmProcess& jvm : list_jvms()) {
    const auto shown = [](const std::string& text) { return text.empty() ? "?" : text; };
    const auto known = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
    const std::string user = user_name(jvm.process.user);
    table.add({std::to_string(jvm.process.pid), user, shown(jvm.version), shown(jvm.collector),
               jvm.max_heap_bytes ? bytes_text(*jvm.max_heap_bytes) : "?", jvm.has_agent ? "on" : "-",
               shown(jvm.main)});
    if (!jvm.obstacle.empty()) table.add_note("cannot attach: " + jvm.obstacle);
    json.push_back({{"pid", jvm.process.pid},
                    {"user", user},
                    {"version", known(jvm.version)},
                    {"collector", known(jvm.collector)},
                    {"max_heap_bytes", jvm.max_heap_bytes},
                    {"main", known(jvm.main)},
                    {"agent", jvm.has_agent},
                    {"obstacle", known(jvm.obstacle)}});
  }
  write_output(arguments.output, arguments.format == "json" ? json_text(json) : table.text());
  return 0;
}

}  // namespace tenure::viewer
