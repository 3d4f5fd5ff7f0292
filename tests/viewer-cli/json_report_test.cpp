#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "tests/support/fake_heap.h"
#include "viewer-cli/report/report.h"

namespace tenure::viewer {
namespace {

using test::FakeHeap;

TEST(JsonReport, ASiteInsideTheJdkIsSplitAmongItsCallers) {
  FakeHeap heap;
  model::NameTable& names = heap.profile.names();
  uint32_t samples = 0;
  const auto copy_from = [&](uint32_t line, const char* entry) {
    const std::array frames{names.frame("java.util.Arrays", "copyOf", "Arrays.java", 3236),
                            names.frame("Shop", "order", "Shop.java", line),
                            names.frame("Shop", entry, "Shop.java", 1)};
    const model::NameTable::InternedStack stack = names.stack(frames, false);
    heap.allocate(samples++, {names.site({stack.top, stack.application_frame, names.object_class("byte[]", {}, {})}),
                              stack.id, names.thread("main")});
  };
  // Line 10 has the largest single stack, and line 20 the most in all.
  for (const char* entry : {"web", "web"}) copy_from(10, entry);
  for (const char* entry : {"web", "batch", "admin"}) copy_from(20, entry);

  const model::Recording recording = heap.recording();
  const nlohmann::json sites = nlohmann::json::parse(json_report(Report(recording, {}))).at("sites");
  ASSERT_EQ(sites.size(), 1U);
  EXPECT_EQ(sites[0].at("allocated_bytes"), 5 * FakeHeap::kObjectBytes);
  EXPECT_EQ(sites[0].at("application_frame").at("line"), 20);
  const nlohmann::json& callers = sites[0].at("callers");
  ASSERT_EQ(callers.size(), 2U);
  EXPECT_EQ(callers[0].at("application_frame").at("line"), 20);
  EXPECT_EQ(callers[0].at("allocated_bytes"), 3 * FakeHeap::kObjectBytes);
  EXPECT_EQ(callers[1].at("application_frame").at("line"), 10);
  EXPECT_EQ(callers[1].at("allocated_bytes"), 2 * FakeHeap::kObjectBytes);
}

}  // namespace
}  // namespace tenure::viewer
