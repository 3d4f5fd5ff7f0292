#include "viewer-cli/report/labels.h"

#include <cmath>
#include <format>

#include "viewer-cli/report/format.h"

namespace tenure::viewer {
namespace {

using model::FrameId;
using model::LifetimeUnit;
using model::Recording;

// A later release may send a value that this one has no word for.
template <class Enum>
Term pick(Enum value, std::initializer_list<Term> terms) {
  return model::index_of(value) < terms.size() ? terms.begin()[model::index_of(value)] : Term{"unknown", "unknown"};
}

}  // namespace

Term term(model::Verdict verdict) {
  return pick(verdict, {{"healthy", "healthy"},
                        {"premature_promotion", "premature"},
                        {"growing", "growing"},
                        {"undetermined", "undetermined"}});
}

Term term(model::PromotionCause cause) {
  return pick(cause, {{"unknown", "unknown"},
                      {"survivor_overflow", "survivor overflow"},
                      {"survivor_target", "threshold lowered: survivors over their target"},
                      {"gc_cost_rule", "threshold lowered: Parallel's GC-cost rule"},
                      {"maximum_age", "maximum age reached"},
                      {"full_gc", "swept into old by a full GC"},
                      {"large_object", "allocated in old: large object"},
                      {"humongous", "allocated in old: humongous"},
                      {"gc_locker", "allocated in old: Eden full and GC held off"}});
}

Term term(model::FullGcTrigger trigger) {
  return pick(trigger, {{"unknown", "unknown"},
                        {"system_gc", "System.gc()"},
                        {"old_full", "old full"},
                        {"promotion_failure", "promotion guarantee or failure"},
                        {"concurrent_mode_failure", "concurrent mode failure"},
                        {"metaspace_threshold", "metaspace threshold"},
                        {"max_metaspace_size", "MaxMetaspaceSize"},
                        {"heap_inspection", "heap inspection or dump"},
                        {"requested_by_tool", "requested by a tool"}});
}

Term term(model::PauseKind kind) {
  return pick(
      kind, {{"young", "young"}, {"mixed", "mixed"}, {"full", "full"}, {"initial_mark", "mark"}, {"remark", "remark"}});
}

Term term(model::FlagOrigin origin) {
  return pick(origin, {{"default", "default"},
                       {"command_line", "command line"},
                       {"environment", "environment"},
                       {"file", "file"},
                       {"management", "management"},
                       {"ergonomic", "ergonomic"},
                       {"other", "other"}});
}

Term term(model::MemoryArea area) {
  return pick(area, {{"other", "the rest"},
                     {"eden", "Eden"},
                     {"survivors", "survivors"},
                     {"tenured", "Tenured"},
                     {"metaspace", "metaspace"},
                     {"class_space", "class space"},
                     {"code_cache", "code cache"},
                     {"thread_stacks", "thread stacks"},
                     {"direct_buffers", "direct buffers"},
                     {"libraries", "shared libraries, mapped files"}});
}

Term term(model::ExhaustionKind kind) {
  return pick(kind, {{"heap", "Java heap space"},
                     {"gc_overhead_limit", "GC overhead limit exceeded"},
                     {"metaspace", "Metaspace"},
                     {"native_threads", "unable to create new native thread"}});
}

Term term(model::ThresholdSource source) {
  return pick(source, {{"model", "model"}, {"jvm_time_driven", "JVM"}, {"jvm_too_close", "JVM"}});
}

const std::string& file_name(const Recording& recording, FrameId frame) {
  return recording.text(recording.method(frame).file);
}

std::string method_name(const Recording& recording, FrameId frame) {
  if (frame == FrameId{}) return "(unknown)";
  const model::Method& method = recording.method(frame);
  const std::string& holder = recording.text(method.class_name);
  return (holder.empty() ? "" : holder + ".") + recording.text(method.name);
}

std::string frame_label(const Recording& recording, FrameId frame) {
  if (frame == FrameId{}) return "(no Java frame)";
  const uint32_t line = recording.names.frames[index_of(frame)].line;
  if (line == 0) return method_name(recording, frame);
  return std::format("{}({}:{})", method_name(recording, frame), file_name(recording, frame), line);
}

std::string class_label(const Recording& recording, model::SiteId site) {
  const std::string& name = recording.text(recording.object_class(recording.site(site).object_class).name);
  return name.empty() ? "(unknown class)" : name;
}

std::string thread_label(const Recording& recording, model::StringId thread) {
  return thread == model::StringId{} ? "(unnamed or other threads)" : recording.text(thread);
}

std::string site_label(const Recording& recording, model::SiteId site) {
  const auto [frame, application, object_class] = recording.site(site);
  const bool inside_jdk = application != frame && application != FrameId{};
  return std::format("{} at {}{}", class_label(recording, site),
                     frame_label(recording, inside_jdk ? application : frame),
                     inside_jdk ? " via " + method_name(recording, frame) : "");
}

std::string group_label(const Recording& recording, const model::SiteGroup& group, model::Grouping grouping) {
  const model::Site& site = recording.site(group.example.site);
  switch (grouping) {
    case model::Grouping::line:
      return frame_label(recording, site.application_frame == FrameId{} ? site.frame : site.application_frame);
    case model::Grouping::object_class: return class_label(recording, group.example.site);
    case model::Grouping::thread: return thread_label(recording, group.example.thread);
    case model::Grouping::stack:
      return frame_label(recording, recording.names.stacks[index_of(group.example.stack)].frame);
    default: return site_label(recording, group.example.site);
  }
}

std::string jvm_label(const model::JvmInfo& jvm) {
  return std::format("JDK {}, {}, {} heap", jvm.java_release, name_of(jvm.collector),
                     bytes_text(jvm.number("MaxHeapSize")));
}

std::optional<double> lifetime_value(std::optional<model::Range> median, LifetimeUnit unit) {
  if (!median || std::isinf(median->high)) return std::nullopt;
  if (unit == LifetimeUnit::collections && median->high - median->low < 1.5) return std::round(median->high);
  constexpr double kClose = 1.3;
  return median->high <= median->low * kClose ? std::optional(std::sqrt(median->low * median->high)) : std::nullopt;
}

std::string lifetime_text(std::optional<model::Range> median, LifetimeUnit unit) {
  if (!median) return "-";
  const auto text = [unit](double value) {
    if (unit == LifetimeUnit::collections) return std::format("{:.0f}", value);
    return unit == LifetimeUnit::allocated_bytes ? bytes_text(value) : seconds_text(value / 1e6);
  };
  if (const std::optional<double> value = lifetime_value(median, unit)) return text(*value);
  if (std::isinf(median->high)) return median->low == 0 ? "-" : "over " + text(median->low);
  return median->low == 0 ? "under " + text(median->high) : text(median->low) + " to " + text(median->high);
}

}  // namespace tenure::viewer
