#include "agent/hotspot/vm_structs.h"

#include <dlfcn.h>

#include <bit>
#include <format>
#include <string>

namespace tenure::agent::hotspot {
namespace {

// By its soname: a program that embeds the JVM may have loaded it privately.
const char* exported(const std::string& name) {
  static void* const libjvm = ::dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
  const void* symbol = libjvm == nullptr ? nullptr : ::dlsym(libjvm, name.c_str());
  if (symbol == nullptr) throw Unsupported("this JVM is not HotSpot: it does not export " + name);
  return static_cast<const char*>(symbol);
}

// The tables are self-describing: other exports give each column's offset.
class Table {
 public:
  explicit Table(const std::string& kind) : prefix_("gHotSpotVM" + kind) {}

  [[nodiscard]] Offset column(const std::string& name) const { return number(name + "Offset"); }

  template <class Visit>
  void for_each(Offset name_column, Visit visit) const {
    const Offset stride = number("ArrayStride");
    for (Address row = pointer_at(exported(prefix_ + "s")); pointer_at(row, name_column) != nullptr; row += stride) {
      visit(row, pointer_at(row, name_column));
    }
  }

 private:
  [[nodiscard]] Offset number(const std::string& name) const {
    return load<Offset>(exported(prefix_ + "Entry" + name));
  }

  std::string prefix_;
};

}  // namespace

void self_check(bool holds, std::string_view what) {
  if (!holds) throw Unsupported(std::format("this JVM failed the self-check: {}", what));
}

const void* libjvm_anchor() { return exported("gHotSpotVMStructs"); }

VmStructs::VmStructs() {
  const Table structs("Struct");
  const Offset field = structs.column("FieldName");
  const Offset is_static = structs.column("IsStatic");
  const Offset address = structs.column("Address");
  const Offset offset = structs.column("Offset");
  structs.for_each(structs.column("TypeName"), [&](Address row, const char* type) {
    fields_.push_back(
        {type, pointer_at(row, field), load<uint64_t>(row, load<int32_t>(row, is_static) != 0 ? address : offset)});
  });

  const Table types("Type");
  const Offset size = types.column("Size");
  types.for_each(types.column("TypeName"),
                 [&](Address row, const char* name) { types_.push_back({nullptr, name, load<uint64_t>(row, size)}); });

  const Table integers("IntConstant");
  const Offset integer = integers.column("Value");
  integers.for_each(integers.column("Name"), [&](Address row, const char* name) {
    constants_.push_back({nullptr, name, static_cast<uint64_t>(int64_t{load<int32_t>(row, integer)})});
  });

  const Table longs("LongConstant");
  const Offset value = longs.column("Value");
  longs.for_each(longs.column("Name"), [&](Address row, const char* name) {
    constants_.push_back({nullptr, name, load<uint64_t>(row, value)});
  });
}

std::optional<uint64_t> VmStructs::find(const std::vector<Entry>& entries, Names names) {
  for (const std::string_view name : names) {
    const size_t colons = name.rfind("::");
    for (const Entry& entry : entries) {
      if (*(entry.type == nullptr ? entry.name : entry.type) != name.front()) continue;
      if (entry.type == nullptr ? name == entry.name
                                : name.substr(0, colons) == entry.type && name.substr(colons + 2) == entry.name) {
        return entry.value;
      }
    }
  }
  return std::nullopt;
}

uint64_t VmStructs::require(const std::vector<Entry>& entries, Names names) {
  const std::optional<uint64_t> value = find(entries, names);
  if (!value) self_check(false, std::format("it does not describe {}", *names.begin()));
  return value.value_or(0);
}

Address VmStructs::address(Names names) const { return std::bit_cast<Address>(require(fields_, names)); }

std::optional<int64_t> VmStructs::constant(Names names) const { return find(constants_, names); }

}  // namespace tenure::agent::hotspot
