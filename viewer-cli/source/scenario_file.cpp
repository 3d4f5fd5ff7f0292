#include "viewer-cli/source/scenario_file.h"

#include <nlohmann/json.hpp>
#include <set>

#include "model/text.h"
#include "viewer-cli/errors.h"
#include "viewer-cli/io.h"
#include "viewer-cli/java_options.h"

namespace tenure::viewer {
namespace {

using Json = nlohmann::json;
using model::ScenarioError;
using model::ScenarioRun;

void allow_only(const Json& object, std::initializer_list<std::string_view> keys) {
  if (!object.is_object()) throw ScenarioError(object.dump() + " should be an object in braces");
  for (const auto& [key, value] : object.items()) {
    if (!std::ranges::contains(keys, key)) throw ScenarioError(std::format("\"{}\" has no meaning here", key));
  }
}

uint64_t size_in(const Json& object, const char* key, uint64_t least) {
  const Json value = object.value(key, Json());
  const std::optional<uint64_t> size = model::parse_size(value.is_string() ? value.get<std::string>() : value.dump());
  if (!size || *size < least || *size > 1024 * 1024 * kGiB)
    throw ScenarioError(
        std::format(R"("{}" needs a size of at least {}, such as "512k", not {})", key, least, value.dump()));
  return *size;
}

constexpr uint64_t kSmallestObject = 16;

ScenarioRun::Stream stream_in(const Json& object) {
  allow_only(object, {"size", "share", "lifetime", "mean_lifetime"});
  ScenarioRun::Stream stream{
      size_in(object, "size", kSmallestObject), object.value("share", 1.0), {}, object.contains("mean_lifetime")};
  if (stream.share <= 0 || object.contains("lifetime") == stream.exponential)
    throw ScenarioError(R"(each kind of object needs a "share" above 0, and "lifetime" or "mean_lifetime")");
  if (object.value("lifetime", Json()) != "forever")
    stream.mean_lifetime = size_in(object, stream.exponential ? "mean_lifetime" : "lifetime", 0);
  return stream;
}

void play(const Json& step, ScenarioRun& run) {
  if (step.contains("new")) {
    allow_only(step, {"new", "size"});
    run.create(step.at("new"), size_in(step, "size", kSmallestObject));
  } else if (step.contains("drop")) {
    allow_only(step, {"drop"});
    run.drop(step.at("drop"));
  } else if (step.contains("allocate")) {
    allow_only(step, {"allocate", "objects"});
    std::vector<ScenarioRun::Stream> streams;
    for (const Json& object : step.value("objects", Json::array())) streams.push_back(stream_in(object));
    constexpr size_t kMostKinds = 64;
    if (streams.empty() || streams.size() > kMostKinds)
      throw ScenarioError(std::format("\"objects\" needs 1 to {} kinds of object", kMostKinds));
    run.allocate(size_in(step, "allocate", 1), streams);
  } else {
    allow_only(step, {"gc", "times"});
    const std::string kind = step.value("gc", "");
    if (kind != "young" && kind != "full")
      throw ScenarioError(R"(a step is "new", "drop", "allocate", or "gc" with "young" or "full")");
    for (uint64_t left = step.contains("times") ? size_in(step, "times", 1) : 1; left > 0; --left)
      (run.*(kind == "full" ? &ScenarioRun::collect_full : &ScenarioRun::collect_young))();
  }
}

// A repeated key would silently lose a step's first half.
Json parse(const std::string& text) {
  std::vector<std::set<std::string>> keys;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    constexpr int kDeepest = 8;
    if (depth > kDeepest) throw ScenarioError(std::format("it is nested more than {} deep", kDeepest));
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second)
      throw ScenarioError(parsed.dump() + " is given twice in one object");
    return true;
  };
  return Json::parse(text, check, true, true);
}

}  // namespace

PlayedScenario play_scenario(const std::string& path, const std::vector<std::string>& more_flags) {
  const std::string text = read_small_file(path);
  std::string where = path;
  try {
    const Json file = parse(text);
    allow_only(file, {"title", "flags", "steps"});
    model::GcSettings settings;
    settings.apply(split_options(file.value("flags", "")));
    settings.apply(pasted_options(more_flags, settings.release));
    ScenarioRun run(model::HeapGeometry::of(settings));
    if (!file.value("steps", Json()).is_array()) throw ScenarioError("it needs a list of \"steps\"");
    size_t number = 0;
    for (const Json& step : file.at("steps")) {
      where = std::format("{}, step {}", path, ++number);
      play(step, run);
    }
    return {file.value("title", ""), run.snapshots()};
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    fail("{}: {}", where, what.substr(what.find(']') + 2));
  } catch (const ScenarioError& error) {
    fail("{}: {}", where, error.what());
  }
}

}  // namespace tenure::viewer
