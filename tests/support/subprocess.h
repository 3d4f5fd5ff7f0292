#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/pinned.h"

namespace tenure::test {

using Words = std::vector<std::string>;

// Splits at spaces.
Words words(const std::string& text);
Words operator+(Words first, const Words& second);

// A folder that any user may use, removed when the tests end.
std::filesystem::path scratch_path(const std::string& suffix = "");
void write_file(const std::filesystem::path& path, const std::string& bytes);

// Gives up after two minutes, which only a hang can take.
bool eventually(const std::function<bool()>& holds);

struct Outcome {
  int status = 0;  // 128 + N after signal N
  std::string out;
  std::string err;
};

// Killed, if it still runs, when this object ends.
class Subprocess : Pinned {
 public:
  explicit Subprocess(const Words& command, const std::string& input = "");
  ~Subprocess();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] std::string pid_text() const { return std::to_string(pid_); }
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;
  bool is_running();
  void signal(int number) const;
  // Throws if the program ends first.
  void await_output(const std::string& text);
  Outcome wait();

 private:
  std::filesystem::path out_path_ = scratch_path();
  std::filesystem::path err_path_ = scratch_path();
  pid_t pid_ = 0;
  std::optional<int> status_;
};

inline constexpr const char* kKeptRecording = TENURE_SOURCE "/tests/data/format-1.tenure";

// In CI, which installs them all, a missing one throws.
bool has_tool(const std::string& name);

Outcome run(const Words& command, const std::string& input = "");
Words tenure_command(const Words& arguments);
Outcome tenure(const Words& arguments);
Outcome shell(const std::string& script);

}  // namespace tenure::test
