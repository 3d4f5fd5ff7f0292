#include "agent/session.h"

#include <thread>

#include "agent/capture.h"
#include "agent/log.h"
#include "agent/memory_survey.h"
#include "agent/transport/file_sink.h"
#include "agent/transport/server.h"
#include "model/pinned.h"

namespace tenure::agent {
namespace {

using namespace std::chrono_literals;
using model::EndReason;

// Makes the calling thread a Java thread for as long as it lives.
class JavaThread : Pinned {
 public:
  explicit JavaThread(JavaVM* vm) : vm_(vm) {}
  ~JavaThread() { detach(); }

  void attach() {
    std::string name = "Tenure agent";
    JavaVMAttachArgs arguments{JNI_VERSION_1_6, name.data(), nullptr};
    vm_->AttachCurrentThreadAsDaemon(&jni_, &arguments);
  }
  void detach() {
    if (std::exchange(jni_, nullptr) != nullptr) vm_->DetachCurrentThread();
  }
  [[nodiscard]] JNIEnv* jni() const {
    if (jni_ == nullptr) throw hotspot::Unsupported("this JVM has no room for one more thread");
    return static_cast<JNIEnv*>(jni_);
  }

 private:
  JavaVM* vm_;
  void* jni_ = nullptr;
};

model::JvmInfo describe(const Host& host, bool attached) {
  model::JvmInfo jvm = host.vm->describe(host.jvmti);
  jvm.attached = attached;
  return jvm;
}

// Well before the journal is crowded, but seldom: each waking can hold up one of the service's requests.
std::chrono::milliseconds next_rest(std::chrono::milliseconds last, size_t events) {
  constexpr int64_t kWantedEvents = 1000;
  const auto paced = last * kWantedEvents / std::max(static_cast<int64_t>(events), kWantedEvents / 2);
  return std::clamp<std::chrono::milliseconds>(paced, 5ms, 500ms);
}

class Session : Pinned {
 public:
  Session(Host& host, JNIEnv* jni, hotspot::TlabSampler& sampler, SessionPlan& plan)
      : host_(host),
        jni_(jni),
        ends_with_viewers_(plan.attached && !plan.file),
        profile_(describe(host, plan.attached), host.vm->flags.all_names()),
        capture_(host, jni, sampler, plan.options, profile_),
        server_(std::exchange(plan.endpoint, std::nullopt), profile_,
                [this](const model::Request& request) { serve(request); }) {
    if (plan.file) file_.emplace(profile_, plan.options, std::move(plan.file));
    host_.classes.restart();
    host_.mailbox.open([this] { server_.wake(); });
  }
  ~Session() { host_.mailbox.close(); }

  void run() {
    const Clock::time_point started = Clock::now();
    std::chrono::milliseconds rest = 10ms;
    for (;;) {
      const Mailbox::Mail mail = host_.mailbox.take();
      const size_t events = collect();
      if (!mail.exhaustions.empty()) record_exhaustion(mail.exhaustions);
      if (mail.exit != Mailbox::Exit::none) finish_for_exit(mail.exit);
      host_.mailbox.acknowledge();

      const Clock::time_point now = Clock::now();
      // The file comes first: a survey waits out every pause, and a JVM in trouble has many.
      if (file_) file_->pump(now);
      if (now >= next_survey_) survey(200ms);
      server_.pump(now);
      rest = next_rest(rest, events);
      server_.run_for(rest);

      constexpr auto kFirstViewerWait = 10s;
      if (ends_with_viewers_ && server_.viewers() == 0 &&
          (server_.has_had_viewer() || now - started > kFirstViewerWait))
        return;
    }
  }

  // After a failure of our own.
  void give_up(const std::string& reason) {
    capture_.stop();
    finish({EndReason::failed, reason});
  }

 private:
  size_t collect() {
    const size_t events = capture_.collect();
    const uint64_t unloadings = profile_.totals().full_collections + profile_.totals().marking_cycles;
    if (std::exchange(unloadings_, unloadings) != unloadings) host_.classes.on_unloading_collection();
    return events;
  }

  // Without `patience` it makes no call into the JVM, and so never waits for a safepoint.
  void survey(std::optional<Clock::duration> patience) {
    const Clock::time_point began = Clock::now();
    std::optional<ClassCensus::Result> classes;
    if (patience) classes = host_.classes.take(host_.jvmti, jni_, *patience);
    if (classes) classes_ = *classes;
    model::MemoryMap map = survey_memory(*host_.vm);
    map.at_us = capture_.elapsed_us();
    map.loaders = classes_.loaders;
    map.areas.push_back(
        {model::MemoryArea::direct_buffers, classes_.direct_buffer_bytes, classes_.direct_buffer_bytes});
    profile_.on_memory_map(std::move(map));
    last_survey_ = Clock::now();
    survey_cost_ = classes ? last_survey_ - began : 0s;
    constexpr int kRestPerWork = 2000;
    next_survey_ = last_survey_ + std::clamp<Clock::duration>(survey_cost_ * kRestPerWork, 10s, 10min);
  }

  void serve(const model::Request& request) {
    if (request.full_gc) host_.jvmti->ForceGarbageCollection();
    collect();
    // However often viewers come and go, surveys take a small share of our time.
    constexpr int kRestPerWork = 10;
    if (request.finish && Clock::now() - last_survey_ > survey_cost_ * kRestPerWork) survey(2s);
  }

  void record_exhaustion(const std::vector<model::ExhaustionKind>& kinds) {
    for (const model::ExhaustionKind kind : kinds) profile_.on_exhaustion({kind, capture_.elapsed_us()});
    // The thread that ran out may be waiting for us where it holds up safepoints.
    survey(std::nullopt);
    if (file_) file_->flush_summary();
    server_.want_summary();
    server_.run_for(20ms);
    next_survey_ = Clock::now();
  }

  [[noreturn]] void finish_for_exit(Mailbox::Exit exit) {
    const bool orderly = exit == Mailbox::Exit::orderly;
    if (orderly || profile_.is_exhausted()) {
      // What follows waits out every pause, and the exit will not wait long for us.
      if (file_) file_->flush_summary();
      if (orderly) capture_.stop();
      collect();
      survey(700ms);
    }
    finish({EndReason::jvm_exited});
    // HotSpot would wait 300 ms for a Java thread that is in native code.
    if (orderly) host_.java_vm->DetachCurrentThread();
    host_.mailbox.close();
    // Tidying up would only race with the JVM's own.
    for (;;) std::this_thread::sleep_for(1h);
  }

  void finish(const model::End& end) {
    if (file_) file_->finish(end);
    server_.finish(end, 250ms);
  }

  Host& host_;
  JNIEnv* jni_;
  bool ends_with_viewers_;
  model::Profile profile_;
  Capture capture_;
  Server server_;
  std::optional<FileSink> file_;
  ClassCensus::Result classes_;
  uint64_t unloadings_ = 0;
  Clock::time_point last_survey_;
  Clock::duration survey_cost_{};
  Clock::time_point next_survey_;
};

}  // namespace

void run_session(Host& host, SessionPlan& plan, const std::function<void()>& on_started) {
  JavaThread self(host.java_vm);
  hotspot::TlabSampler sampler(*host.vm, [&] { self.attach(); }, [&] { self.detach(); });
  const auto session = std::make_unique<Session>(host, self.jni(), sampler, plan);
  on_started();
  try {
    session->run();
  } catch (const std::exception& error) {
    log(std::string("the agent has stopped, and the application runs on: ") + error.what());
    session->give_up(error.what());
  }
}

}  // namespace tenure::agent
