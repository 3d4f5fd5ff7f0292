// stretch_recording SOURCE HOURS OUTPUT: makes a long recording from a short real one, for timing the viewer.
// Its pauses repeat at five a second, and its whole last summary as often as the agent's budget of bytes allows.
#include <string>

#include "protocol/codec.h"
#include "protocol/framing.h"
#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"
#include "viewer-cli/source/load.h"

namespace tenure {
namespace {

model::Update summary_of(const model::Summary& summary, uint64_t laps) {
  const auto scale = [laps](model::Estimate& estimate) {
    estimate = {estimate.bytes * static_cast<double>(laps), estimate.variance};
  };
  model::Update update{.still_alive = summary.still_alive, .totals = summary.totals, .ends_summary = true};
  for (const auto& [origin, row] : summary.allocations) scale(update.allocations.emplace_back(row).allocated);
  for (const auto& [origin, row] : summary.promotions) scale(update.promotions.emplace_back(row).promoted);
  for (const auto& [key, cell] : summary.deaths) update.deaths.push_back(cell);
  scale(update.totals->sampled);
  scale(update.totals->estimated_promoted);
  for (uint64_t* total :
       {&update.totals->allocated_bytes, &update.totals->measured_promoted_bytes, &update.totals->young_collections})
    *total *= laps;
  return update;
}

int stretch(const std::string& source, uint64_t hours, const std::string& output) {
  constexpr uint64_t kPausesPerHour = 18'000;
  constexpr uint64_t kMicrosecondsPerPause = 200'000;
  constexpr int64_t kSummaryBytesPerPause = 500;
  const model::Recording real = viewer::load_recording({.source = source});
  std::string out =
      protocol::stream_header() +
      protocol::encode(model::Update{.jvm = real.jvm, .names = real.names, .known_flags = real.known_flags});
  int64_t credit = 2'000'000;
  for (uint64_t index = 0; index < hours * kPausesPerHour; ++index) {
    const uint64_t lap = index / real.collections.size();
    model::Collection collection = real.collections[index % real.collections.size()];
    collection.index = index;
    collection.measured.start_us = index * kMicrosecondsPerPause;
    collection.measured.allocated_bytes += lap * real.summary.totals.allocated_bytes;
    out += protocol::encode(model::Update{.collections = {collection}});
    credit += kSummaryBytesPerPause;
    if (credit < 0 && index + 1 < hours * kPausesPerHour) continue;
    model::Update update = summary_of(real.summary, lap + 1);
    update.totals->elapsed_us = collection.measured.start_us;
    const std::string summary = protocol::encode(update);
    credit -= std::ssize(summary);
    out += summary;
  }
  std::filesystem::remove(output);
  viewer::write_output(output, out + protocol::encode(model::Update{.end = real.end}));
  return 0;
}

}  // namespace
}  // namespace tenure

int main(int count, char** words) {
  return tenure::viewer::exit_code_of(
      [&] { return count == 4 ? tenure::stretch(words[1], std::stoull(words[2]), words[3]) : 2; });
}
