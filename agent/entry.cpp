// The library's three exports. No exception leaves them.
#include <dlfcn.h>
#include <jvmti.h>
#include <pthread.h>

#include <future>

#include "agent/log.h"
#include "agent/session.h"
#include "agent/transport/server.h"
#include "protocol/recording_file.h"

namespace tenure::agent {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> session_runs{false};
SessionPlan* launch_plan = nullptr;  // between Agent_OnLoad and VMInit

// If another copy of the library came first, its entry point: one agent serves them all.
template <class Entry>
Entry earlier_copy(const char* name) {
  void* first = ::dlopen("libtenure.so", RTLD_LAZY | RTLD_NOLOAD);
  void* entry = first == nullptr ? nullptr : ::dlsym(first, name);
  Dl_info theirs{};
  Dl_info ours{};
  const bool other =
      ::dladdr(entry, &theirs) != 0 && ::dladdr(&session_runs, &ours) != 0 && theirs.dli_fbase != ours.dli_fbase;
  return other ? reinterpret_cast<Entry>(entry) : nullptr;
}

std::unique_ptr<SessionPlan> plan_session(const char* options, bool attached) {
  auto plan = std::make_unique<SessionPlan>(
      parse_options(options == nullptr ? "" : options, static_cast<uint32_t>(::getpid())), attached);
  if (!plan->options.file.empty()) plan->file = protocol::create_recording_file(plan->options.file);
  try {
    plan->endpoint = protocol::open_endpoint();
  } catch (const std::system_error& error) {
    if (!plan->file) throw;
    log(std::string(error.what()) + "; recording to the file alone");
  }
  return plan;
}

void refuse(SessionPlan& plan, const std::string& reason, const std::function<void()>& on_started) {
  if (!plan.attached || plan.file) log("not profiling, and the application runs on: " + reason);
  if (plan.file) protocol::write_all(plan.file.get(), refusal(reason));
  on_started();
  // Whoever attached us has no other way to learn the cause.
  if (plan.attached && plan.endpoint) serve_refusal(*plan.endpoint, reason, 5s);
}

struct ThreadStart {
  std::unique_ptr<SessionPlan> plan;
  std::string failure;  // of the self-check so far
  std::promise<void> started;
};

void* agent_thread(void* argument) {
  const std::unique_ptr<ThreadStart> start(static_cast<ThreadStart*>(argument));
  auto& [plan, failure, started] = *start;
  ::pthread_setname_np(::pthread_self(), "tenure-agent");
  bool told = false;
  const auto on_started = [&] {
    if (!std::exchange(told, true)) started.set_value();
  };
  try {
    if (failure.empty()) run_session(Host::get(), *plan, on_started);
  } catch (const std::exception& error) {
    failure = error.what();
  }
  try {
    if (!failure.empty()) refuse(*plan, failure, on_started);
  } catch (const std::exception&) {
    on_started();
  }
  plan.reset();
  session_runs = false;
  return nullptr;
}

// Returns once sampling is on, or has been refused.
void start_session(std::unique_ptr<SessionPlan> plan, JavaVM* java_vm, JNIEnv* jni) {
  Host& host = Host::get();
  std::string failure;
  try {
    host.connect(java_vm);
    host.inspect_vm(jni);
  } catch (const hotspot::Unsupported& error) {
    failure = error.what();
  }
  auto start = std::make_unique<ThreadStart>(std::move(plan), failure);
  const std::future<void> has_started = start->started.get_future();
  // Not std::thread, whose stack would be as large as the process's limit.
  pthread_attr_t attributes{};
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, kMiB);
  ::pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_t thread{};
  const int error = ::pthread_create(&thread, &attributes, agent_thread, start.get());
  ::pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start the agent's thread");
  std::ignore = start.release();
  has_started.wait();
}

void JNICALL on_vm_init(jvmtiEnv* /*jvmti*/, JNIEnv* jni, jthread /*thread*/) try {
  start_session(std::unique_ptr<SessionPlan>(std::exchange(launch_plan, nullptr)), Host::get().java_vm, jni);
} catch (const std::exception& error) {
  log(std::string("not profiling, and the application runs on: ") + error.what());
  session_runs = false;
}

jint load(JavaVM* java_vm, const char* options) {
  if (session_runs.exchange(true)) {
    log("the agent is given twice; only the first is used");
    return JNI_OK;
  }
  std::unique_ptr<SessionPlan> plan = plan_session(options, false);
  try {
    Host& host = Host::get();
    host.on_vm_init = on_vm_init;
    host.connect(java_vm);
    hotspot::prepare_launch();
    host.jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, nullptr);
    launch_plan = plan.release();
  } catch (const hotspot::Unsupported& error) {
    refuse(*plan, error.what(), [] {});
  }
  return JNI_OK;
}

jint attach(JavaVM* java_vm, const char* options) {
  if (session_runs.exchange(true)) return JNI_EEXIST;
  try {
    void* jni = nullptr;
    java_vm->GetEnv(&jni, JNI_VERSION_1_6);
    start_session(plan_session(options, true), java_vm, static_cast<JNIEnv*>(jni));
  } catch (...) {
    session_runs = false;
    throw;
  }
  return JNI_OK;
}

}  // namespace
}  // namespace tenure::agent

// NOLINTBEGIN(readability-identifier-naming): JVMTI fixes these names
extern "C" JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void* reserved) try {
  const auto earlier = tenure::agent::earlier_copy<decltype(&Agent_OnLoad)>("Agent_OnLoad");
  return earlier != nullptr ? earlier(vm, options, reserved) : tenure::agent::load(vm, options);
} catch (const std::exception& error) {
  tenure::agent::log(error.what());
  return JNI_ERR;
}

extern "C" JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options, void* reserved) try {
  const auto earlier = tenure::agent::earlier_copy<decltype(&Agent_OnAttach)>("Agent_OnAttach");
  return earlier != nullptr ? earlier(vm, options, reserved) : tenure::agent::attach(vm, options);
} catch (const std::system_error& error) {
  tenure::agent::log(error.what());
  return error.code().value();  // the viewer turns it back into words
} catch (const std::exception& error) {
  tenure::agent::log(error.what());
  return JNI_ERR;
}

// The recording has already been finished, at the VM's death.
extern "C" JNIEXPORT void JNICALL Agent_OnUnload(JavaVM* /*vm*/) {}
// NOLINTEND(readability-identifier-naming)
