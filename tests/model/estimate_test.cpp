#include "model/estimate.h"

#include <gtest/gtest.h>

#include <random>

#include "model/analysis/survival_curve.h"
#include "model/lifetime_bins.h"
#include "model/text.h"

namespace tenure::model {
namespace {

TEST(Estimate, IsUnbiasedAndItsIntervalCoversTheTruth) {
  std::mt19937_64 random(1);
  constexpr double kInterval = 4096;
  constexpr int kTrials = 4000;
  for (const auto& [size, objects] : {std::pair{64U, 400}, std::pair{64U, 20000}, std::pair{4096U, 300}}) {
    const double truth = static_cast<double>(size) * objects;
    int covered = 0;
    double sum = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      Estimate estimate;
      for (int i = std::binomial_distribution(objects, 1 - std::exp(-static_cast<double>(size) / kInterval))(random);
           i > 0; --i) {
        estimate.add(sample_weight(size, kInterval), size);
      }
      sum += estimate.bytes;
      covered += estimate.interval().low <= truth && truth <= estimate.interval().high ? 1 : 0;
    }
    EXPECT_NEAR(sum / kTrials / truth, 1, 0.03);
    EXPECT_NEAR(static_cast<double>(covered) / kTrials, 0.95, 0.025) << size << " x " << objects;
  }
}

TEST(Estimate, AnObjectThatIsAlwaysSampledHasNoError) {
  Estimate estimate;
  estimate.add(sample_weight(1 << 20, 1024), 1 << 20);
  EXPECT_EQ(estimate.interval().low, 1 << 20);
  EXPECT_EQ(estimate.interval().high, 1 << 20);
}

LifetimeCell cell(double alive_at, std::optional<double> dead_at) {
  const uint16_t dead_bin = dead_at ? lifetime_bin(static_cast<uint64_t>(*dead_at)) : 0;
  return {{.alive_bin = lifetime_bin(static_cast<uint64_t>(alive_at)), .dead_bin = dead_bin}, 1, 100};
}

TEST(SurvivalCurve, OneLookAtObjectsOfEveryAgeGivesTheWholeCurve) {
  std::mt19937_64 random(2);
  constexpr double kMean = 1e6;
  std::vector<LifetimeCell> cells;
  for (int i = 0; i < 40000; ++i) {
    const double age = std::uniform_real_distribution(1e3, 4 * kMean)(random);
    cells.push_back(std::exponential_distribution(1 / kMean)(random) > age ? cell(age, {}) : cell(0, age));
  }
  const SurvivalCurve curve(cells);
  for (const double age : {0.5 * kMean, kMean, 2 * kMean})
    EXPECT_NEAR(curve.surviving(age), std::exp(-age / kMean), 0.04);
  EXPECT_NEAR(curve.median().value_or(Range{}).high / (kMean * std::log(2)), 1, 0.15);
}

TEST(SurvivalCurve, ObjectsThatStillLiveAreNotCountedAsDead) {
  std::vector<LifetimeCell> cells(70, cell(4096, {}));
  cells.insert(cells.end(), 30, cell(0, 1024));
  const SurvivalCurve curve(cells);
  EXPECT_NEAR(curve.surviving(1e9), 0.7, 1e-6);
  EXPECT_EQ(curve.median().value_or(Range{}).low, 4096);
  EXPECT_TRUE(std::isinf(curve.median().value_or(Range{}).high));
}

TEST(Text, ModifiedUtf8BecomesUtf8) {
  EXPECT_EQ(utf8_from_jvm("\xED\xA0\xBD\xED\xBB\x92"), "🛒");
  EXPECT_EQ(utf8_from_jvm("Giỏ 🛒"), "Giỏ 🛒");
  EXPECT_EQ(utf8_from_jvm("a\xFF\xED\xA0\xBDz\xE2"), "a��z�");
  EXPECT_EQ(utf8_from_utf16(u"日本😀"), "日本😀");
}

TEST(Text, ClassNamesReadAsInJava) {
  EXPECT_EQ(java_class_name("java/util/Map$Entry"), "java.util.Map$Entry");
  EXPECT_EQ(java_class_name("[[B"), "byte[][]");
  EXPECT_EQ(java_class_name("[LI;"), "I[]");
  EXPECT_EQ(java_class_name("I"), "I");
  EXPECT_EQ(java_type_name("I"), "int");
}

TEST(Text, SizesReadAsPeopleTypeThem) {
  for (const char* text : {"128M", "128m", " 128 MB\r", "128MiB", "131072k", "0.125g", "134217728"})
    EXPECT_EQ(parse_size(text), 128U << 20U) << text;
  for (const char* text : {"", "m", "-1", "12q", "1e3", "nan", "1,5m", "99999999999t"})
    EXPECT_FALSE(parse_size(text)) << text;
}

}  // namespace
}  // namespace tenure::model
