#include "model/jvm_info.h"

#include <algorithm>
#include <charconv>

namespace tenure::model {

const Flag* JvmInfo::flag(std::string_view name) const {
  const auto found = std::ranges::find(flags, name, &Flag::name);
  return found == flags.end() ? nullptr : &*found;
}

uint64_t JvmInfo::number(std::string_view name, uint64_t fallback) const {
  const Flag* found = flag(name);
  if (found == nullptr) return fallback;
  const std::string& text = found->value;
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  std::from_chars(text.data(), text.data() + text.size(), fallback);
  return fallback;
}

std::string_view name_of(Collector collector) {
  switch (collector) {
    case Collector::serial: return "Serial";
    case Collector::parallel: return "Parallel";
    case Collector::cms: return "CMS";
    case Collector::g1: return "G1";
    default: return "unknown";
  }
}

}  // namespace tenure::model
