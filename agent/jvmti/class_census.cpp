#include "agent/jvmti/class_census.h"

#include <algorithm>
#include <span>
#include <utility>

#include "agent/clock.h"
#include "agent/jvmti/environment.h"
#include "model/units.h"

namespace tenure::agent {
namespace {

constexpr size_t kMaxLoaderTypes = 128;
constexpr const char* kBootLoader = "(boot)";

// The time in which this thread has not run.
class Waiting {
 public:
  explicit Waiting(std::chrono::nanoseconds patience) : deadline_(now_ns() + static_cast<uint64_t>(patience.count())) {}
  [[nodiscard]] bool is_too_long() const {
    const uint64_t now = now_ns();
    return now > deadline_ && now > deadline_ + (nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_at_start_);
  }

 private:
  uint64_t deadline_;
  uint64_t cpu_at_start_ = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
};

std::string loader_type(jvmtiEnv* jvmti, JNIEnv* jni, jobject loader) {
  if (loader == nullptr) return kBootLoader;
  jclass type = jni->GetObjectClass(loader);
  std::string name = class_name(jvmti, type);
  jni->DeleteLocalRef(type);
  return name;
}

// The same sum that BufferPoolMXBean reports, without loading the management classes.
std::optional<uint64_t> direct_buffer_bytes(jvmtiEnv* jvmti, JNIEnv* jni, jclass bits) {
  jint count = 0;
  jfieldID* list = nullptr;
  if (jvmti->GetClassFields(bits, &count, &list) != JVMTI_ERROR_NONE) return std::nullopt;
  const JvmtiMemory<jfieldID> fields(list, {jvmti});
  for (jfieldID field : std::span(list, static_cast<size_t>(count))) {
    char* name = nullptr;
    char* type = nullptr;
    if (jvmti->GetFieldName(bits, field, &name, &type, nullptr) != JVMTI_ERROR_NONE) continue;
    const JvmtiMemory<char> owned_name(name, {jvmti});
    const JvmtiMemory<char> owned_type(type, {jvmti});
    if (std::string_view(name) != "reservedMemory" && std::string_view(name) != "RESERVED_MEMORY") continue;
    if (std::string_view(type) == "J") return jni->GetStaticLongField(bits, field);
    jobject atomic = jni->GetStaticObjectField(bits, field);
    if (atomic != nullptr) return jni->GetLongField(atomic, jni->GetFieldID(jni->GetObjectClass(atomic), "value", "J"));
  }
  return std::nullopt;
}

}  // namespace

ClassCensus::History& ClassCensus::history_of(const std::string& loader_type) {
  return types_[types_.size() < kMaxLoaderTypes || types_.contains(loader_type) ? loader_type : "(other)"];
}

void ClassCensus::on_class_prepared(jvmtiEnv* jvmti, JNIEnv* jni, jclass type) {
  jobject loader = nullptr;
  if (jvmti->GetClassLoader(type, &loader) != JVMTI_ERROR_NONE) return;
  const std::string name = loader_type(jvmti, jni, loader);
  const std::scoped_lock lock(mutex_);
  ++history_of(name).linked;
}

void ClassCensus::restart() {
  const std::scoped_lock lock(mutex_);
  types_.clear();
  started_ = false;
}

void ClassCensus::on_unloading_collection() {
  const std::scoped_lock lock(mutex_);
  for (auto& [name, history] : types_) history.linked_before_unloading = history.linked;
}

std::optional<ClassCensus::Result> ClassCensus::take(jvmtiEnv* jvmti, JNIEnv* jni, std::chrono::nanoseconds patience) {
  const Waiting waiting(patience);
  constexpr jint kMostLocalReferences = 65536;
  const LocalFrame frame(jni, kMostLocalReferences);
  // Read first: a class that is linked meanwhile must not look unloaded.
  std::unique_lock lock(mutex_);
  std::map<std::string, History> before = types_;
  lock.unlock();

  jint count = 0;
  jclass* list = nullptr;
  if (jvmti->GetLoadedClasses(&count, &list) != JVMTI_ERROR_NONE) return std::nullopt;
  const JvmtiMemory<jclass> classes(list, {jvmti});

  Result result{.direct_buffer_bytes = 0};
  std::map<std::string, Live> live;
  // A tag tells loaders apart without giving them a hash code, which would revoke their biased locks.
  std::vector<std::pair<jobject, Live*>> tagged{{nullptr, &live[kBootLoader]}};
  tagged[0].second->loaders = 1;
  for (jclass type : std::span(list, static_cast<size_t>(count))) {
    if (waiting.is_too_long()) break;
    jint status = 0;
    jobject loader = nullptr;
    jlong tag = 0;
    if (jvmti->GetClassStatus(type, &status) != JVMTI_ERROR_NONE || (status & JVMTI_CLASS_STATUS_ARRAY) != 0) continue;
    jvmti->GetClassLoader(type, &loader);
    if (loader != nullptr && jvmti->GetTag(loader, &tag) == JVMTI_ERROR_NONE && tag == 0) {
      tag = static_cast<jlong>(tagged.size());
      jvmti->SetTag(loader, tag);
      tagged.emplace_back(loader, &live[loader_type(jvmti, jni, loader)]);
      ++tagged.back().second->loaders;
    } else if (loader != nullptr) {
      jni->DeleteLocalRef(loader);
    } else if ((status & JVMTI_CLASS_STATUS_INITIALIZED) != 0 && class_name(jvmti, type) == "java.nio.Bits") {
      result.direct_buffer_bytes = direct_buffer_bytes(jvmti, jni, type);
    }
    Live& counts = *tagged.at(static_cast<size_t>(tag)).second;
    ++counts.classes;
    if ((status & JVMTI_CLASS_STATUS_PREPARED) != 0) ++counts.linked;
  }
  for (const auto& [loader, counts] : std::span(tagged).subspan(1)) jvmti->SetTag(loader, 0);
  if (waiting.is_too_long()) return std::nullopt;

  lock.lock();
  if (!std::exchange(started_, true)) {
    types_.clear();
    for (const auto& [name, counts] : live) history_of(name).at_start = counts;
    before = types_;
  }
  for (const auto& [name, counts] : live) before.try_emplace(name);
  for (const auto& [name, history] : before) {
    const Live& now = live[name];
    const uint64_t unloaded = excess(history.at_start.linked + history.linked, now.linked);
    result.loaders.push_back({name, now.loaders, now.classes, unloaded,
                              excess(now.classes + unloaded, history.at_start.classes),
                              excess(history.linked_before_unloading, unloaded)});
  }
  std::ranges::sort(result.loaders, std::greater{}, &model::LoaderType::live_classes);
  result.loaders.resize(std::min(result.loaders.size(), kMaxLoaderTypes));
  return result;
}

}  // namespace tenure::agent
