#include "agent/sampling/journal_reader.h"

#include <algorithm>

#include "model/text.h"
#include "model/units.h"

namespace tenure::agent {
namespace {

// The default value, which is "unknown", if the key was never defined.
template <class Key, class Value>
Value look_up(const model::FlatTable<Key, Value>& table, Key key) {
  const std::optional<uint32_t> found = table.find(key);
  return found ? table[*found].value : Value{};
}

template <class Key, class Value, class Make>
void define(model::FlatTable<Key, Value>& table, Key key, Make make) {
  const size_t known = table.size();
  const std::optional<uint32_t> entry = table.intern(key);
  if (entry && table.size() > known) table[*entry].value = make();
}

}  // namespace

[[gnu::flatten]] void JournalReader::read(const BirthEvent& event) {
  const model::NameTable::InternedStack stack = look_up(stacks_, event.stack_key);
  const model::SiteId site =
      profile_.names().site({stack.top, stack.application_frame, look_up(classes_, event.class_key)});
  if (stack.folded) ++profile_.totals().folded_samples;
  hook_ns_ += event.cost_ns;
  profile_.on_birth({.id = event.id,
                     .origin = {site, stack.id, look_up(threads_, event.thread_key)},
                     .size = event.size,
                     .weight = std::max<double>(event.weight, static_cast<double>(event.size)),
                     .allocated_bytes = event.allocated_bytes,
                     .at_us = excess(event.at_ns, started_ns_) / 1000,
                     .in_old = event.in_old,
                     .outside_tlab = event.outside_tlab});
}

void JournalReader::read(const StackDefinition& definition) {
  model::NameTable& names = profile_.names();
  for (const FrameDefinition& machine_frame : definition.new_frames) {
    define(frames_, machine_frame.key, [&] {
      const FrameSpan span{static_cast<uint32_t>(frame_ids_.size()),
                           static_cast<uint32_t>(machine_frame.frames.size())};
      for (const hotspot::SourceFrame& frame : machine_frame.frames) {
        frame_ids_.push_back(names.frame(model::java_class_name(frame.class_name), model::utf8_from_jvm(frame.method),
                                         model::utf8_from_jvm(frame.file), frame.line));
      }
      return span;
    });
  }
  define(stacks_, definition.key, [&] {
    scratch_.clear();
    for (const uint64_t key : definition.frame_keys) {
      const auto [first, count] = look_up(frames_, key);
      if (count == 0) scratch_.emplace_back();
      scratch_.insert(scratch_.end(), frame_ids_.begin() + first, frame_ids_.begin() + first + count);
    }
    return names.stack(scratch_, definition.cut);
  });
}

void JournalReader::read(ClassDefinition& definition) {
  define(classes_, definition.key, [&] {
    hotspot::ClassDescription& description = definition.description;
    for (model::FieldDescription& field : description.fields) {
      field.name = model::utf8_from_jvm(field.name);
      field.type = model::java_type_name(field.type);
    }
    return profile_.names().object_class(model::java_class_name(description.name), description.layout,
                                         description.fields);
  });
}

void JournalReader::read(const ThreadDefinition& definition) {
  define(threads_, definition.key, [&] { return profile_.names().thread(model::utf8_from_utf16(definition.name)); });
}

void JournalReader::read(PauseEvent& event) {
  event.measured.requester = look_up(stacks_, event.requester_key).id;
  in_pause_ns_ += event.cost_ns;
  profile_.on_pause(std::move(event.measured), event.fates);
  if (event.forget == Forget::nothing) return;
  stacks_.clear();
  classes_.clear();
  threads_.clear();
  if (event.forget == Forget::everything) {
    frames_.clear();
    frame_ids_.clear();
  }
}

Forget JournalReader::wish_to_forget() const {
  constexpr double kFull = 0.5;
  if (frames_.fullness() > kFull) return Forget::everything;
  return std::max({stacks_.fullness(), classes_.fullness(), threads_.fullness()}) > kFull ? Forget::stacks
                                                                                          : Forget::nothing;
}

}  // namespace tenure::agent
