#include "model/shadow_heap.h"

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "model/shadow_metaspace.h"
#include "model/units.h"
#include "tests/support/fake_heap.h"

namespace tenure::model {
namespace {

constexpr Placement kEden{Space::eden};

TEST(ShadowHeap, PromotesAtTheSixteenthCollectionWhileSurvivorsSwap) {
  ShadowHeap heap({});
  heap.place(SampleId{}, {100, 100}, kEden);
  for (uint8_t age = 1; age <= kMaxAge; ++age) {
    EXPECT_EQ(heap.collect_young(kMaxAge, 1000).promoted_bytes, 0U);
    EXPECT_EQ(heap.placement(SampleId{}), (Placement{Space::survivor, age}));
    EXPECT_EQ(heap.occupied_survivor(), age % 2U);
  }
  EXPECT_EQ(heap.collect_young(kMaxAge, 1000).promoted_bytes, 100U);
  EXPECT_EQ(heap.tenured_bytes(), 100U);
}

TEST(ShadowHeap, WhatIsCopiedLastOverflowsButASmallerObjectStillFits) {
  ShadowHeap heap({});
  heap.place(SampleId{0}, {600, 600, 2}, kEden);
  heap.place(SampleId{1}, {700, 700, 1}, kEden);
  heap.place(SampleId{2}, {200, 200, 3}, kEden);
  const ShadowHeap::YoungOutcome outcome = heap.collect_young(kMaxAge, 1000);
  EXPECT_TRUE(outcome.overflow);
  EXPECT_EQ(outcome.age_bytes, AgeTable{900});
  EXPECT_EQ(heap.placement(SampleId{0}).space, Space::tenured);
}

TEST(ShadowHeap, AFullCollectionEmptiesYoungAsFarAsOldHasRoom) {
  ShadowHeap heap({});
  for (uint32_t id = 0; id < 3; ++id) heap.place(SampleId{id}, {100, 100}, kEden);
  EXPECT_EQ(heap.collect_full(250), 200U);
  EXPECT_EQ(heap.placement(SampleId{2}), kEden);
  heap.remove(SampleId{0});
  EXPECT_EQ(heap.tenured_bytes(), 100U);
}

TEST(TenuringRules, TheThresholdIsTheFirstAgeStrictlyOverTheTarget) {
  EXPECT_EQ(threshold_from_ages({50, 50, 1}, 100, 15), 3U);
  EXPECT_EQ(threshold_from_ages({50, 50}, 100, 15), 15U);
  EXPECT_EQ(threshold_from_ages({50, 50, 1}, 100, 2), 2U);
  EXPECT_EQ(threshold_from_ages({500}, 100, 0), 0U);
}

TEST(TenuringRules, EachCollectorHasItsOwnWayIntoOld) {
  const TenuringRules serial{.pretenure_bytes = 1000};
  EXPECT_TRUE(serial.allocates_in_old({1000, true, 5000, 5000}));
  EXPECT_FALSE(serial.allocates_in_old({1000, false, 5000, 5000}));
  const TenuringRules parallel{.collector = Collector::parallel, .pretenure_bytes = 1000};
  EXPECT_TRUE(parallel.allocates_in_old({2500, true, 2000, 5000}));
  EXPECT_FALSE(parallel.allocates_in_old({2500, true, 2500, 5000}));
  const TenuringRules g1{.collector = Collector::g1, .region_bytes = 2000};
  EXPECT_TRUE(g1.allocates_in_old({1001}));
  EXPECT_FALSE(g1.allocates_in_old({1000}));
}

// Columns: log, desired survivor bytes, maximum threshold, the JVM's threshold, bytes by age.
TEST(TenuringRules, GivesTheJvmsThresholdOnPublicGcLogs) {
  const char* path = std::getenv("TENURE_THRESHOLDS_CSV");  // NOLINT(concurrency-mt-unsafe)
  if (path == nullptr) GTEST_SKIP() << "TENURE_THRESHOLDS_CSV is not set";
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  size_t rows = 0;
  for (; std::getline(file, line); ++rows) {
    line.erase(0, line.find(','));
    std::ranges::replace_if(line, [](char letter) { return letter < '0' || letter > '9'; }, ' ');
    std::istringstream fields(line);
    uint64_t desired = 0;
    uint32_t maximum = 0;
    uint32_t chosen = 0;
    fields >> desired >> maximum >> chosen;
    const AgeTable ages{std::istream_iterator<uint64_t>(fields), {}};
    ASSERT_EQ(threshold_from_ages(ages, desired, maximum), chosen) << "row " << rows + 1;
  }
  EXPECT_GT(rows, 0U);
}

// The JVM here promotes at age 3.
Totals run_beside_jvm(const TenuringRules& rules) {
  test::FakeHeap heap(rules);
  heap.allocate(0, heap.origin("keep"));
  for (uint8_t age = 1; age <= 3; ++age) heap.collect_young({test::alive(0, Space::survivor, age)}, 3);
  heap.collect_young({test::alive(0, Space::tenured)}, 3);
  return heap.profile.totals();
}

TEST(ShadowRun, TheRightRuleAgrees) {
  const Totals totals = run_beside_jvm({.max_threshold = 3});
  EXPECT_EQ(totals.agreement.right, 4U);
  EXPECT_EQ(totals.thresholds_right, 4U);
  EXPECT_EQ(totals.predicted_promoted_bytes, test::FakeHeap::kObjectBytes);
}

TEST(ShadowRun, AWrongRuleIsReportedAsDisagreement) {
  const Totals too_high = run_beside_jvm({.max_threshold = 15});
  EXPECT_EQ(too_high.agreement.promoted_early, 1U);
  EXPECT_EQ(too_high.thresholds_right, 0U);
  EXPECT_EQ(too_high.thresholds_too_close, 0U);
  EXPECT_EQ(too_high.predicted_promoted_bytes, 0U);
  EXPECT_EQ(run_beside_jvm({.max_threshold = 1}).agreement.promoted_late, 2U);
}

TEST(ShadowRun, ParallelsTimeDrivenThresholdIsMarkedAsTakenFromTheJvm) {
  const Totals totals = run_beside_jvm({.collector = Collector::parallel, .adaptive = true});
  EXPECT_EQ(totals.thresholds_time_driven, 4U);
  EXPECT_EQ(totals.thresholds_compared, 0U);
}

TEST(ShadowMetaspace, RisesAtOnceAndFallsInGrowingSteps) {
  ShadowMetaspace metaspace({.flags = {{"MetaspaceSize", std::to_string(20 * kMiB)}}});
  metaspace.resize(60 * kMiB);
  EXPECT_EQ(metaspace.threshold(), 100 * kMiB);
  for (const double megabytes : {100.0, 94.0, 72.4, 40.0}) {
    metaspace.resize(12 * kMiB);
    EXPECT_NEAR(static_cast<double>(metaspace.threshold()) / kMiB, megabytes, 0.02);
  }
}

}  // namespace
}  // namespace tenure::model
