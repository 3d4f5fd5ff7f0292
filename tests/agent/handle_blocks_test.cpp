#include "agent/hotspot/handle_blocks.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <array>

namespace tenure::agent::hotspot {
namespace {

struct Block {
  std::array<const char*, 2> handles{};
  int32_t used = 0;
  Block* next = nullptr;
};

TEST(HandleBlocks, AGcVisitsEveryBlockWithALiveHandleAndNoBlockIsLost) {
  EXPECT_TRUE(rc::check([](const std::vector<bool>& has_live_handle) {
    const char* const deleted = "deleted";
    // The first, those in between, the one being filled, and some that were set aside before.
    const size_t filling = has_live_handle.size() + 1;
    std::vector<Block> blocks(filling + *rc::gen::inRange<size_t>(1, 4));
    std::vector<const Block*> expected;
    for (size_t i = 0; i <= filling; ++i) {
      const bool live = i > 0 && i < filling && has_live_handle[i - 1];
      blocks[i] = {{deleted, live ? "live" : deleted}, 2};
      if (live || i == 0 || i == filling) expected.push_back(&blocks[i]);
    }
    for (size_t i = 1; i < blocks.size(); ++i) blocks[i - 1].next = &blocks[i];

    const Block* block = blocks.data();
    HandleBlocks{reinterpret_cast<const char*>(&block), reinterpret_cast<const char*>(&deleted),
                 offsetof(Block, handles), offsetof(Block, used), offsetof(Block, next)}
        .set_aside_deleted();

    std::vector<const Block*> visited;
    for (; block != nullptr && block->used > 0; block = block->next) visited.push_back(block);
    RC_ASSERT(visited == expected);
    size_t empty = 0;
    for (; block != nullptr && block->used == 0; block = block->next) ++empty;
    RC_ASSERT(visited.size() + empty == blocks.size());
  }));
}

}  // namespace
}  // namespace tenure::agent::hotspot
