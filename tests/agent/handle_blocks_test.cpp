#include "agent/hotspot/handle_blocks.h"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <ranges>
#include <vector>

namespace tenure::agent::hotspot {
namespace {

struct Block {
  std::array<const char*, 2> handles{};
  int32_t used = 0;
  Block* next = nullptr;
};

// Bit N of `live_handles` is for block N + 1.
void check_chain(size_t between, size_t live_handles, size_t spare) {
  SCOPED_TRACE(testing::Message() << between << " between, live " << live_handles << ", " << spare << " spare");
  const char* const deleted = "deleted";
  // The first, those in between, the one being filled, and some that were set aside before.
  const size_t filling = between + 1;
  std::vector<Block> blocks(filling + 1 + spare);
  std::vector<const Block*> expected;
  for (size_t i = 0; i <= filling; ++i) {
    const bool live = i > 0 && (live_handles >> (i - 1) & 1U) != 0;
    blocks[i] = {{deleted, live ? "live" : deleted}, 2};
    if (live || i == 0 || i == filling) expected.push_back(&blocks[i]);
  }
  for (auto [block, next] : std::views::pairwise(blocks)) block.next = &next;

  const Block* block = blocks.data();
  HandleBlocks{reinterpret_cast<const char*>(&block), reinterpret_cast<const char*>(&deleted), offsetof(Block, handles),
               offsetof(Block, used), offsetof(Block, next)}
      .set_aside_deleted();

  std::vector<const Block*> visited;
  for (; block != nullptr && block->used > 0; block = block->next) visited.push_back(block);
  ASSERT_EQ(visited, expected);
  size_t empty = 0;
  for (; block != nullptr && block->used == 0; block = block->next) ++empty;
  ASSERT_EQ(visited.size() + empty, blocks.size());
}

TEST(HandleBlocks, AGcVisitsEveryBlockWithALiveHandleAndNoBlockIsLost) {
  for (size_t spare = 0; spare < 3; ++spare) {
    for (size_t between = 0; between <= 10; ++between) {
      for (size_t live = 0; live < 1UZ << between; ++live) ASSERT_NO_FATAL_FAILURE(check_chain(between, live, spare));
    }
    std::mt19937_64 random(spare);
    for (size_t between = 11; between < 64; ++between)
      ASSERT_NO_FATAL_FAILURE(check_chain(between, random() >> (64 - between), spare));
  }
}

}  // namespace
}  // namespace tenure::agent::hotspot
