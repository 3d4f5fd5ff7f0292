// Verdicts on made-up recordings of one site, which end with the full GC of --settle.
#include <gtest/gtest.h>

#include "model/analysis/diagnosis.h"
#include "model/units.h"

namespace tenure::model {
namespace {

constexpr uint64_t kCycleBytes = 50 * kMiB;
constexpr uint64_t kYoungCollections = 30;

Recording settled(uint64_t promoted_each_time, const PromotionRow& site, uint64_t swept_bytes = 0) {
  Recording recording;
  recording.names = {.strings = {""}, .classes = {{}}, .sites = {{}}};
  for (uint64_t i = 0; i < kYoungCollections; ++i) {
    recording.collections.push_back(
        {.index = i,
         .measured = {
             .young_collections = 1, .allocated_bytes = (i + 1) * kCycleBytes, .promoted_bytes = promoted_each_time}});
  }
  constexpr uint64_t kAllocated = kYoungCollections * kCycleBytes;
  recording.collections.push_back({.index = kYoungCollections,
                                   .measured = {.kind = PauseKind::full,
                                                .cause = "JvmtiEnv ForceGarbageCollection",
                                                .full_collections = 1,
                                                .allocated_bytes = kAllocated},
                                   .estimated = {.promoted_by_cause = {swept_bytes}, .saw_old = true}});
  recording.summarised_collections = recording.collections.size();
  recording.summary.totals.young_collections = kYoungCollections;
  recording.summary.allocations[{}] = {.samples = 1000, .allocated = {.bytes = kAllocated}};
  recording.summary.promotions[{}] = site;
  return recording;
}

Verdict verdict_on(const Recording& recording) { return Diagnosis(recording).verdict(); }

constexpr uint64_t kLarge = 40 * kMiB;

TEST(Verdict, WhatSettlingSweepsIntoOldIsNotHeldAgainstTheProgram) {
  const PromotionRow few{.samples = 2, .promoted = {4 * kMiB, 8.0 * kMiB * kMiB}, .alive_bytes = 4 * kMiB};
  EXPECT_EQ(verdict_on(settled(8 * kKiB, few, 4 * kMiB)), Verdict::healthy);
  EXPECT_EQ(verdict_on(settled(kMiB, few)), Verdict::undetermined);
}

TEST(Verdict, OneObjectThatWasSureToBeSampledAndLivesIsHealthy) {
  EXPECT_EQ(verdict_on(settled(kMiB, {.samples = 1, .promoted = {kLarge, 0}, .alive_bytes = kLarge})),
            Verdict::healthy);
}

TEST(Verdict, OneEarlyDeathIsNotYetPrematurePromotion) {
  EXPECT_EQ(verdict_on(settled(kMiB, {.samples = 1, .promoted = {kLarge, 0}, .died_bytes = kLarge})),
            Verdict::undetermined);
  EXPECT_EQ(verdict_on(settled(kMiB, {.samples = 40, .promoted = {kLarge, 0}, .died_bytes = kLarge})),
            Verdict::premature_promotion);
}

}  // namespace
}  // namespace tenure::model
