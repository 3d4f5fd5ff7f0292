// The simulation, on a recording of CheckoutService whose figures the tests change.
#include <gtest/gtest.h>

#include "model/prediction/heap_simulation.h"
#include "tests/support/jvm.h"
#include "viewer-cli/source/load.h"

namespace tenure::model {
namespace {

Recording checkout() { return viewer::load_recording({.source = test::kKeptRecording}); }
Workload workload_of(const Recording& recording) { return {recording, Lifetimes(recording.summary)}; }

Outcome simulate(const Workload& workload, const std::string& flags) {
  GcSettings settings = workload.settings;
  settings.apply(test::words("-XX:+UseSerialGC -XX:-UseParallelGC -Xms1g -Xmx1g " + flags));
  return simulate_heap(workload, settings);
}

TEST(SurvivorFlow, KeepsTheMeanAndPlacesTheBursts) {
  const SurvivorFlow flow(std::to_array<SurvivorFlow::Stretch>({{0, 10, 0, 1}, {10, 20, 6, 1}, {30, 40, -2, 1}}));
  EXPECT_DOUBLE_EQ(flow.mean_rate(0, 40), 1);
  EXPECT_DOUBLE_EQ(flow.mean_rate(12, 14), 3);
  EXPECT_DOUBLE_EQ(flow.mean_rate(5, 15), 1.5);
  EXPECT_DOUBLE_EQ(flow.mean_rate(20, 30), 1);
  EXPECT_DOUBLE_EQ(flow.mean_rate(30, 40), 0);
  EXPECT_DOUBLE_EQ(flow.mean_rate(50, 60), 1);
}

TEST(HeapSimulation, BurstsOverflowASurvivorSpaceThatTheirMeanWouldFit) {
  Workload workload = workload_of(checkout());
  workload.flow = {};
  const auto overflow = [&] {
    return simulate(workload, "-Xmn200m").by_cause.at(index_of(PromotionCause::survivor_overflow));
  };
  EXPECT_EQ(overflow(), 0);
  // Lifetimes are 132 MB and Eden is 160 MB, so the second collection finds much of this burst.
  const double end = workload.allocated_bytes;
  workload.flow = SurvivorFlow(std::to_array<SurvivorFlow::Stretch>(
      {{0, 250.0 * kMiB, 0, 1}, {250.0 * kMiB, 300.0 * kMiB, 1, 1}, {300.0 * kMiB, end, 0, 1}}));
  EXPECT_GT(overflow(), 10.0 * kMiB);
}

TEST(HeapSimulation, ALongRunCountsItsStartUpOnce) {
  Workload workload = workload_of(checkout());
  workload.allocated_bytes = 4096.0 * kGiB;
  workload.sites = {{.share = 1, .ageless_bytes = 50.0 * kMiB}};
  workload.ageless_births = {{0, 1}};
  workload.amount = workload.promotion_waste = workload.eden_fill = 1;
  const Outcome outcome = simulate(workload, "-Xmn160m");
  EXPECT_NEAR(outcome.promoted_bytes, 50.0 * kMiB, 6.0 * kMiB);
  EXPECT_NEAR(outcome.young_collections, 4096 * 1024 / 128.0, 5);
}

TEST(Workload, TheJvmsAgeTableCorrectsTheSamplesError) {
  Recording recording = checkout();
  for (Collection& collection : recording.collections)
    collection.measured.age_bytes = {sum_of(collection.estimated.age_bytes) * 6 / 5};
  EXPECT_NEAR(workload_of(recording).amount, 1.2, 0.01);
}

}  // namespace
}  // namespace tenure::model
