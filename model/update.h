// The two messages of the stream. Field N of each struct here, and of those it holds, is field N in
// protocol/stream.proto: add new ones at the end.
#pragma once

#include "model/collection.h"
#include "model/jvm_info.h"
#include "model/names.h"
#include "model/process_state.h"
#include "model/site_rows.h"
#include "model/totals.h"

namespace tenure::model {

enum class EndReason : uint8_t { jvm_exited, viewer_finished, rotated, refused, failed };

struct End {
  EndReason reason{};
  std::string message;
};

struct Update {
  std::optional<JvmInfo> jvm;
  Names names;
  uint64_t missed_collections = 0;
  std::vector<Collection> collections;
  std::vector<AllocationRow> allocations;
  std::vector<PromotionRow> promotions;
  std::vector<LifetimeCell> deaths;
  std::vector<LifetimeCell> still_alive;  // each summary lists them all anew
  std::optional<Totals> totals;
  bool ends_summary = false;  // the site figures sent so far go with `totals`
  std::optional<MemoryMap> memory;
  std::vector<Exhaustion> exhaustions;
  std::optional<End> end;
  std::string known_flags;  // every -XX flag that this JVM has, between spaces
};

// From a viewer to the agent.
struct Request {
  bool summary = false;  // send the site figures now
  bool finish = false;   // send everything, then `End`
  bool full_gc = false;  // first force a full GC, to settle the fate of promoted objects
};

}  // namespace tenure::model
