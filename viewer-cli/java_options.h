// JVM options as people write them: in a variable, an @argfile, a jvm.options file or a pasted command line.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace tenure::viewer {

// Splits at blanks, and knows quotes, # comments and a backslash before a line break.
std::vector<std::string> split_options(std::string_view text);

struct JavaCommand {
  std::vector<std::string> options;  // in the order in which the JVM applies them
  std::string main;                  // the class, jar or module
};

// `arguments` are those after "java". Files that they name are read through `read`.
using FileReader = std::function<std::string(const std::string& path)>;
JavaCommand parse_java_command(const std::vector<std::string>& arguments, const FileReader& read);

// The options in what a user gave: flags, a whole java command line, or the name of a jvm.options file, whose lines
// may be for some releases only. Throws `UsageError` on a word that is none of these.
std::vector<std::string> pasted_options(const std::vector<std::string>& words, uint32_t release);

}  // namespace tenure::viewer
