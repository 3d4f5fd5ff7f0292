#pragma once

#include <span>

#include "model/flat_table.h"
#include "model/names.h"

namespace tenure::model {

struct FieldDescription {
  std::string name;
  std::string type;
  uint32_t offset = 0;
  uint32_t bytes = 0;
};

// Gives each name, frame, stack and site one id, in bounded memory. Past a limit, a stack folds into its
// top frames and anything else becomes "unknown", so every sample still has somewhere to be counted.
class NameTable {
 public:
  NameTable();

  StringId string(std::string_view text);
  StringId thread(std::string_view name);
  FrameId frame(std::string_view class_name, std::string_view method, std::string_view file, uint32_t line);
  // `layout` lacks its name and fields.
  ClassId object_class(std::string_view name, Class layout, std::span<const FieldDescription> fields);
  SiteId site(const Site& site);

  struct InternedStack {
    StackId id{};
    FrameId top{};
    FrameId application_frame{};
    bool folded = false;
  };
  // `frames` begins with the top frame. `cut` says that the stack went on beyond them.
  InternedStack stack(std::span<const FrameId> frames, bool cut);

  // How many entries of each list a reader has.
  struct Position {
    size_t strings = 0;
    size_t methods = 0;
    size_t frames = 0;
    size_t stacks = 0;
    size_t classes = 0;
    size_t sites = 0;
  };
  // Adds up to `limit` entries after `position` to `names`. Returns whether that was all of them.
  bool read(Position& position, Names& names, size_t limit) const;

 private:
  struct ClassKey {
    StringId name{};
    uint32_t instance_bytes = 0;
    bool operator==(const ClassKey&) const = default;
  };

  std::optional<StackId> path(std::span<const FrameId> frames, bool cut, double fill);

  FlatTable<std::string> strings_;
  size_t string_bytes_ = 0;
  FlatTable<StringId> threads_;
  FlatTable<Method> methods_;
  FlatTable<Frame, bool> frames_;  // whether it is in the JDK
  FlatTable<Stack> stacks_;
  FlatTable<ClassKey, Class> classes_;
  size_t fields_ = 0;
  FlatTable<Site> sites_;
  FrameId cut_frame_{};
};

}  // namespace tenure::model
