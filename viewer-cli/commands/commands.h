// Each command returns its exit code, or throws.
#pragma once

#include <string>
#include <vector>

#include "viewer-cli/source/load.h"

namespace tenure::viewer {

// Everything that the command line can say. A command reads the parts that it offers.
struct Arguments {
  SourceOptions source;
  std::string output;
  std::string format = "text";
  std::string group_by = "site";
  std::string filter;
  size_t rows = 10;
  std::string max_promotion;
  std::string heap;
  std::string weight = "promoted";
  std::string listen = "127.0.0.1:9464";
  std::vector<std::string> fail_on;
  std::vector<std::string> words;  // a java command, JVM flags or pids
};

int run_command(const Arguments& arguments);
int ps_command(const Arguments& arguments);
int record_command(const Arguments& arguments);
int top_command(const Arguments& arguments);
int report_command(const Arguments& arguments);
int export_command(const Arguments& arguments);
int serve_command(const Arguments& arguments);
int predict_command(const Arguments& arguments);
int advise_command(const Arguments& arguments);
int compare_command(const Arguments& arguments);
int simulate_command(const Arguments& arguments);

}  // namespace tenure::viewer
