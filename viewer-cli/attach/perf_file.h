#pragma once

#include <map>
#include <string>
#include <string_view>

namespace tenure::viewer {

// The counters in an hsperfdata file, numbers as text. What is damaged or half written is left out.
std::map<std::string, std::string> parse_perf_file(std::string_view bytes);

}  // namespace tenure::viewer
