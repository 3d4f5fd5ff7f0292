#include <gmock/gmock.h>

#include <thread>

#include "agent/mailbox.h"
#include "agent/options.h"
#include "agent/sampling/event_queue.h"
#include "agent/sampling/rate_control.h"

namespace tenure::agent {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Options, ReadAsPeopleTypeThem) {
  const Options options = parse_options(" file = /tmp/a%,b-%p-100%%.tenure , interval=256K,,\r\n", 42);
  EXPECT_EQ(options.file, "/tmp/a,b-42-100%.tenure");
  EXPECT_EQ(options.interval, 256 * kKiB);
  EXPECT_FALSE(parse_options("", 1).interval);
}

TEST(Options, ABadOneIsNamed) {
  for (const auto& [text, named] : {std::pair{"intervall=1m", "'intervall'"},
                                    {"interval=0", "interval=0"},
                                    {"interval=fast", "interval=fast"},
                                    {"file", "file needs"}}) {
    EXPECT_THAT([&] { parse_options(text, 1); }, ThrowsMessage<std::invalid_argument>(HasSubstr(named)));
  }
}

TEST(EventQueue, KeepsEachThreadsOrderAndLosesNothing) {
  constexpr size_t kThreads = 4;
  constexpr int kEach = 20000;
  EventQueue<std::pair<size_t, int>> queue(256);
  std::vector<std::jthread> producers;
  for (size_t thread = 0; thread < kThreads; ++thread) {
    producers.emplace_back([&queue, thread] {
      for (int i = 0; i < kEach; ++i) {
        while (!queue.push({thread, i})) std::this_thread::yield();
      }
    });
  }
  std::vector<int> next(kThreads);
  while (next != std::vector<int>(kThreads, kEach)) {
    queue.drain([&](const auto& event) { EXPECT_EQ(event.second, next[event.first]++); });
    std::this_thread::yield();
  }
}

TEST(EventQueue, KeepsItsSpareCellsForThoseWhoMayUseThem) {
  EventQueue<int> queue(2);
  EXPECT_TRUE(queue.push(1, 1));
  EXPECT_FALSE(queue.push(2, 1));
  EXPECT_TRUE(queue.push(2));
  EXPECT_FALSE(queue.push(3));
}

// A program on one core, whose samples cost 1 us each with what is not timed.
double settled_interval(double bytes_per_second, double fixed_share = 0, int seconds = 60) {
  RateControl control;
  RateControl::Reading reading;
  double interval = RateControl::first(0).interval;
  for (int tick = 0; tick < 20 * seconds; ++tick) {
    const auto samples = static_cast<uint64_t>(bytes_per_second / 20 / interval);
    reading = {reading.at_ns + 50'000'000,
               reading.process_cpu_ns + 50'000'000,
               reading.hook_cpu_ns + samples * 200,
               reading.reading_cpu_ns + samples * 190,
               reading.allocated_bytes + static_cast<uint64_t>(bytes_per_second / 20),
               reading.samples + samples,
               reading.fixed_cpu_ns + static_cast<uint64_t>(fixed_share * 5e7)};
    interval = control.next(reading, 0).interval;
  }
  return interval;
}

TEST(RateControl, SpendsUnderOnePercentWhateverTheAllocationRate) {
  for (const double rate : {1e8, 1e9, 1e10}) {
    const double cpu_share = rate / settled_interval(rate) * 1e-6;
    EXPECT_GT(cpu_share, 0.002);
    EXPECT_LT(cpu_share, 0.007);
  }
  EXPECT_EQ(settled_interval(1e5), 4 * kKiB);
}

TEST(RateControl, MakesRoomForFixedCostsButNeverStops) {
  const auto cpu_share = [](double fixed_share) { return 1e9 / settled_interval(1e9, fixed_share) * 1e-6; };
  EXPECT_NEAR(cpu_share(0.003), 0.003, 0.0003);
  EXPECT_NEAR(cpu_share(0.5), 0.0025, 0.0003);
}

TEST(RateControl, AYoungRecordingDoesNotPayForFixedCosts) {
  EXPECT_EQ(settled_interval(1e9, 0.5, 10), settled_interval(1e9, 0, 10));
  EXPECT_NEAR(settled_interval(1e9, 0.5, 15) / settled_interval(1e9, 0, 15), 1.5, 0.05);
}

TEST(Mailbox, HandsOverEachKindOnceAndNeverWaitsForAClosedSession) {
  Mailbox mailbox;
  mailbox.post_exit(Mailbox::Exit::abrupt);
  std::atomic<int> wakes = 0;
  mailbox.open([&] { ++wakes; });
  std::jthread poster([&] {
    for (int i = 0; i < 3; ++i) mailbox.post_exhaustion(model::ExhaustionKind::metaspace);
  });
  while (wakes == 0) std::this_thread::yield();
  const Mailbox::Mail mail = mailbox.take();
  mailbox.acknowledge();
  poster.join();
  EXPECT_EQ(mail.exit, Mailbox::Exit::none);
  EXPECT_EQ(mail.exhaustions, std::vector{model::ExhaustionKind::metaspace});
  EXPECT_EQ(wakes, 1);
}

}  // namespace
}  // namespace tenure::agent
