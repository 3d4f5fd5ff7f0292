#include <gmock/gmock.h>
#include <poll.h>

#include <thread>

#include "agent/transport/file_sink.h"
#include "agent/transport/server.h"
#include "protocol/recording_file.h"
#include "tests/support/fake_heap.h"
#include "tests/support/subprocess.h"
#include "viewer-cli/io.h"
#include "viewer-cli/source/load.h"

namespace tenure::agent {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

class Transport : public testing::Test {
 protected:
  protocol::Descriptor connect() {
    protocol::Descriptor socket = protocol::connect_to_agent(::getpid()).value_or(protocol::Descriptor());
    server.run_for(5ms);
    return socket;
  }

  // Reads a viewer's socket to its end.
  model::Recording finish_and_read(const protocol::Descriptor& socket) {
    std::string bytes;
    std::jthread reader([&] {
      std::array<char, 4096> buffer{};
      for (ssize_t size = 0; (size = ::read(socket.get(), buffer.data(), buffer.size())) > 0;)
        bytes.append(buffer.data(), static_cast<size_t>(size));
    });
    server.finish({}, 60s);
    reader.join();
    const fs::path path = test::scratch_path();
    test::write_file(path, bytes);
    return viewer::load_recording({.source = path});
  }

  void collect(size_t times) {
    for (size_t i = 0; i < times; ++i) {
      heap.collect_young({});
      server.pump(Clock::now());
      server.run_for(0ms);
    }
  }

  test::FakeHeap heap;
  Server server{protocol::open_endpoint(), heap.profile, [](const model::Request&) {}};
};

TEST_F(Transport, AViewerThatStallsHoldsNothingUpAndIsToldWhatItMissed) {
  const protocol::Descriptor stalled = connect();
  constexpr size_t kCollections = 30000;
  collect(kCollections);
  const model::Recording recording = finish_and_read(stalled);
  EXPECT_GT(recording.missed_collections, 0U);
  EXPECT_EQ(recording.missed_collections + recording.collections.size(), kCollections);
  EXPECT_EQ(recording.summary.totals.young_collections, kCollections);
}

TEST_F(Transport, AViewerThatNeverReadsIsDroppedAtTheLimit) {
  for (uint32_t line = 0; line < 30000; ++line) heap.allocate(0, heap.origin("make", line));
  const protocol::Descriptor stalled = connect();
  server.run_for(200ms);
  EXPECT_EQ(server.viewers(), 1U);
  server.pump(Clock::now() + Server::kMaxStall + 1s);
  server.run_for(5s);
  EXPECT_EQ(server.viewers(), 0U);
}

TEST_F(Transport, ViewersPastTheLimitAreRefused) {
  std::vector<protocol::Descriptor> sockets(Server::kMaxViewers + 3);
  for (protocol::Descriptor& socket : sockets) socket = connect();
  pollfd last{.fd = sockets.back().get(), .events = POLLIN, .revents = 0};
  EXPECT_TRUE(test::eventually([&] { return server.run_for(5ms), ::poll(&last, 1, 0) > 0; }));
  std::string reply(200, ' ');
  EXPECT_GT(::read(last.fd, reply.data(), reply.size()), 0);
  EXPECT_THAT(reply, testing::HasSubstr("already has 16 viewers"));
  EXPECT_EQ(server.viewers(), Server::kMaxViewers);
}

TEST(FileSink, EachRotatedPartOpensAloneAndOnlyTheNewestAreKept) {
  test::FakeHeap heap;
  const std::string path = test::scratch_path();
  FileSink sink(heap.profile, {.file = path, .rotate_bytes = 16 * kKiB, .kept_parts = 2},
                protocol::create_recording_file(path));
  uint64_t collections = 0;
  for (; !fs::exists(path + ".3"); ++collections) {
    heap.allocate(0, heap.origin("make"));
    heap.collect_young({test::dead(0)});
    sink.pump(Clock::now());
  }
  sink.finish({});
  EXPECT_FALSE(fs::exists(path + ".1"));
  const model::Recording middle = viewer::load_recording({.source = path + ".2"});
  EXPECT_EQ(middle.end.value_or(model::End{}).reason, model::EndReason::rotated);
  EXPECT_EQ(middle.summary.totals.samples, middle.summary.totals.young_collections);
  EXPECT_EQ(viewer::load_recording({.source = path}).summary.totals.young_collections, collections);
}

TEST(RecordingFile, IsPrivateKeepsTheLastRecordingAndFollowsNoLink) {
  const std::string path = test::scratch_path();
  test::write_file(path, refusal("the last run"));
  {
    const protocol::Descriptor file = protocol::create_recording_file(path);
    EXPECT_THAT([&] { protocol::create_recording_file(path); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("another recording")));
  }
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(viewer::read_file(path + ".previous"), refusal("the last run"));

  const std::string link = test::scratch_path();
  fs::create_symlink(path + ".previous", link);
  EXPECT_THROW(protocol::create_recording_file(link), std::runtime_error);
  EXPECT_EQ(viewer::read_file(path + ".previous"), refusal("the last run"));
}

}  // namespace
}  // namespace tenure::agent
