#include "viewer-cli/report/scenario_report.h"

#include <format>

#include "viewer-cli/report/format.h"
#include "viewer-cli/report/json.h"

namespace tenure::viewer {
namespace {

using model::Space;
using Snapshot = model::ScenarioRun::Snapshot;

std::vector<std::string> space_row(const char* name, const model::SpaceUse& use, Space space,
                                   const Snapshot& snapshot) {
  constexpr size_t kCells = 24;
  const auto filled =
      static_cast<size_t>(std::ceil(ratio(static_cast<double>(use.used), static_cast<double>(use.capacity)) * kCells));
  std::string objects;
  for (const auto& object : snapshot.objects) {
    if (object.placement.space != space || use.used == 0) continue;
    objects += (objects.empty() ? "" : ", ") + object.name;
    if (space == Space::survivor) objects += std::format(" (age {})", object.placement.age);
    if (!object.reachable) objects += " (dead)";
  }
  return {name, std::format("[{:.<{}}]", std::string(std::min(filled, kCells), '#'), kCells), bytes_text(use.used),
          "of " + bytes_text(use.capacity), objects};
}

}  // namespace

std::string scenario_text(const std::string& title, const std::vector<Snapshot>& snapshots) {
  std::string out = title.empty() ? "" : printable(title) + "\n";
  size_t number = 0;
  for (const Snapshot& snapshot : snapshots) {
    out += std::format("\nGC {}: {}", ++number, term(snapshot.kind).words);
    if (snapshot.kind == model::PauseKind::young) out += std::format(", threshold {}", snapshot.threshold);
    if (snapshot.promoted_bytes > 0) out += std::format(", {} promoted", bytes_text(snapshot.promoted_bytes));
    if (snapshot.overflow) out += ", survivors overflow";
    Table table({"<", "<", "", "<", "<"});
    table.add(space_row("Eden", snapshot.heap.eden, Space::eden, snapshot));
    table.add(space_row("S0", snapshot.heap.survivor0, Space::survivor, snapshot));
    table.add(space_row("S1", snapshot.heap.survivor1, Space::survivor, snapshot));
    table.add(space_row("Tenured", snapshot.heap.tenured, Space::tenured, snapshot));
    out += "\n" + table.text();
  }
  return snapshots.empty() ? out + "No GC happens.\n" : out;
}

std::string scenario_json(const std::vector<Snapshot>& snapshots) {
  constexpr std::array kSpaces{"none", "eden", "survivor", "tenured"};
  Json collections = Json::array();
  for (const Snapshot& snapshot : snapshots) {
    Json objects = Json::array();
    for (const auto& [name, bytes, placement, reachable] : snapshot.objects) {
      objects.push_back({{"name", name},
                         {"bytes", bytes},
                         {"space", kSpaces.at(model::index_of(placement.space))},
                         {"age", placement.age},
                         {"reachable", reachable}});
    }
    collections.push_back({{"kind", term(snapshot.kind).key},
                           {"threshold", snapshot.threshold},
                           {"next_threshold", snapshot.next_threshold},
                           {"promoted_bytes", snapshot.promoted_bytes},
                           {"overflow", snapshot.overflow},
                           {"after", shape_json(snapshot.heap)},
                           {"objects", objects}});
  }
  return json_text({{"collections", collections}});
}

}  // namespace tenure::viewer
