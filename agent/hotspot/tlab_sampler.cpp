#include "agent/hotspot/tlab_sampler.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

#include "agent/clock.h"
#include "agent/hotspot/heap_vtable.h"
#include "model/random.h"
#include "model/units.h"

namespace tenure::agent::hotspot {
namespace {

// When an object does not fit, HotSpot either keeps the TLAB and calls `mem_allocate`, or asks
// `unsafe_max_tlab_alloc` for the room left, retires the TLAB and calls `allocate_new_tlab` for
// min(room, desired size + object). If that fails it too calls `mem_allocate`. Only the real
// `allocate_new_tlab` and `mem_allocate` can reach a safepoint.
using RoomFunction = size_t (*)(void* heap, Address thread);
using NewTlabFunction = Address (*)(void* heap, size_t words);
using SizedTlabFunction = Address (*)(void* heap, size_t least_words, size_t words, size_t* given_words);
using AllocateFunction = Address (*)(void* heap, size_t words, bool* overhead_limit_exceeded);

// Made once and never freed: a thread that waits for a GC inside a hook returns to it at any later time.
struct Layout {
  const Vm& vm;
  HeapVtable vtable;
  TlabFields tlab;
  bool zeroed = false;
  size_t least_tlab = 0;  // from JDK 11, HotSpot asks for no TLAB below this
  SlowPath path;
};
const Layout* layout = nullptr;

std::atomic<AllocationSink*> current_sink{nullptr};
std::atomic<uint64_t> current_run{0};
alignas(64) std::atomic<uint64_t> counted_bytes{0};

enum class Refill : uint8_t { none, fresh, from_kept_part, failed };

struct ThreadState {
  uint64_t run = 0;
  Address thread = nullptr;
  model::Random random;
  uint64_t counted_bytes = 0;
  uint64_t ticket = 0;

  // The TLAB as we left it.
  Address start = nullptr;
  Address end = nullptr;
  Address real_end = nullptr;
  uint64_t retired_bytes = 0;  // the thread's count, which leaves out this TLAB
  uint32_t collections = 0;
  bool ends_at_point = false;
  double interval = 0;

  // The object that did not fit.
  bool holds_point = false;
  size_t bytes_without_point = 0;

  // A refill under way.
  Refill refill = Refill::none;
  size_t room = 0;
  size_t desired = 0;              // HotSpot's own
  size_t asked = 0;                // what stands in its place
  std::optional<size_t> to_point;  // the TLAB's length after the object, if it is to end at a point
  double next_interval = 0;

  [[nodiscard]] Address tlab(Offset field) const { return pointer_at(thread, field); }

  [[nodiscard]] bool owns_tlab() const {
    return end != nullptr && tlab(layout->tlab.end) == end && tlab(layout->tlab.allocation_end) == end &&
           tlab(layout->tlab.start) == start && collections == layout->vm.heap->total_collections();
  }

  size_t draw_gap(double mean) {
    return static_cast<size_t>(random.exponential(mean)) & ~(layout->vm.objects.alignment() - 1);
  }

  void count_bytes() {
    const uint64_t now = layout->vm.threads.allocated_bytes(thread);
    if (now > counted_bytes) {
      hotspot::counted_bytes.fetch_add(now - std::exchange(counted_bytes, now), std::memory_order_relaxed);
    }
  }

