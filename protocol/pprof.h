// These mirror pprof.proto field by field.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tenure::protocol::pprof {

struct ValueType {
  uint64_t type = 0;
  uint64_t unit = 0;
};

struct Label {
  uint64_t key = 0;
  uint64_t str = 0;
};

struct Sample {
  std::vector<uint64_t> location_id;
  std::vector<uint64_t> value;
  std::vector<Label> label;
};

struct Mapping {
  uint64_t id = 0;
};

struct Line {
  uint64_t function_id = 0;
  uint64_t line = 0;
};

struct Location {
  uint64_t id = 0;
  uint64_t mapping_id = 0;
  uint64_t address = 0;
  std::vector<Line> line;
};

struct Function {
  uint64_t id = 0;
  uint64_t name = 0;
  uint64_t system_name = 0;
  uint64_t filename = 0;
};

struct Profile {
  std::vector<ValueType> sample_type;
  std::vector<Sample> sample;
  std::vector<Mapping> mapping;
  std::vector<Location> location;
  std::vector<Function> function;
  std::vector<std::string> string_table;
  uint64_t drop_frames = 0;
  uint64_t keep_frames = 0;
  uint64_t time_nanos = 0;
  uint64_t duration_nanos = 0;
  std::optional<ValueType> period_type;
  uint64_t period = 0;
  std::vector<uint64_t> comment;
  uint64_t default_sample_type = 0;
};

// Not framed, and not compressed.
std::string encode(const Profile& profile);

}  // namespace tenure::protocol::pprof
