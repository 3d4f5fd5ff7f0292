// The words for ids and enumerations. Names come back raw: each output escapes them in its own way.
#pragma once

#include <string>

#include "model/analysis/diagnosis.h"
#include "model/analysis/old_collections.h"

namespace tenure::viewer {

struct Term {
  std::string_view key;  // for programs
  std::string_view words;
};

Term term(model::Verdict verdict);
Term term(model::PromotionCause cause);
Term term(model::FullGcTrigger trigger);
Term term(model::PauseKind kind);
Term term(model::FlagOrigin origin);
Term term(model::MemoryArea area);
Term term(model::ExhaustionKind kind);
Term term(model::ThresholdSource source);

const std::string& file_name(const model::Recording& recording, model::FrameId frame);
// "com.shop.Cart.add"
std::string method_name(const model::Recording& recording, model::FrameId frame);
// "com.shop.Cart.add(Cart.java:42)"
std::string frame_label(const model::Recording& recording, model::FrameId frame);
std::string class_label(const model::Recording& recording, model::SiteId site);
std::string thread_label(const model::Recording& recording, model::StringId thread);
// "byte[] at com.shop.Cart.add(Cart.java:42) via java.util.Arrays.copyOf"
std::string site_label(const model::Recording& recording, model::SiteId site);
std::string group_label(const model::Recording& recording, const model::SiteGroup& group, model::Grouping grouping);

// "JDK 8, Parallel, 256 MB heap"
std::string jvm_label(const model::JvmInfo& jvm);

std::string lifetime_text(std::optional<model::Range> median, model::LifetimeUnit unit);
// The middle of a median that is known closely enough to be one number.
std::optional<double> lifetime_value(std::optional<model::Range> median, model::LifetimeUnit unit);

}  // namespace tenure::viewer
