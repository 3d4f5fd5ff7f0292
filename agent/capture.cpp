#include "agent/capture.h"

#include <utility>

#include "agent/clock.h"
#include "agent/jvmti/environment.h"
#include "model/sampling_cost.h"
#include "model/units.h"

namespace tenure::agent {
namespace {

// Each slot costs every GC a nanosecond or two. A fixed interval cannot adapt to fewer, so it gets more.
constexpr size_t kAdaptiveSlots = 20480;
constexpr size_t kFixedSlots = 40960;

void on_exhaustion(model::ExhaustionKind kind) noexcept try {
  Host::get().mailbox.post_exhaustion(kind);
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the JVM reports the error by itself
}

}  // namespace

Capture::Capture(Host& host, JNIEnv* jni, hotspot::TlabSampler& sampler, const Options& options,
                 model::Profile& profile)
    : host_(host),
      jni_(jni),
      sampler_(sampler),
      fixed_interval_(options.interval),
      profile_(profile),
      started_ns_(now_ns()),
      process_cpu_at_start_ns_(nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID)),
      slots_(host.vm->structs, host.jvmti, jni, options.interval ? kFixedSlots : kAdaptiveSlots),
      recorder_(*host.vm, slots_, on_exhaustion),
      observer_(*host.vm, recorder_, started_ns_),
      reader_(profile, started_ns_) {
  recorder_.set_rate(fixed_interval_ ? SamplingRate{static_cast<double>(*fixed_interval_)}
                                     : RateControl::first(profile.jvm().eden_capacity_at_start));
  sampler_.prepare();
  host_.pause_observer = &observer_;
  host_.set_events(true);
  sampler_.start(recorder_);
  running_ = true;
}

Capture::~Capture() { stop(); }

void Capture::stop() {
  if (!std::exchange(running_, false)) return;
  // In this order no sample is taken whose pause goes unseen, and after the safepoint no callback is running.
  sampler_.stop([this] {
    host_.set_events(false);
    host_.pause_observer = nullptr;
    pass_safepoint(host_.jvmti);
  });
  recorder_.finish_waiting_samples(host_.jvmti, jni_);
  observer_.catch_up();
}

uint64_t Capture::elapsed_us() const { return (now_ns() - started_ns_) / 1000; }

size_t Capture::collect() {
  const size_t events = recorder_.journal().size();
  if (events > 0) {
    const uint64_t began = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
    recorder_.journal().drain(reader_);
    reading_ns_ += nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - began;
    observer_.ask_to_forget(reader_.wish_to_forget());
  }
  model::Totals& totals = profile_.totals();
  totals.elapsed_us = elapsed_us();
  totals.allocated_bytes = hotspot::TlabSampler::allocated_bytes();
  totals.lost_samples = recorder_.lost_samples();
  totals.hook_cpu_us = reader_.hook_ns() / 1000;
  totals.in_pause_us = reader_.in_pause_ns() / 1000;
  totals.agent_thread_cpu_us = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) / 1000;
  totals.process_cpu_us = (nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) - process_cpu_at_start_ns_) / 1000;
  if (!fixed_interval_) steer();
  return events;
}

void Capture::steer() {
  const model::Totals& totals = profile_.totals();
  const uint64_t eden_bytes = profile_.history().empty() ? profile_.jvm().eden_capacity_at_start
                                                         : profile_.history().back().measured.after.eden.capacity;
  const uint64_t fixed_ns = reader_.in_pause_ns() + totals.young_collections * model::kUntimedPauseNs +
                            excess(totals.agent_thread_cpu_us * 1000, reading_ns_);
  recorder_.set_rate(rate_.next({.at_ns = totals.elapsed_us * 1000,
                                 .process_cpu_ns = totals.process_cpu_us * 1000,
                                 .hook_cpu_ns = reader_.hook_ns(),
                                 .reading_cpu_ns = reading_ns_,
                                 .allocated_bytes = totals.allocated_bytes,
                                 .samples = totals.samples,
                                 .fixed_cpu_ns = fixed_ns},
                                eden_bytes));
}

}  // namespace tenure::agent
