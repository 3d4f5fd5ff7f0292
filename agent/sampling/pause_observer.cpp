#include "agent/sampling/pause_observer.h"

#include <array>
#include <utility>

#include "agent/clock.h"
#include "agent/hotspot/tlab_sampler.h"
#include "model/units.h"

namespace tenure::agent {

using model::Measured;
using model::PauseKind;

namespace {

// The JVM's last resort has freed nothing. With -XX:+ExitOnOutOfMemoryError it now leaves without a word to us.
bool is_out_of_metaspace(const Measured& measured) {
  const bool last_resort = measured.cause == "Last ditch collection" ||
                           measured.cause == "Metadata GC Clear Soft References" ||
                           (measured.cause == "Metadata GC Threshold" && measured.full_collections > 1);
  const std::optional<uint64_t> before = measured.before ? measured.before->metaspace_used : std::nullopt;
  return last_resort && before && measured.after.metaspace_used >= before;
}

}  // namespace

PauseObserver::PauseObserver(hotspot::Vm& vm, SampleRecorder& recorder, uint64_t started_ns)
    : vm_(vm),
      recorder_(recorder),
      cause_(vm.counters["sun.gc.cause"]),
      last_cause_(vm.counters["sun.gc.lastCause"]),
      started_ns_(started_ns),
      counts_(vm.heap->counts()),
      total_collections_(vm.heap->total_collections()),
      tenured_bytes_(vm.heap->shape().tenured.used) {}

// Fills in the collections since the last call, and their cause.
void PauseObserver::count(Measured& measured) {
  const hotspot::CollectionCounts before = std::exchange(counts_, vm_.heap->counts());
  measured.young_collections = counts_.young - before.young;
  measured.full_collections = counts_.full - before.full;
  // Most collectors have already moved the cause to "last" when they finish.
  const bool current = measured.pause_us && cause_.text() != "No GC";
  const std::string_view cause = current ? cause_.text() : last_cause_.text();
  if (!cause.empty() && (current || counts_ != before)) measured.cause = cause;
}

void PauseObserver::report_unseen_collections(bool in_pause) {
  if (vm_.heap->counts() == counts_) return;
  PauseEvent event;
  Measured& measured = event.measured;
  count(measured);
  // Between its pauses G1 counts only the end of a marking cycle, which moves nothing.
  if (vm_.collector == model::Collector::g1 && measured.full_collections == 0 && !fell_behind_) return;
  measured.kind = measured.full_collections > 0 ? PauseKind::full : PauseKind::young;
  measured.start_us = (now_ns() - started_ns_) / 1000;
  measured.allocated_bytes = hotspot::TlabSampler::allocated_bytes();
  measured.after = vm_.heap->shape();
  report(std::move(event), in_pause);
}

void PauseObserver::on_start() noexcept try {
  const uint64_t entered = now_ns();
  open_.reset();
  recorder_.finish_waiting_samples();
  const bool after_unseen = vm_.heap->total_collections() != total_collections_;
  // With the agent's thread this far behind, the pause is left to be counted later.
  if (!recorder_.journal().has_room_for_pause()) {
    fell_behind_ = true;
    return;
  }
  report_unseen_collections(true);
  fell_behind_ = false;

  Open& open = open_.emplace(Open{.after_unseen = after_unseen});
  Measured& measured = open.event.measured;
  measured.start_us = (entered - started_ns_) / 1000;
  measured.allocated_bytes = hotspot::TlabSampler::allocated_bytes();
  vm_.heap->begin_pause(measured);
  vm_.metaspace.begin_pause();
  if (measured.before) measured.direct_bytes = excess(measured.before->tenured.used, tenured_bytes_);
  open.began_ns = now_ns();
  open.event.cost_ns = open.began_ns - entered;
} catch (const std::bad_alloc&) {
  open_.reset();
}

// The thread that asked is still waiting inside Runtime.gc.
uint64_t PauseObserver::find_requester() {
  for (const char* thread : vm_.threads.all()) {
    std::array<hotspot::MachineFrame, 1> top{};
    if (!vm_.walker.walk(thread, 0, top).frames.empty() &&
        vm_.classes.is_method(vm_.walker.method_of(top[0]), "java/lang/Runtime", "gc")) {
      return recorder_.names().stack(thread).value_or(0);
    }
  }
  return 0;
}

void PauseObserver::on_finish() noexcept try {
  const uint64_t entered = now_ns();
  std::optional<Open> open = std::exchange(open_, std::nullopt);
  total_collections_ = vm_.heap->total_collections();
  if (!open) {
    recorder_.names().end_pause(true);
    return;
  }
  Measured& measured = open->event.measured;
  measured.pause_us = (entered - open->began_ns) / 1000;
  count(measured);
  const bool happened = vm_.heap->end_pause(measured);
  recorder_.names().end_pause(!happened || open->after_unseen || measured.kind != PauseKind::young);
  if (!happened) return;

  vm_.metaspace.end_pause(measured);
  if (measured.cause == "System.gc()" || (!measured.cause && measured.kind == PauseKind::full)) {
    open->event.requester_key = find_requester();
  }
  open->event.cost_ns += now_ns() - entered;
  const bool out_of_metaspace = is_out_of_metaspace(measured);
  report(std::move(open->event), true);
  if (out_of_metaspace) recorder_.on_exhausted(model::ExhaustionKind::metaspace);
} catch (const std::bad_alloc&) {
  fell_behind_ = true;
}

void PauseObserver::report(PauseEvent event, bool in_pause) {
  const uint64_t entered = now_ns();
  const bool only_young = event.measured.kind == PauseKind::young && event.measured.pause_us.has_value();
  tenured_bytes_ = event.measured.after.tenured.used;
  event.fates = recorder_.tracker().observe(in_pause, only_young);
  event.forget = forget_.exchange(Forget::nothing, std::memory_order_relaxed);
  recorder_.names().forget(event.forget);
  event.cost_ns += now_ns() - entered;
  const size_t bytes = sizeof event + event.fates.capacity() * sizeof(model::Fate);
  recorder_.journal().add(std::move(event), bytes);
}

}  // namespace tenure::agent
