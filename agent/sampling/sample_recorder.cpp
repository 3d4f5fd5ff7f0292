#include "agent/sampling/sample_recorder.h"

#include <algorithm>

#include "agent/clock.h"
#include "agent/hotspot/tlab_sampler.h"
#include "agent/jvmti/environment.h"

namespace tenure::agent {

using model::index_of;
using model::SampleId;

SampleRecorder::SampleRecorder(const hotspot::Vm& vm, hotspot::WeakSlots& slots, ExhaustionHandler on_exhaustion)
    : vm_(vm),
      slots_(slots),
      on_exhaustion_(on_exhaustion),
      names_(vm, journal_),
      tracker_(vm, slots),
      waiting_(slots.size()) {}

double SampleRecorder::interval() const noexcept {
  // Past half of any store, samples get rarer and heavier so fast that the store never fills.
  constexpr double kLeastRoom = 0.01;
  const double pressure = 0.5 / std::clamp(std::min(tracker_.room(), journal_.room()), kLeastRoom, 0.5);
  // A burst thins them gently: a few very heavy samples would spoil every estimate.
  const double burst =
      std::max(1.0, 2 * static_cast<double>(journal_.size()) / allowance_.load(std::memory_order_relaxed));
  return interval_.load(std::memory_order_relaxed) * burst * burst * pressure * pressure * pressure;
}

void SampleRecorder::lose(SampleId id) {
  tracker_.abandon(id);
  lost_.fetch_add(1, std::memory_order_relaxed);
}

// Flattened, as GCC returns a small optional through memory and then stalls on reading it back.
[[gnu::flatten]] uint64_t SampleRecorder::on_sample(const hotspot::SampledAllocation& sample) noexcept try {
  const uint64_t began = now_ns();
  const std::optional<uint64_t> stack = names_.stack(sample.thread);
  const std::optional<uint32_t> thread = names_.thread_name(sample.thread);
  const std::optional<SampleId> id = stack && thread ? tracker_.track(sample.object, sample.size) : std::nullopt;
  if (!id) {
    lost_.fetch_add(1, std::memory_order_relaxed);
    return 0;
  }
  waiting_[index_of(*id)] = {
      .event = {.stack_key = *stack,
                .size = sample.size,
                .allocated_bytes = hotspot::TlabSampler::allocated_bytes(),
                .at_ns = began,
                .thread_key = *thread,
                .id = *id,
                // The cap keeps a descheduled thread from passing for a costly sample.
                .cost_ns = static_cast<uint16_t>(std::min<uint64_t>(now_ns() - began, UINT16_MAX)),
                .in_old = sample.outside_tlab && vm_.heap->space_of(sample.object) == model::Space::tenured,
                .outside_tlab = sample.outside_tlab},
      .interval = static_cast<float>(sample.interval),
      .counts_above = static_cast<uint32_t>(std::min<uint64_t>(sample.counts_above, UINT32_MAX))};
  return uint64_t{pauses_} << 32U | index_of(*id);
} catch (const std::bad_alloc&) {
  lost_.fetch_add(1, std::memory_order_relaxed);
  return 0;
}

template <class ClassKey>
void SampleRecorder::announce(SampleId id, uint64_t size, ClassKey class_key) try {
  Waiting& waiting = waiting_[index_of(id)];
  BirthEvent& event = waiting.event;
  if (event.size == 0) event.size = size;
  if (event.size <= waiting.counts_above) {
    tracker_.abandon(id);
    return;
  }
  const std::optional<uint64_t> key = class_key();
  event.class_key = key.value_or(0);
  event.weight = static_cast<float>(model::sample_weight(event.size, waiting.interval));
  if (key && journal_.add(event)) {
    tracker_.announce(id, event.weight, event.in_old);
  } else {
    lose(id);
  }
} catch (const std::bad_alloc&) {
  lose(id);
}

[[gnu::flatten]] void SampleRecorder::finish(SampleId id) {
  const char* object = tracker_.address(id);
  if (object == nullptr) {  // it died in a collection that posted no events
    announce(id, 0, [] { return 0; });
    return;
  }
  announce(id, vm_.objects.size(object), [&] { return names_.object_class(vm_.objects.klass(object)); });
}

void SampleRecorder::on_initialized(uint64_t ticket) noexcept {
  if (ticket >> 32U == pauses_) finish(SampleId{static_cast<uint32_t>(ticket)});
}

void SampleRecorder::finish_waiting_samples() {
  ++pauses_;
  for (const SampleId id : tracker_.fresh()) {
    if (tracker_.is_undecided(id)) finish(id);
  }
}

void SampleRecorder::finish_waiting_samples(jvmtiEnv* jvmti, JNIEnv* jni) {
  for (const SampleId id : tracker_.fresh()) {
    if (!tracker_.is_undecided(id)) continue;
    const LocalFrame frame(jni);
    jobject object = jni->NewLocalRef(slots_.handle(id));
    jlong size = 0;
    if (object != nullptr) jvmti->GetObjectSize(object, &size);
    announce(id, static_cast<uint64_t>(size), [&]() -> std::optional<uint64_t> {
      if (object == nullptr) return 0;
      ClassDefinition definition{model::mix(index_of(id) + 1),
                                 {.name = class_name(jvmti, jni->GetObjectClass(object))}};
      if (!definition.description.name.ends_with("[]"))
        definition.description.layout.instance_bytes = static_cast<uint32_t>(size);
      const uint64_t key = definition.key;
      return journal_.add(std::move(definition), 0) ? std::optional(key) : std::nullopt;
    });
  }
}

}  // namespace tenure::agent
