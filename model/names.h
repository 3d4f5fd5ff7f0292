#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"

namespace tenure::model {

struct Method {
  StringId class_name{};
  StringId name{};
  StringId file{};
  bool operator==(const Method&) const = default;
};

struct Frame {
  MethodId method{};
  uint32_t line = 0;  // 0 without a line table
  bool operator==(const Frame&) const = default;
};

// A stack is its top frame and the stack beneath. A caller always has a smaller id than its callee.
struct Stack {
  StackId caller{};
  FrameId frame{};
  bool operator==(const Stack&) const = default;
};

struct Field {
  StringId name{};
  StringId type{};
  uint32_t offset = 0;
  uint32_t bytes = 0;
};

struct Class {
  StringId name{};
  uint32_t header_bytes = 0;
  uint32_t instance_bytes = 0;  // 0 for an array
  uint32_t element_bytes = 0;   // 0 for an instance
  std::vector<Field> fields;
};

struct Site {
  FrameId frame{};
  FrameId application_frame{};  // the nearest frame outside the JDK; may be `frame` itself
  ClassId object_class{};
  bool operator==(const Site&) const = default;
};

// In an update, each list holds the entries that follow those already sent.
struct Names {
  std::vector<std::string> strings;
  std::vector<Method> methods;
  std::vector<Frame> frames;
  std::vector<Stack> stacks;
  std::vector<Class> classes;
  std::vector<Site> sites;
};

constexpr bool is_jdk_class(std::string_view name) {
  return name.starts_with("java.") || name.starts_with("javax.") || name.starts_with("sun.") ||
         name.starts_with("com.sun.") || name.starts_with("jdk.");
}

}  // namespace tenure::model
