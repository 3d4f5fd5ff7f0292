#include "agent/hotspot/vm.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <format>

#include "agent/clock.h"
#include "agent/jvmti/environment.h"
#include "model/text.h"

namespace tenure::agent::hotspot {
namespace {

const ReleaseTraits& traits_of(jvmtiEnv* jvmti) {
  const std::string version = system_property(jvmti, "java.vm.specification.version");
  uint32_t release = 0;
  std::from_chars(version.data() + (version.starts_with("1.") ? 2 : 0), version.data() + version.size(), release);
  const auto* traits = std::ranges::find(kReleases, release, &ReleaseTraits::release);
  if (traits == kReleases.end())
    throw Unsupported(std::format("this is JDK {}; Tenure works with JDK 8, 11, 17, 21 and 25", release));
  return *traits;
}

}  // namespace

Vm::Vm(JavaVM* java_vm, jvmtiEnv* jvmti, JNIEnv* jni)
    : traits(traits_of(jvmti)),
      flags(structs),
      collector(collector_of(flags)),
      counters(structs),
      classes(structs, traits),
      objects(structs, flags, classes, jni),
      threads(structs, objects, java_vm, jvmti, jni),
      walker(structs, classes, traits),
      metaspace(counters) {
  if (!flags.is_on("UseTLAB")) throw Unsupported("this JVM runs with -XX:-UseTLAB, and Tenure samples through TLABs");
  const HeapSources sources{structs, flags, counters, threads, traits, walker.interpreter()};
  heap = collector == model::Collector::g1 ? make_g1_heap(sources) : make_generational_heap(sources, collector);
}

model::JvmInfo Vm::describe(jvmtiEnv* jvmti) const {
  // The program's arguments can hold secrets.
  const std::string command = system_property(jvmti, "sun.java.command");
  const model::HeapShape shape = heap->shape();
  cpu_set_t processors{};
  ::sched_getaffinity(0, sizeof processors, &processors);
  return {
      .pid = static_cast<uint32_t>(::getpid()),
      .agent_version = TENURE_VERSION,
      .java_release = traits.release,
      .vm_version = model::utf8_from_jvm(system_property(jvmti, "java.vm.version")),
      .main_class = model::utf8_from_jvm(command.substr(0, command.find(' '))),
      .collector = collector,
      .flags = flags.effective(),
      .started_unix_ms = nanoseconds_on(CLOCK_REALTIME) / 1'000'000,
      .has_counters = counters.exist(),
      .processors = static_cast<uint32_t>(CPU_COUNT(&processors)),
      .physical_memory_bytes = static_cast<uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)),
      .young_bytes_at_start = shape.eden.used + shape.survivor_bytes(),
      .tenured_bytes_at_start = shape.tenured.used,
      .eden_capacity_at_start = shape.eden.capacity,
      .options = flags.given(structs),
  };
}

void prepare_launch() { VmFlags(VmStructs()).set("FastTLABRefill", false); }

}  // namespace tenure::agent::hotspot
