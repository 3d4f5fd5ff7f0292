#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

#include "model/collection.h"
#include "viewer-cli/report/labels.h"

namespace tenure::viewer {

// Unknown figures are null.
using Json = nlohmann::ordered_json;

inline std::string json_text(const Json& json) {
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

inline Json whole_bytes(double bytes) { return std::isfinite(bytes) ? Json(std::llround(bytes)) : Json(); }

inline Json interval_json(model::Range range) { return Json::array({whole_bytes(range.low), whole_bytes(range.high)}); }

inline Json shape_json(const model::HeapShape& shape) {
  return {{"eden", shape.eden.used},           {"s0", shape.survivor0.used},
          {"s1", shape.survivor1.used},        {"tenured", shape.tenured.used},
          {"metaspace", shape.metaspace_used}, {"metaspace_committed", shape.metaspace_committed}};
}

inline Json causes_json(const model::BytesByCause& bytes) {
  Json json = Json::object();
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] > 0) json[term(static_cast<model::PromotionCause>(i)).key] = bytes[i];
  }
  return json;
}

}  // namespace tenure::viewer
