#include "agent/hotspot/vm_flags.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <string>

namespace tenure::agent::hotspot {
namespace {

using model::FlagOrigin;

constexpr auto kGcFlags = std::to_array<std::string_view>({
    "AlwaysTenure",
    "CMSInitiatingOccupancyFraction",
    "CMSTriggerRatio",
    "CMSYoungGenPerWorker",
    "CompressedClassSpaceSize",
    "DisableExplicitGC",
    "ExitOnOutOfMemoryError",
    "ExplicitGCInvokesConcurrent",
    "G1HeapRegionSize",
    "G1MaxNewSizePercent",
    "G1NewSizePercent",
    "G1ReservePercent",
    "GCTimeRatio",
    "InitialHeapSize",
    "InitialSurvivorRatio",
    "InitialTenuringThreshold",
    "InitiatingHeapOccupancyPercent",
    "MaxGCPauseMillis",
    "MaxHeapSize",
    "MaxMetaspaceFreeRatio",
    "MaxMetaspaceSize",
    "MaxNewSize",
    "MaxTenuringThreshold",
    "MetaspaceSize",
    "MinHeapFreeRatio",
    "MinMetaspaceExpansion",
    "MinMetaspaceFreeRatio",
    "MinSurvivorRatio",
    "NeverTenure",
    "NewRatio",
    "NewSize",
    "ObjectAlignmentInBytes",
    "OldSize",
    "ParallelGCThreads",
    "PretenureSizeThreshold",
    "SurvivorRatio",
    "TargetSurvivorRatio",
    "UseAdaptiveSizePolicy",
    "UseCMSInitiatingOccupancyOnly",
    "UseCompressedOops",
});

FlagOrigin origin_of(uint32_t bits) {
  constexpr std::array kOrigins{FlagOrigin::by_default, FlagOrigin::command_line, FlagOrigin::environment,
                                FlagOrigin::file,       FlagOrigin::management,   FlagOrigin::ergonomic};
  const uint32_t origin = bits & 0xFU;
  return origin < kOrigins.size() ? kOrigins.at(origin) : FlagOrigin::other;
}

}  // namespace

VmFlags::Type VmFlags::type_of(Address entry, Offset type_offset, bool typed_by_name) {
  // In the order of the enumeration that replaced the names.
  constexpr auto kTypes = std::to_array<std::pair<std::string_view, Type>>({{"bool", Type::boolean},
                                                                            {"int", Type::int32},
                                                                            {"uint", Type::uint32},
                                                                            {"intx", Type::int64},
                                                                            {"uintx", Type::uint64},
                                                                            {"uint64_t", Type::uint64},
                                                                            {"size_t", Type::uint64},
                                                                            {"double", Type::real}});
  for (size_t i = 0; i < kTypes.size(); ++i) {
    const auto& [name, type] = kTypes.at(i);
    if (typed_by_name ? name == pointer_at(entry, type_offset) : i == load<uint32_t>(entry, type_offset)) return type;
  }
  return Type::text;
}

VmFlags::VmFlags(const VmStructs& structs) {
  const Offset name = structs.offset({"Flag::_name", "JVMFlag::_name"});
  const Offset type = structs.offset({"Flag::_type", "JVMFlag::_type"});
  const Offset value = structs.offset({"Flag::_addr", "JVMFlag::_addr"});
  const Offset origin = structs.offset({"Flag::_flags", "JVMFlag::_flags"});
  const Offset stride = structs.size({"Flag", "JVMFlag"});
  const auto count = load<size_t>(structs.address({"Flag::numFlags", "JVMFlag::numFlags"}));
  Address entry = pointer_at(structs.address({"Flag::flags", "JVMFlag::flags"}));
  for (size_t i = 0; i < count; ++i, entry += stride) {
    if (pointer_at(entry, name) == nullptr || pointer_at(entry, value) == nullptr) continue;
    all_names_.append(pointer_at(entry, name)).append(" ");
    // The type comes first while it is a name, and last once it is a number.
    const Type kind = type_of(entry, type, type < name);
    if (kind != Type::text)
      entries_.push_back({pointer_at(entry, name), kind, pointer_at(entry, value), entry + origin});
  }
}

const VmFlags::Entry* VmFlags::find(std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, &Entry::name);
  return found == entries_.end() ? nullptr : &*found;
}

uint64_t VmFlags::bits_of(const Entry& entry) {
  switch (entry.type) {
    case Type::boolean: return load<uint8_t>(entry.value);
    case Type::int32: return static_cast<uint64_t>(int64_t{load<int32_t>(entry.value)});
    case Type::uint32: return load<uint32_t>(entry.value);
    default: return load<uint64_t>(entry.value);
  }
}

uint64_t VmFlags::number(std::string_view name) const {
  const Entry* entry = find(name);
  return entry == nullptr ? 0 : bits_of(*entry);
}

void VmFlags::set(std::string_view name, bool on) const {
  if (const Entry* entry = find(name)) store(entry->value, 0, on);
}

std::vector<std::string> VmFlags::given(const VmStructs& structs) const {
  std::vector<std::string> options;
  const auto add = [&](std::string_view list, std::string_view count, const std::string& prefix) {
    const auto size = load<uint32_t>(structs.address(count));
    for (const char* word : std::span(load<const char**>(structs.address(list)), size)) {
      const std::string option = prefix + word;
      const size_t name = std::min(option.find_first_not_of("+-", 4), option.size());
      const bool numeric = option.starts_with("-XX:") && find(option.substr(name, option.find('=') - name)) != nullptr;
      if (numeric || option.starts_with("-Xms") || option.starts_with("-Xmx") || option.starts_with("-Xmn"))
        options.push_back(option);
    }
  };
  add("Arguments::_jvm_flags_array", "Arguments::_num_jvm_flags", "-XX:");
  add("Arguments::_jvm_args_array", "Arguments::_num_jvm_args", "");
  return options;
}

std::vector<model::Flag> VmFlags::effective() const {
  std::vector<model::Flag> flags;
  for (const Entry& entry : entries_) {
    const auto origin_bits = load<uint32_t>(entry.origin);
    const FlagOrigin origin = origin_of(origin_bits);
    if (origin == FlagOrigin::by_default && !std::ranges::contains(kGcFlags, entry.name)) continue;
    const uint64_t bits = bits_of(entry);
    std::string value = std::to_string(bits);
    if (entry.type == Type::boolean) value = bits != 0 ? "true" : "false";
    if (entry.type == Type::int32 || entry.type == Type::int64) value = std::to_string(static_cast<int64_t>(bits));
    if (entry.type == Type::real) value = std::to_string(std::bit_cast<double>(bits));
    flags.push_back({std::string(entry.name), value, origin});
  }
  return flags;
}

}  // namespace tenure::agent::hotspot
