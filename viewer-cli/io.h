#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace tenure::viewer {

// Empty if it cannot be read.
std::string read_file(const std::filesystem::path& path);

// For a file that a user wrote. Throws if it cannot be read, is over 1 MB or is not UTF-8 text.
std::string read_small_file(const std::string& path);

// To stdout if `path` is empty or "-". A new file has mode 0600, as it names the user's code.
void write_output(const std::string& path, std::string_view bytes);

// One line on stderr.
void tell(std::string_view message);

// From now on SIGINT, SIGTERM and SIGHUP only set a flag; a second one ends the process.
void catch_interrupts();
bool interrupted();

// A file of the package, such as "lib/libtenure.so", found from where this program is. Throws if it is missing.
std::filesystem::path packaged(const std::string& name);
inline std::filesystem::path agent_library() { return packaged("lib/libtenure.so"); }

// Replaces this process. Throws if it cannot.
[[noreturn]] void become(std::vector<std::string> command);

}  // namespace tenure::viewer
