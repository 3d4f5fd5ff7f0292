#include "viewer-cli/java_options.h"

#include <algorithm>
#include <array>
#include <deque>

namespace tenure::viewer {
namespace {

constexpr auto kTakeValue = std::to_array<std::string_view>({"-cp", "-classpath", "--class-path", "-p", "--module-path", "--upgrade-module-path",
                                                             "--add-modules", "--add-opens", "--add-exports", "--add-reads", "--patch-module",
                                                             "--limit-modules", "--enable-native-access", "--source"});
constexpr size_t kMostFiles = 32;

}  // namespace

std::vector<std::string> split_options(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    const bool continues_line = letter == '\\' && text.substr(i + 1).find_first_of("\r\n") == 0;
    if (quote != 0 && letter != quote && letter != '\n') {
      words.back() += letter;
    } else if (letter == '"' || letter == '\'') {
      quote = quote == 0 ? letter : '\0';
    } else if (letter == '#' && words.back().empty()) {
      i = std::min(text.find('\n', i), text.size());
    } else if (continues_line || std::isspace(static_cast<unsigned char>(letter)) != 0) {
      quote = 0;
      if (!words.back().empty()) words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

JavaCommand parse_java_command(const std::vector<std::string>& arguments, const FileReader& read) {
  JavaCommand command;
  size_t files = 0;
  for (std::deque<std::string> rest(arguments.begin(), arguments.end()); !rest.empty() && command.main.empty();) {
    const std::string word = std::move(rest.front());
    rest.pop_front();
    const bool from_file = word.starts_with('@') || word.starts_with("-XX:VMOptionsFile=");
    if (from_file && files++ < kMostFiles) {
      const std::vector<std::string> more = split_options(read(word.substr(word.starts_with('@') ? 1 : word.find('=') + 1)));
      rest.insert(rest.begin(), more.begin(), more.end());
    } else if (word.starts_with("-XX:Flags=")) {
      // Its flags lack the prefix, and yield to all others.
      std::vector<std::string> flags = split_options(read(word.substr(word.find('=') + 1)));
      for (std::string& flag : flags) flag.insert(0, "-XX:");
      command.options.insert(command.options.begin(), flags.begin(), flags.end());
    } else if (std::ranges::find(kTakeValue, word) != kTakeValue.end() && !rest.empty()) {
      rest.pop_front();
    } else if (word.starts_with('-')) {
      command.options.push_back(word);
    } else {
      command.main = word;
    }
  }
  return command;
}

}  // namespace tenure::viewer
