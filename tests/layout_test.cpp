// The rules of the tree, and of the built library.
#include <gmock/gmock.h>

#include "tests/support/subprocess.h"

namespace tenure::test {
namespace {

const std::string library = "'" TENURE_BUILD "/lib/libtenure.so'";

std::string includes(const std::string& folders, const std::string& pattern) {
  return shell("cd '" TENURE_SOURCE "' && grep -rE '#include [\"<](" + pattern + ")' " + folders + " 2>&1").out;
}

TEST(Layout, DependenciesPointOneWay) {
  EXPECT_EQ(includes("model", "agent|protocol|viewer-cli|boost|thread|chrono|fstream|iostream|unistd"), "");
  EXPECT_EQ(includes("protocol", "agent|viewer-cli"), "");
  EXPECT_EQ(includes("agent", "viewer-cli"), "");
  EXPECT_EQ(includes("viewer-cli", "agent"), "");
  EXPECT_EQ(includes("agent/transport", "jni|jvmti|agent/(hotspot|sampling|jvmti)"), "");
  EXPECT_EQ(includes("agent/hotspot agent/jvmti", "agent/(sampling|transport)"), "");
  EXPECT_EQ(includes("viewer-cli/report viewer-cli/attach viewer-cli/source", "viewer-cli/(commands|tui)"), "");
  EXPECT_EQ(includes("agent model protocol viewer-cli", "tests"), "");
  EXPECT_EQ(includes("agent model viewer-cli", "upb|stream.upb"), "");
}

TEST(Library, ExportsOnlyTheThreeEntryPoints) {
  EXPECT_EQ(shell("'" TENURE_NM "' -D --defined-only --format=just-symbols " + library).out,
            "Agent_OnAttach\nAgent_OnLoad\nAgent_OnUnload\n");
}

TEST(Library, NeedsOnlyGlibc217) {
  const std::string read = "'" TENURE_READELF "' -dV " + library;
  EXPECT_THAT(words(shell(read + " | grep -oP '(NEEDED|RPATH|RUNPATH).*\\[\\K[^]]+'").out),
              testing::AllOf(testing::Contains("libc.so.6"),
                             testing::IsSubsetOf({"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0",
                                                  "librt.so.1", "ld-linux-x86-64.so.2"})));
  EXPECT_LE(std::stoi(shell(read + " | grep -oP 'GLIBC_2\\.\\K[0-9]+' | sort -n | tail -1").out), 17);
}

}  // namespace
}  // namespace tenure::test
