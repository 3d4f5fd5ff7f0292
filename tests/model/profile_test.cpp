#include "model/profile.h"

#include <gtest/gtest.h>

#include <random>

#include "model/analysis/site_groups.h"
#include "model/units.h"
#include "tests/support/fake_heap.h"

namespace tenure::model {
namespace {

using test::FakeHeap;

double allocated(const Recording& recording) {
  double bytes = 0;
  for (const SiteGroup& group : group_sites(recording, Grouping::site)) bytes += group.allocated.bytes;
  return bytes;
}

TEST(Profile, AReaderHasTheSameSumsHoweverOftenItReads) {
  std::mt19937 random(1);
  for (size_t steps = 0; steps < 100; ++steps) {
    SCOPED_TRACE(steps);
    FakeHeap heap;
    Recording eager;
    Profile::Cursor cursor;
    for (size_t done = 0; done < steps; ++done) {
      const auto step = static_cast<uint8_t>(random());
      heap.allocate(0, heap.origin("make", step));
      heap.collect_young({test::dead(0)});
      if (step % 3 == 0) heap.read_into(eager, cursor);
    }
    heap.read_into(eager, cursor);
    const Recording late = heap.recording();
    ASSERT_EQ(allocated(eager), static_cast<double>(steps * FakeHeap::kObjectBytes));
    ASSERT_EQ(allocated(late), allocated(eager));
    ASSERT_EQ(late.summary.deaths.size(), eager.summary.deaths.size());
    ASSERT_EQ(eager.collections.size(), steps);
  }
}

TEST(Profile, ASlowReaderIsToldWhatItMissedAndKeepsTheTotals) {
  FakeHeap heap;
  for (size_t i = 0; i < Profile::kHistory + 25; ++i) heap.collect_young({});
  const Recording recording = heap.recording();
  EXPECT_EQ(recording.missed_collections, 25U);
  EXPECT_EQ(recording.collections.front().index, 25U);
  EXPECT_EQ(recording.summary.totals.young_collections, Profile::kHistory + 25);
}

TEST(Profile, PastItsLimitsStacksFoldIntoTheirTopFramesAndNoBytesAreLost) {
  FakeHeap heap;
  NameTable& names = heap.profile.names();
  constexpr uint32_t kStacks = 100'000;
  const FrameId top = names.frame("Shop", "make", "Shop.java", 1);
  bool folded = false;
  for (uint32_t path = 0; path < kStacks; ++path) {
    std::vector<FrameId> frames(20, top);
    frames.push_back(names.frame("Shop", "left", "Shop.java", path % 1000));
    frames.push_back(names.frame("Shop", "right", "Shop.java", path / 1000));
    const NameTable::InternedStack stack = names.stack(frames, false);
    folded |= stack.folded;
    heap.allocate(0, {names.site({stack.top, stack.application_frame, {}}), stack.id,
                      names.thread("worker-" + std::to_string(path))});
  }
  const std::vector<SiteGroup> groups = group_sites(heap.recording(), Grouping::site);
  EXPECT_TRUE(folded);
  ASSERT_EQ(groups.size(), 1U);
  EXPECT_EQ(groups[0].allocated.bytes, kStacks * FakeHeap::kObjectBytes);
}

TEST(Profile, PromotedBytesAreUnknownUntilAnOldCollectionLooks) {
  FakeHeap heap;
  for (uint32_t id = 0; id < 4; ++id) heap.allocate(id, heap.origin("make"));
  heap.collect_young(
      {test::alive(0, Space::tenured), test::alive(1, Space::tenured), test::alive(2, Space::tenured), test::dead(3)});
  SiteGroup group = group_sites(heap.recording(), Grouping::site).at(0);
  EXPECT_EQ(group.unknown_bytes, 3 * FakeHeap::kObjectBytes);
  EXPECT_EQ(main_cause(group.by_cause), PromotionCause::survivor_overflow);

  heap.profile.on_pause({.kind = PauseKind::full, .full_collections = 1}, std::array{test::dead(0)});
  group = group_sites(heap.recording(), Grouping::site).at(0);
  EXPECT_EQ(group.died_bytes, FakeHeap::kObjectBytes);
  EXPECT_EQ(group.alive_bytes, 2 * FakeHeap::kObjectBytes);
  EXPECT_EQ(group.unknown_bytes, 0U);
}

TEST(Profile, AMarkingCycleSaysNothingOfWhatWasPromotedAfterItBegan) {
  FakeHeap heap;
  heap.allocate(0, heap.origin("make"));
  heap.collect_young({test::alive(0, Space::tenured)});
  heap.profile.on_pause({.kind = PauseKind::initial_mark, .starts_marking = true}, {});
  heap.allocate(1, heap.origin("make"));
  heap.collect_young({test::alive(1, Space::tenured)});
  heap.profile.on_pause({.kind = PauseKind::remark}, {});
  const SiteGroup group = group_sites(heap.recording(), Grouping::site).at(0);
  EXPECT_EQ(group.alive_bytes, FakeHeap::kObjectBytes);
  EXPECT_EQ(group.unknown_bytes, FakeHeap::kObjectBytes);
}

TEST(Profile, AMarkingPauseDoesNotLengthenTheLifeOfAYoungObject) {
  for (const PauseKind kind : {PauseKind::initial_mark, PauseKind::remark}) {
    FakeHeap heap;
    heap.allocate(0, heap.origin("make"));
    heap.profile.totals().allocated_bytes = 10 * kMiB;
    heap.profile.on_pause({.kind = kind, .start_us = 5000, .pause_us = 100, .allocated_bytes = 10 * kMiB},
                          std::array{test::alive(0, Space::eden)});
    heap.collect_young({test::dead(0)});
    const Recording recording = heap.recording();
    EXPECT_EQ(recording.summary.deaths.size(), 3U);
    for (const auto& [key, cell] : recording.summary.deaths) EXPECT_EQ(key.alive_bin, 0);
  }
}

TEST(Recording, RefusesAnIdThatWasNeverDefined) {
  Recording recording = FakeHeap().recording();
  EXPECT_THROW(recording.apply({.allocations = {{.origin = {.site = SiteId{99}}}}}), DamagedUpdate);
  EXPECT_THROW(recording.apply({.names = {.stacks = {{.caller = StackId{1}}}}}), DamagedUpdate);
}

}  // namespace
}  // namespace tenure::model
