// The simulation, on a recording of CheckoutService whose figures the tests change.
#include <gtest/gtest.h>

#include <numbers>
#include <random>

#include "model/lifetime_bins.h"
#include "model/prediction/constant_hazard.h"
#include "model/prediction/fixed_lifetime.h"
#include "model/prediction/heap_simulation.h"
#include "model/units.h"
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

TEST(SurvivorFlow, SamplesPlaceABurstWithinACycleButTheirNoiseDoesNot) {
  LifetimeTable lifetimes;
  lifetimes.add(std::to_array<SurvivalCurve::Step>({{kGiB, 2.0 * kGiB, 1}}), 1, Reading::likely, 4.0 * kGiB, 1);
  const auto flow_of = [&](const std::vector<uint64_t>& newborn) {
    return SurvivorFlow::divided(std::array{SurvivorFlow::Stretch{0, 8.0 * kMiB, 1, 1, newborn}}, lifetimes, 1);
  };
  EXPECT_NEAR(flow_of({0, 0, 800}).mean_rate(2.0 * kMiB, 3.0 * kMiB), 8, 0.1);
  EXPECT_DOUBLE_EQ(flow_of({110, 90, 110, 90, 110, 90, 110, 90}).mean_rate(0, kMiB), 1);
}

// Objects are seen at two young GCs, and the survivors at one look in old, at any later age.
template <class Lifetime>
std::vector<LifetimeCell> seen_in_a_recording(Lifetime lifetime, bool looks_in_old = true, unsigned seed = 1) {
  std::mt19937_64 random(seed);
  constexpr double kCycle = 25.0 * kMiB;
  std::vector<LifetimeCell> cells;
  for (int i = 0; i < 4000; ++i) {
    const double life = lifetime(random);
    const double first = std::uniform_real_distribution(0.0, kCycle)(random);
    LifetimeCell& cell = cells.emplace_back(LifetimeCell{.samples = 1, .bytes = 1});
    for (const double age :
         {first, first + kCycle, first + std::uniform_real_distribution(2.0, 60.0)(random) * kCycle}) {
      if (cell.key.dead_bin == 0 && (looks_in_old || age <= first + kCycle))
        (age < life ? cell.key.alive_bin : cell.key.dead_bin) = lifetime_bin(static_cast<uint64_t>(age));
    }
    if (cell.key.alive_bin == cell.key.dead_bin) cells.pop_back();
  }
  return cells;
}

TEST(ConstantHazard, CarriesYoungDeathsOnToAgesThatFewSamplesShow) {
  constexpr double kMean = 60.0 * kMiB;
  const std::vector<LifetimeCell> cells = seen_in_a_recording(std::exponential_distribution(1 / kMean));
  double beyond = 0;
  for (const auto& step :
       with_constant_hazard(SurvivalCurve(cells), cells).value_or(std::vector<SurvivalCurve::Step>{}))
    beyond += step.low >= 128.0 * kMiB ? step.share : 0;
  EXPECT_NEAR(beyond, std::exp(-128.0 * kMiB / kMean), 0.015);
}

TEST(ConstantHazard, IsNotAssumedOfOtherLifetimes) {
  for (const auto& cells : {seen_in_a_recording(std::uniform_real_distribution(0.0, 60.0 * kMiB)),
                            seen_in_a_recording(std::normal_distribution(70.0 * kMiB, 5.0 * kMiB)),
                            seen_in_a_recording(std::lognormal_distribution(std::log(30.0 * kMiB), 2.0))}) {
    EXPECT_FALSE(with_constant_hazard(SurvivalCurve(cells), cells));
  }
}

TEST(ConstantHazard, ReachesPastTheLastSight) {
  constexpr double kMean = 60.0 * kMiB;
  const std::vector<LifetimeCell> cells = seen_in_a_recording(std::exponential_distribution(1 / kMean), false);
  LifetimeTable table;
  table.add(with_constant_hazard(SurvivalCurve(cells), cells).value_or(std::vector<SurvivalCurve::Step>{}), 1,
            Reading::likely, kGiB, 1);
  EXPECT_NEAR(table.alive_at(128.0 * kMiB), std::exp(-128.0 * kMiB / kMean), 0.02);
}

TEST(FixedLifetime, IsSharperThanTheBins) {
  for (const double life : {68.0 * kMiB, 71.0 * kMiB, 74.0 * kMiB, 77.0 * kMiB}) {
    std::vector<LifetimeCell> cells;
    for (uint64_t look = kMiB; look < 200 * kMiB; look += 64 * kKiB) {
      LifetimeCell& cell = cells.emplace_back(LifetimeCell{.samples = 1, .bytes = 1});
      (real(look) < life ? cell.key.alive_bin : cell.key.dead_bin) = lifetime_bin(look);
    }
    LifetimeTable table;
    table.add(with_sharp_cliffs(SurvivalCurve(cells)), 1, Reading::likely, kGiB, 1);
    EXPECT_GT(table.alive_at(0.96 * life), 0.98) << life;
    EXPECT_LT(table.alive_at(1.04 * life), 0.02) << life;
  }
}

TEST(FixedLifetime, IsNotAssumedOfOthers) {
  const SurvivalCurve curve(seen_in_a_recording(std::uniform_real_distribution(20.0 * kMiB, 45.0 * kMiB)));
  LifetimeTable table;
  table.add(with_sharp_cliffs(curve), 1, Reading::likely, kGiB, 1);
  EXPECT_NEAR(table.alive_at(25.0 * kMiB), 0.8, 0.1);
  EXPECT_NEAR(table.alive_at(40.0 * kMiB), 0.2, 0.1);
}

TEST(LifetimeTable, IsTheIntegralOfItsSteps) {
  const auto steps = std::to_array<SurvivalCurve::Step>({{0, 8.0 * kMiB, 0.5}, {16.0 * kMiB, 32.0 * kMiB, 0.5}});
  const auto alive = [&](Reading reading, double megabytes) {
    LifetimeTable table;
    table.add(steps, 2, reading, kGiB, 1);
    return table.alive_up_to(megabytes * kMiB) / kMiB;
  };
  EXPECT_NEAR(alive(Reading::likely, 4), 3 + 4, 0.01);
  EXPECT_NEAR(alive(Reading::likely, 24), 4 + 22, 0.01);
  EXPECT_NEAR(alive(Reading::likely, 500), 4 + 24, 0.01);
  EXPECT_NEAR(alive(Reading::shortest, 500), 0 + 16, 0.01);
  EXPECT_NEAR(alive(Reading::longest, 500), 8 + 32, 0.01);
}

TEST(SurvivalCurve, AMedianPastPromotionIsSteady) {
  constexpr double kMean = 150.0 * kMiB;
  constexpr unsigned kRecordings = 40;
  double squares = 0;
  for (unsigned seed = 0; seed < kRecordings; ++seed) {
    const Range median = SurvivalCurve(seen_in_a_recording(std::exponential_distribution(1 / kMean), true, seed))
                             .median()
                             .value_or(Range{});
    squares += std::pow(std::sqrt(median.low * median.high) / (kMean * std::numbers::ln2) - 1, 2);
  }
  EXPECT_LT(std::sqrt(squares / kRecordings), 0.09);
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
