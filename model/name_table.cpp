#include "model/name_table.h"

#include <algorithm>
#include <ranges>

#include "model/units.h"

namespace tenure::model {
namespace {

constexpr size_t kStrings = 40'000;
constexpr size_t kStringBytes = 1536 * kKiB;
constexpr size_t kThreadNames = 512;
constexpr size_t kMethods = 48'000;
constexpr size_t kFrames = 96'000;
constexpr size_t kStackNodes = 380'000;
constexpr size_t kClasses = 8'000;
constexpr size_t kFields = 32'000;
constexpr size_t kSites = 24'000;
constexpr size_t kFoldedDepth = 8;

// "pool-3-thread-17" becomes "pool-#-thread-#".
std::string without_numbers(std::string_view name) {
  std::string result;
  for (const char letter : name) {
    const bool digit = letter >= '0' && letter <= '9';
    if (!digit || !result.ends_with('#')) result += digit ? '#' : letter;
  }
  return result;
}

template <class Table, class Out, class Get>
bool read_list(const Table& table, size_t& position, Out& out, size_t& room, Get get) {
  for (; position < table.size() && room > 0; ++position, --room) out.push_back(get(table[position]));
  return position == table.size();
}

}  // namespace

NameTable::NameTable()
    : strings_(kStrings),
      threads_(2 * kThreadNames),
      methods_(kMethods),
      frames_(kFrames),
      stacks_(kStackNodes),
      classes_(kClasses),
      sites_(kSites) {
  string("");
  methods_.intern(Method{});
  frames_.intern(Frame{});
  frames_[0].value = true;
  stacks_.intern(Stack{});
  classes_.intern(ClassKey{});
  sites_.intern(Site{});
  cut_frame_ = frame("", "[more frames]", "", 0);
}

StringId NameTable::string(std::string_view text) {
  const size_t known = strings_.size();
  const auto id = strings_.intern(text, string_bytes_ < kStringBytes ? 1 : 0);
  if (strings_.size() > known) string_bytes_ += text.size();
  return StringId{id.value_or(0)};
}

StringId NameTable::thread(std::string_view name) {
  if (const auto known = strings_.find(name); known && threads_.find(StringId{*known})) return StringId{*known};
  // A thread per request would otherwise use up every table.
  const std::string shown = threads_.size() < kThreadNames ? std::string(name) : without_numbers(name);
  const StringId id = threads_.fullness() < 1 ? string(shown) : StringId{strings_.find(shown).value_or(0)};
  threads_.intern(id);
  return id;
}

FrameId NameTable::frame(std::string_view class_name, std::string_view method, std::string_view file, uint32_t line) {
  const MethodId method_id{methods_.intern(Method{string(class_name), string(method), string(file)}).value_or(0)};
  const auto id = frames_.intern(Frame{method_id, line});
  if (!id || method_id == MethodId{}) return {};
  frames_[*id].value = is_jdk_class(class_name);
  return FrameId{*id};
}

ClassId NameTable::object_class(std::string_view name, Class layout, std::span<const FieldDescription> fields) {
  layout.name = string(name);
  const size_t known = classes_.size();
  const auto id =
      layout.name == StringId{} ? std::nullopt : classes_.intern(ClassKey{layout.name, layout.instance_bytes});
  if (id && classes_.size() > known) {
    // Names of code matter more than names of fields.
    if (fields_ + fields.size() <= kFields && strings_.fullness() < 0.5) {
      fields_ += fields.size();
      for (const FieldDescription& field : fields) {
        layout.fields.push_back({string(field.name), string(field.type), field.offset, field.bytes});
      }
    }
    classes_[*id].value = std::move(layout);
  }
  return ClassId{id.value_or(0)};
}

SiteId NameTable::site(const Site& site) {
  if (const auto id = sites_.intern(site, 0.9)) return SiteId{*id};
  return SiteId{sites_.intern(Site{.frame = site.frame}).value_or(0)};
}

std::optional<StackId> NameTable::path(std::span<const FrameId> frames, bool cut, double fill) {
  std::optional<uint32_t> node = cut ? stacks_.intern(Stack{{}, cut_frame_}, fill) : 0;
  for (const FrameId frame : std::views::reverse(frames)) {
    if (!node) break;
    node = stacks_.intern(Stack{StackId{*node}, frame}, fill);
  }
  return node ? std::optional(StackId{*node}) : std::nullopt;
}

NameTable::InternedStack NameTable::stack(std::span<const FrameId> frames, bool cut) {
  if (frames.empty()) return {};
  const auto in_application = std::ranges::find_if(frames, [this](FrameId id) { return !frames_[index_of(id)].value; });
  InternedStack result{.top = frames.front(),
                       .application_frame = in_application == frames.end() ? FrameId{} : *in_application};
  // Shorter forms may use more of the table, so they still fit when whole stacks no longer do.
  std::optional<StackId> id = path(frames, cut, 0.75);
  result.folded = !id;
  if (!id) id = path(frames.first(std::min(kFoldedDepth, frames.size())), true, 0.93);
  if (!id) id = path(frames.first(1), true, 1);
  result.id = id.value_or(StackId{});
  return result;
}

bool NameTable::read(Position& position, Names& names, size_t limit) const {
  const auto key = [](const auto& entry) { return entry.key; };
  // Each list refers only to those before it, so any prefix of this order can be read alone.
  return read_list(strings_, position.strings, names.strings, limit, key) &&
         read_list(methods_, position.methods, names.methods, limit, key) &&
         read_list(frames_, position.frames, names.frames, limit, key) &&
         read_list(stacks_, position.stacks, names.stacks, limit, key) &&
         read_list(classes_, position.classes, names.classes, limit, [](const auto& entry) { return entry.value; }) &&
         read_list(sites_, position.sites, names.sites, limit, key);
}

}  // namespace tenure::model
