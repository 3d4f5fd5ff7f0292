#include "viewer-cli/java_options.h"

#include <algorithm>
#include <array>
#include <deque>
#include <filesystem>
#include <sstream>

#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"

namespace tenure::viewer {
namespace {

constexpr auto kTakeValue = std::to_array<std::string_view>({"-cp", "-classpath", "--class-path", "-p", "--module-path",
                                                             "--upgrade-module-path", "--add-modules", "--add-opens",
                                                             "--add-exports", "--add-reads", "--patch-module",
                                                             "--limit-modules", "--enable-native-access", "--source"});
constexpr size_t kMostFiles = 32;

// "8:-Xfoo" is for JDK 8, "9-:-Xfoo" for 9 and later, and "8-13:-Xfoo" for that range. Empty if it is not for us.
std::optional<std::string> for_release(const std::string& word, uint32_t release) {
  const size_t colon = word.find_first_not_of("0123456789-");
  if (word.starts_with('-') || colon == 0 || colon == std::string::npos || word[colon] != ':') return word;
  std::istringstream range(word.substr(0, colon));
  uint32_t first = 0;
  range >> first;
  uint32_t last = first;
  if (range.get() == '-' && !(range >> last)) last = UINT32_MAX;
  return release >= first && release <= last ? std::optional(word.substr(colon + 1)) : std::nullopt;
}

void add_pasted(std::vector<std::string> words, uint32_t release, bool from_file, std::vector<std::string>& options) {
  const auto java = std::ranges::find_if(words, [](const std::string& word) {
    return !word.starts_with('-') && (word == "java" || word.ends_with("/java"));
  });
  const std::vector<std::string> command(java == words.end() ? java : java + 1, words.end());
  const bool has_command = java != words.end();
  words.erase(java, words.end());
  for (size_t i = 0; i < words.size(); ++i) {
    const std::optional<std::string> word = for_release(words[i], release);
    if (!word) continue;
    const std::string path = word->substr(word->starts_with('@') ? 1 : 0);
    if (const size_t equals = word->find("=-"); !word->starts_with('-') && equals != std::string::npos) {
      add_pasted(split_options(word->substr(equals + 1)), release, true, options);  // JAVA_OPTS="-Xmx1g ..."
    } else if (*word == "-jar" || std::ranges::contains(kTakeValue, *word)) {
      i = *word == "-jar" ? words.size() : i + 1;
    } else if (word->starts_with('-')) {
      options.push_back(*word);
    } else if (!from_file && !has_command && (word->starts_with('@') || std::filesystem::exists(path))) {
      add_pasted(split_options(read_small_file(path)), release, true, options);
    } else if (!has_command && *word != "export") {
      misuse("'{}' is neither a JVM option nor a file of them; a whole command line must begin with java", *word);
    }
  }
  const JavaCommand parsed = parse_java_command(command, read_small_file);
  options.append_range(parsed.options);
}

}  // namespace

std::vector<std::string> pasted_options(const std::vector<std::string>& words, uint32_t release) {
  std::vector<std::string> options;
  // One quoted word may hold them all.
  add_pasted(words.size() == 1 && !std::filesystem::exists(words[0].substr(0, 255)) ? split_options(words[0]) : words,
             release, false, options);
  return options;
}

std::vector<std::string> split_options(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    const bool continues_line = letter == '\\' && text.substr(i + 1).find_first_of("\r\n") == 0;
    if (quote != 0 && letter != quote && letter != '\n') {
      words.back() += letter;
      continue;
    }
    if (letter == '"' || letter == '\'') {
      quote = quote == 0 ? letter : '\0';
    } else if (letter == '#' && words.back().empty()) {
      i = std::min(text.find_first_of("\r\n", i), text.size());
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
      const std::vector<std::string> more =
          split_options(read(word.substr(word.starts_with('@') ? 1 : word.find('=') + 1)));
      rest.prepend_range(more);
    } else if (word.starts_with("-XX:Flags=")) {
      // Its flags lack the prefix, and yield to all others.
      std::vector<std::string> flags = split_options(read(word.substr(word.find('=') + 1)));
      for (std::string& flag : flags) flag.insert(0, "-XX:");
      command.options.insert_range(command.options.begin(), flags);
    } else if (std::ranges::contains(kTakeValue, word) && !rest.empty()) {
      rest.pop_front();
    } else if (word.starts_with('-') || word.starts_with('$')) {  // a pasted line may have shell variables
      command.options.push_back(word);
    } else {
      command.main = word;
    }
  }
  return command;
}

}  // namespace tenure::viewer