  // The sink of this thread's run, if that is still on.
  [[nodiscard]] AllocationSink* sink() const { return run == current_run ? current_sink.load() : nullptr; }
};
thread_local ThreadState thread_state;

// An object has not fit the TLAB.
void begin_slow_path(ThreadState& state, Address thread, AllocationSink& sink) {
  if (state.run != current_run || state.thread != thread) {
    state = {.run = current_run,
             .thread = thread,
             .random = {model::mix(now_ns()) ^ reinterpret_cast<uintptr_t>(thread)},
             .counted_bytes = layout->vm.threads.allocated_bytes(thread)};
  }
  if (state.ticket != 0) sink.on_initialized(std::exchange(state.ticket, 0));
  state.count_bytes();
  state.next_interval = sink.interval();
  const bool ours = state.owns_tlab();
  state.holds_point = ours && state.ends_at_point;
  state.bytes_without_point = ours ? static_cast<size_t>(state.end - state.tlab(layout->tlab.top)) : 0;
  if (!ours) {
    state.interval = state.next_interval;
    state.end = state.real_end = nullptr;
  }
}

// The object's size is at most `most_bytes`, and is `size` unless that is 0.
void consider(ThreadState& state, Address object, size_t size, size_t most_bytes, bool outside_tlab) {
  // Distances have no memory, so where the TLAB did not end at a point a new draw is as good as the old one.
  const size_t point = state.holds_point ? 0 : state.bytes_without_point + state.draw_gap(state.interval);
  AllocationSink* sink = state.sink();
  if (point < most_bytes && sink != nullptr) {
    state.ticket = sink->on_sample({state.thread, object, size, point, state.interval, outside_tlab});
  }
  state.interval = state.next_interval;
}

void keep_back(const ThreadState& state) {
  if (state.real_end == state.end) return;
  layout->vm.objects.fill(state.end + layout->path.reserve_bytes, static_cast<size_t>(state.real_end - state.end));
}

void set_tlab(Address thread, Address start, Address top, Address end, uint64_t retired_bytes) {
  const TlabFields& tlab = layout->tlab;
  store(thread, tlab.start, start);
  store(thread, tlab.top, top);
  store(thread, tlab.end, end);
  store(thread, tlab.allocation_end, end);
  store(thread, tlab.retired_bytes, retired_bytes);
}

// Puts back the TLAB that HotSpot has retired on its way to us. Its top follows from what that added to the count.
bool revive_tlab(const ThreadState& state, Address thread) {
  if (state.run != current_run || state.thread != thread || state.end == nullptr ||
      state.tlab(layout->tlab.end) != nullptr)
    return false;
  const uint64_t used = load<uint64_t>(thread, layout->tlab.retired_bytes) - state.retired_bytes;
  if (state.collections != layout->vm.heap->total_collections() || used > static_cast<size_t>(state.end - state.start))
    return false;
  set_tlab(thread, state.start, state.start + used, state.end, state.retired_bytes);
  return true;
}

size_t on_room(void* heap, Address thread) {
  const auto real = layout->vtable.original<RoomFunction>(layout->path.room);
  AllocationSink* sink = current_sink;
  if (sink == nullptr) return real(heap, thread);
  ThreadState& state = thread_state;
  const bool revived = layout->vm.traits.retires_before_asking && revive_tlab(state, thread);
  begin_slow_path(state, thread, *sink);

  const TlabFields& tlab = layout->tlab;
  state.desired = load<size_t>(thread, tlab.desired_words) * kWordBytes;
  size_t most = state.desired;
  if (state.real_end != state.end) {
    state.refill = Refill::from_kept_part;
    most = state.room = static_cast<size_t>(state.real_end - state.tlab(tlab.top)) + layout->path.reserve_bytes;
    store<Address>(thread, tlab.end, nullptr);  // so that HotSpot finds nothing to retire
  } else {
    state.refill = Refill::fresh;
    if (revived) set_tlab(thread, nullptr, nullptr, nullptr, layout->vm.threads.allocated_bytes(thread));
    state.room = real(heap, thread) & ~(kWordBytes - 1);
  }
  const size_t to_point = state.draw_gap(state.next_interval) + layout->path.reserve_bytes;
  state.to_point = to_point < most ? std::optional(to_point) : std::nullopt;
  state.asked = std::max(std::min(to_point, most), layout->least_tlab);
  store(thread, tlab.desired_words, state.asked / kWordBytes);
  return state.room;
}

// Undoes what `on_room` wrote.
void restore_tlab(ThreadState& state) {
  store(state.thread, layout->tlab.desired_words, state.desired / kWordBytes);
  if (state.refill == Refill::from_kept_part) store(state.thread, layout->tlab.end, state.end);
  state.refill = Refill::failed;
}

// The next piece begins where the last object ended. HotSpot is left thinking that it had no refill.
Address take_kept_part(const ThreadState& state) {
  const TlabFields& tlab = layout->tlab;
  Address top = state.tlab(tlab.top);
  store(state.thread, tlab.retired_bytes, load<int64_t>(state.thread, tlab.retired_bytes) + (top - state.start));
  store(state.thread, tlab.refills, load<uint32_t>(state.thread, tlab.refills) - 1);
  return top;
}

// `bytes` is what HotSpot asks for, and becomes what it gets. `take` gets memory from the heap, and may get less.
template <class Take>
Address refill(ThreadState& state, size_t& bytes, Take take) {
  const bool fresh = state.refill == Refill::fresh;
  restore_tlab(state);

  const size_t size = bytes < state.room ? bytes - state.asked : 0;  // a clipped request hides it
  // A point so near that the request did not follow it needs the size; `on_allocate` is told that.
  if (size == 0 && state.to_point && state.to_point != state.asked) return nullptr;
  const bool at_point = state.to_point && size != 0;
  size_t whole = fresh && size != 0 ? std::min(state.room, state.desired + size) : state.room;
  const size_t piece = at_point ? size + *state.to_point : whole;
  const auto leaves_sliver = [&] { return whole > piece && whole - piece < Objects::kMinFillerBytes; };
  if (leaves_sliver() && !fresh) return nullptr;
  if (leaves_sliver()) whole = std::max(piece, layout->least_tlab);

  Address start = fresh ? take(whole) : take_kept_part(state);
  if (start == nullptr) return nullptr;
  bytes = whole < piece || leaves_sliver() ? whole : piece;
  state.refill = Refill::none;
  state.start = start;
  state.end = start + bytes - layout->path.reserve_bytes;
  state.real_end = start + whole - layout->path.reserve_bytes;
  state.collections = layout->vm.heap->total_collections();
  state.retired_bytes = load<uint64_t>(state.thread, layout->tlab.retired_bytes);
  state.ends_at_point = at_point && whole >= piece;
  // The filler's memory is cold, and a store to it would hold up all that follow.
  __builtin_prefetch(start + bytes, 1);
  consider(state, start, size, size != 0 ? size : bytes, false);
  keep_back(state);
  return start;
}

bool is_refilling(const ThreadState& state) {
  return state.refill == Refill::fresh || state.refill == Refill::from_kept_part;
}

Address on_new_tlab(void* heap, size_t words) {
  const auto real = layout->vtable.original<NewTlabFunction>(SlowPath::kNewTlab);
  ThreadState& state = thread_state;
  if (!is_refilling(state)) return real(heap, words);
  size_t bytes = words * kWordBytes;
  return refill(state, bytes, [&](size_t whole) { return real(heap, whole / kWordBytes); });
}

Address on_sized_tlab(void* heap, size_t least_words, size_t words, size_t* given_words) {
  const auto real = layout->vtable.original<SizedTlabFunction>(SlowPath::kNewTlab);
  ThreadState& state = thread_state;
  if (!is_refilling(state)) return real(heap, least_words, words, given_words);
  size_t bytes = words * kWordBytes;
  Address start = refill(state, bytes, [&](size_t& whole) {
    Address taken = real(heap, least_words, whole / kWordBytes, given_words);
    whole = *given_words * kWordBytes;
    return taken;
  });
  *given_words = start == nullptr ? 0 : bytes / kWordBytes;
  return start;
}

// For an object that would have fit the TLAB if it had its real length.
Address place_in_tlab(const ThreadState& state, size_t size) {
  const TlabFields& tlab = layout->tlab;
  Address object = state.tlab(tlab.top);
  store(state.thread, tlab.top, object + size);
  // The caller adds it, as for any object outside a TLAB.
  store(state.thread, tlab.retired_bytes, load<uint64_t>(state.thread, tlab.retired_bytes) - size);
  return object;
}

// The object that went around the TLAB has used up its point, or the stretch known to have none.
void end_tlab_at_new_point(ThreadState& state) {
  const TlabFields& tlab = layout->tlab;
  Address old_end = state.tlab(tlab.allocation_end);
  if (!state.owns_tlab()) state.end = state.real_end = old_end;
  if (old_end == nullptr) return;

  Address top = state.tlab(tlab.top);
  const auto free = static_cast<size_t>(state.real_end - top);
  const size_t gap = state.draw_gap(state.interval);
  state.start = state.tlab(tlab.start);
  state.end = gap + Objects::kMinFillerBytes <= free ? top + gap : state.real_end;
  state.collections = layout->vm.heap->total_collections();
  state.ends_at_point = gap < free;
  store(state.thread, tlab.end, state.end);
  store(state.thread, tlab.allocation_end, state.end);
  if (layout->zeroed) std::fill(top, state.end, 0);
  keep_back(state);
}

Address on_allocate(void* heap, size_t words, bool* overhead_limit_exceeded) {
  const auto real = layout->vtable.original<AllocateFunction>(layout->path.allocate);
  ThreadState& state = thread_state;
  if (is_refilling(state)) restore_tlab(state);
  const bool begun = std::exchange(state.refill, Refill::none) == Refill::failed && state.run == current_run;
  AllocationSink* sink = current_sink;
  Address thread = layout->vm.threads.current();
  if (sink == nullptr || thread == nullptr) return real(heap, words, overhead_limit_exceeded);
  if (!begun) begin_slow_path(state, thread, *sink);

  const size_t size = words * kWordBytes;
  const bool fits = state.owns_tlab() && size <= static_cast<size_t>(state.real_end - state.tlab(layout->tlab.top));
  Address object = fits ? place_in_tlab(state, size) : real(heap, words, overhead_limit_exceeded);

  sink = state.sink();
  if (object == nullptr) {
    using model::ExhaustionKind;
    if (sink != nullptr)
      sink->on_exhausted(*overhead_limit_exceeded ? ExhaustionKind::gc_overhead : ExhaustionKind::heap);
    return nullptr;
  }
  if (sink != nullptr && !fits) sink->on_placed(object, size);
  // Counted now, as the thread may never come back after a large one.
  state.counted_bytes += size;
  if (sink != nullptr) counted_bytes.fetch_add(size, std::memory_order_relaxed);
  consider(state, object, size, size, !fits);
  end_tlab_at_new_point(state);
  state.retired_bytes = load<uint64_t>(thread, layout->tlab.retired_bytes) + size;
  return object;
}

// The self-check needs a TLAB. Eden stays full for as long as a JNI critical section keeps the GC off.
void await_room_in_eden(const Heap& heap) {
  constexpr int kMostNaps = 400;
  const auto is_full = [](const auto& eden) { return eden.used + 64 * kKiB > eden.capacity; };
  for (int naps = 0; naps < kMostNaps && is_full(heap.shape().eden); ++naps)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

const Layout* checked_layout(const Vm& vm, const std::function<void()>& attach, const std::function<void()>& detach) {
  auto made =
      std::make_unique<Layout>(vm, HeapVtable(*vm.heap), TlabFields(vm.structs, vm.traits), vm.flags.is_on("ZeroTLAB"));
  constexpr int kTries = 20;
  std::optional<SlowPath> path;
  for (int i = 0; i < kTries && !path; ++i) {
    if (i > 0) {
      detach();
      await_room_in_eden(*vm.heap);
    }
    path = find_slow_path(made->vtable, vm.threads, made->tlab, vm.traits, attach);
  }
  self_check(path.has_value(), "the heap's allocation functions do not behave as expected");
  made->path = path.value_or(SlowPath{});
  if (vm.traits.refill_reports_size)
    made->least_tlab = align_up(vm.flags.number("MinTLABSize"), vm.objects.alignment()) + made->path.reserve_bytes;
  return made.release();
}

}  // namespace

TlabSampler::TlabSampler(const Vm& vm, const std::function<void()>& attach, const std::function<void()>& detach)
    : vm_(vm) {
  if (layout == nullptr) {
    layout = checked_layout(vm, attach, detach);
  } else {
    attach();
  }
}

void TlabSampler::prepare() {
  // The process's first use of our thread-local data takes the loader's lock, which a hook must never wait for.
  thread_state = {};
  if (vm_.traits.has_eden_shortcuts) shortcuts_.emplace(vm_.structs, vm_.flags, vm_.walker.interpreter());
  counted_bytes = 0;
}

void TlabSampler::start(AllocationSink& sink) {
  ++current_run;
  current_sink = &sink;
  // `on_room` relies on the other two, so it goes in last and comes out first.
  layout->vtable.replace(layout->path.allocate, &on_allocate);
  if (vm_.traits.refill_reports_size) {
    layout->vtable.replace(SlowPath::kNewTlab, &on_sized_tlab);
  } else {
    layout->vtable.replace(SlowPath::kNewTlab, &on_new_tlab);
  }
  layout->vtable.replace(layout->path.room, &on_room);
}

void TlabSampler::stop(const std::function<void()>& safepoint) {
  current_sink = nullptr;
  layout->vtable.restore(layout->path.room);
  shortcuts_.reset();
  safepoint();
  layout->vtable.restore(SlowPath::kNewTlab);
  layout->vtable.restore(layout->path.allocate);
}

uint64_t TlabSampler::allocated_bytes() { return counted_bytes.load(std::memory_order_relaxed); }

void TlabSampler::count_last_bytes(JNIEnv* jni) {
  ThreadState& state = thread_state;
  if (state.sink() == nullptr || state.thread != layout->vm.threads.of(jni)) return;
  state.count_bytes();
  state.run = 0;  // the native thread may come back as another Java thread
}

}  // namespace tenure::agent::hotspot
