// Ways in which attaching has failed users of other tools.
#include <elf.h>
#include <sys/socket.h>

#include <csignal>
#include <format>

#include "protocol/endpoint.h"
#include "tests/support/jvm.h"
#include "viewer-cli/attach/library_delivery.h"
#include "viewer-cli/io.h"

namespace tenure::test {
namespace {

namespace fs = std::filesystem;

Json expect_attach_works(Service& service, const std::string& pid = "") {
  Json report = report_of(pid.empty() ? service.pid_text() : pid, {"-d", "0.4s"});
  EXPECT_GT(site_in(report, "CheckoutService.renderPage").at("samples"), 0);
  service.expect_unharmed();
  return report;
}

void expect_refusal(const std::string& pid, const std::string& cause, const Words& as_user = {}) {
  const Outcome outcome =
      run(as_user.empty() ? tenure_command({"report", pid, "-d", "0s"}) : as_user + Words{"report", pid, "-d", "0s"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr(cause));
}

Json listing_of(pid_t pid) {
  for (const Json& jvm : tenure_json({"ps"})) {
    if (jvm.at("pid") == pid) return jvm;
  }
  return nullptr;
}

bool agent_is_gone(pid_t pid) {
  return shell(std::format("cat /proc/{}/task/*/comm | grep -ci tenure", pid)).out == "0\n" &&
         !protocol::has_agent(pid);
}

using Attach = OnEachTarget;

TEST_P(Attach, SamplesAsWellAsAtLaunchAndLeavesOlderObjectsUnattributed) {
  Service service(GetParam().java("-Xms256m -Xmx256m -Xmn64m -XX:TieredStopAtLevel=1 Lifetimes startup 0 8 20"));
  const Json report = report_of(service.pid_text(), {"-d", "1s", "--settle", "--interval", "64k"});
  double eden = 0;
  for (const Json& pause : report.at("collections")) {
    // A collection may slip in while the agent is starting, and is then known only by its effect.
    if (!pause.at("before").is_null()) eden += pause.at("before").at("eden").get<double>();
  }
  // What Eden already held at the attach is in its first collection.
  EXPECT_NEAR(site_in(report, "Fixture.garbage").at("allocated_bytes"), eden, 0.05 * eden + (64 << 20));
  EXPECT_THROW(site_in(report, "Lifetimes.make"), std::runtime_error);
  EXPECT_TRUE(eventually([&] { return agent_is_gone(service.pid()); }));
}

INSTANTIATE_TEST_SUITE_P(, Attach, testing::ValuesIn(targets()), target_name);

TEST(Attaching, ToRealProgramsAccountsForTheirAllocation) {
  if (!has_real_programs()) GTEST_SKIP() << "the real programs are not installed";
  for (const char* name : {"ecj", "xalan"}) {
    Service service(Target().java("-Xms512m -Xmx512m -Xmn16m " + real_program(name, 1000)));
    const Json report = report_of(service.pid_text(), {"-d", "2s", "--interval", "16k"});
    const Json& totals = report.at("totals");
    EXPECT_NEAR(totals.at("estimated").at("allocated_bytes").get<double>() / totals.at("allocated_bytes").get<double>(),
                1, 0.05)
        << name;
  }
}

TEST(Attaching, ShowsWhatOlderObjectsAddToPromotionAsUnattributed) {
  const std::string go = scratch_path();
  const std::string path = scratch_path();
  Service service(Target{"8", Collector::serial}.java("-Xms512m -Xmx512m -Xmn128m -XX:SurvivorRatio=1 LateWork " + go));
  Subprocess recorder(tenure_command({"record", service.pid_text(), "-o", path}));
  ASSERT_TRUE(eventually([&] { return fs::exists(path); }));
  write_file(go, "");
  recorder.wait();
  const Json totals = report_of(path).at("totals");
  EXPECT_NEAR(totals.at("unattributed_promoted_bytes"), 16 << 20, 2 << 20);
  EXPECT_LT(totals.at("estimated").at("promoted_in_young_collections_bytes"), 1 << 20);
}

TEST(Attaching, IsRefusedWithTheCauseWhereItIsNotSafe) {
  Subprocess sleeper({"sleep", "600"});
  expect_refusal(sleeper.pid_text(), "it is 'sleep', not a JVM");
  EXPECT_TRUE(sleeper.is_running());
  sleeper.signal(SIGKILL);
  sleeper.wait();
  expect_refusal(sleeper.pid_text(), "no such process");

  Service stopped(Target().java(kRunningCheckout));
  stopped.signal(SIGSTOP);
  ASSERT_TRUE(eventually([&] { return !listing_of(stopped.pid()).at("obstacle").is_null(); }));
  expect_refusal(stopped.pid_text(), "kill -CONT");
  stopped.signal(SIGCONT);
  expect_attach_works(stopped);

  ASSERT_TRUE(eventually([&] { return agent_is_gone(stopped.pid()); }));
  fs::remove("/tmp/.java_pid" + stopped.pid_text());
  expect_refusal(stopped.pid_text(), "has been deleted");
  stopped.expect_unharmed();
}

TEST(Attaching, NeverSignalsAJvmWhoseAttachMechanismIsOff) {
  const std::string flags_file = scratch_path();
  write_file(flags_file, "# locked down\r\n+DisableAttachMechanism\r\n");
  for (const Words& command :
       {Target().java("-XX:+DisableAttachMechanism " + kRunningCheckout),
        Words{"env", "JAVA_TOOL_OPTIONS=-XX:+DisableAttachMechanism"} +
            Target().java("-XX:+PerfDisableSharedMem " + kRunningCheckout),
        Target().java(std::format("-XX:-UsePerfData -XX:Flags={} {}", flags_file, kRunningCheckout))}) {
    Service service(command);
    expect_refusal(service.pid_text(), "DisableAttachMechanism");
    EXPECT_THAT(listing_of(service.pid()).at("obstacle").get<std::string>(), HasSubstr("tenure run"));
    service.expect_unharmed();
  }
}

TEST(Attaching, WorksUnderXrsAndWhileTheJvmIsStarting) {
  Service quiet(Target().java("-Xrs " + kRunningCheckout));
  expect_attach_works(quiet);
  for (const Target& target : targets({Collector::parallel})) {
    Subprocess starting(target.java(kRunningCheckout));
    const Outcome outcome = tenure({"report", starting.pid_text(), "-d", "0s"});
    ASSERT_EQ(outcome.status, 0) << target.jdk << outcome.err;
    starting.await_output("ready");
    EXPECT_THAT(starting.out(), Not(HasSubstr("thread dump")));
  }
}

TEST(Attaching, WaitsForAStartingJvmThatPublishesNoCounters) {
  Subprocess starting(Target{"17"}.java("-XX:+PerfDisableSharedMem " + kRunningCheckout));
  // A very busy machine can outlast the wait; the user is then told to try again.
  const Outcome outcome = tenure({"report", starting.pid_text(), "-d", "0s"});
  EXPECT_TRUE(outcome.status == 0 || outcome.err.contains("try again")) << outcome.err;
  starting.await_output("ready");
  EXPECT_THAT(starting.out(), Not(HasSubstr("thread dump")));
}

// An agent that takes the loader's locks in the wrong order hangs about every second JVM here.
TEST(Attaching, WorksWhileTheJvmLoadsNativeLibraries) {
  for (const Target& target : targets({Collector::serial, Collector::g1})) {
    Service service(target.java(kSmallHeap + ("NativeLoads " + scratch_path(".so").string())));
    const Outcome outcome = tenure({"report", service.pid_text(), "-d", "0s"});
    ASSERT_EQ(outcome.status, 0) << target.jdk << outcome.err;
    service.expect_unharmed();
  }
}

TEST(Attaching, WorksWhileACriticalSectionKeepsEdenFull) {
  for (const Target& target : targets({Collector::serial})) {
    Service service(target.java("-Xms96m -Xmx96m -Xmn16m GcEvents lockerForever"));
    const Outcome outcome = tenure({"report", service.pid_text(), "-d", "0s"});
    EXPECT_EQ(outcome.status, 0) << target.jdk << outcome.err;
    service.expect_unharmed();
  }
}

TEST(Attaching, ListsAndProfilesAJvmWithoutACountersFile) {
  Service service(Target{"8", Collector::g1}.java("-XX:+PerfDisableSharedMem " + kRunningCheckout));
  const Json listed = listing_of(service.pid());
  EXPECT_THAT(listed.at("version").get<std::string>(), testing::StartsWith("1.8"));
  EXPECT_EQ(std::tie(listed.at("collector"), listed.at("max_heap_bytes"), listed.at("main"), listed.at("obstacle")),
            std::tuple(Json("G1"), Json(128 << 20), Json("CheckoutService"), Json()));
  EXPECT_EQ(expect_attach_works(service).at("notes"), Json::array());
}

TEST(Attaching, WorksOnAnOldAndStrippedJdk8) {
  const fs::path copy = scratch_path();
  ASSERT_EQ(shell(std::format("cp -rL '{0}/jre' {1} && '" TENURE_STRIP "' {1}/lib/amd64/server/libjvm.so",
                              Target{"8u112"}.home().string(), copy.string()))
                .status,
            0);
  for (const Target& target : jdk8_targets()) {
    Words command = target.java(kVerifyHeap + kRunningCheckout);
    command[0] = copy / "bin/java";
    Service service(command);
    EXPECT_EQ(expect_attach_works(service).at("jvm").at("vm_version").get<std::string>().substr(0, 6), "25.112");
  }
}

// Stand-ins: a program of that kind, called java, with the libraries that give such a JVM away.
TEST(Attaching, RefusesOtherKindsOfJvmByName) {
  for (const auto& [library, cause] : {std::pair{"libj9vm29.so", "OpenJ9"}, {"ld-musl-x86_64.so.1", "musl"}}) {
    const fs::path folder = scratch_path();
    fs::create_directory(folder);
    fs::copy("/bin/sleep", folder / "java");
    fs::copy(Target().home() / "jre/lib/amd64/libjsig.so", folder / library);
    Subprocess stand_in({"env", "LD_PRELOAD=" + (folder / library).string(), folder / "java", "600"});
    ASSERT_TRUE(
        eventually([&] { return viewer::read_file("/proc/" + stand_in.pid_text() + "/maps").contains(library); }));
    expect_refusal(stand_in.pid_text(), cause);
    EXPECT_TRUE(stand_in.is_running());
  }
}

TEST(Attaching, RefusesA32BitJvmByName) {
  constexpr uint32_t kBase = 0x8048000;
  struct {
    Elf32_Ehdr file{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
                    .e_type = ET_EXEC,
                    .e_machine = EM_386,
                    .e_version = EV_CURRENT,
                    .e_entry = kBase + sizeof(Elf32_Ehdr) + sizeof(Elf32_Phdr),
                    .e_phoff = sizeof(Elf32_Ehdr),
                    .e_ehsize = sizeof(Elf32_Ehdr),
                    .e_phentsize = sizeof(Elf32_Phdr),
                    .e_phnum = 1};
    Elf32_Phdr segment{.p_type = PT_LOAD, .p_vaddr = kBase, .p_filesz = 92, .p_memsz = 92, .p_flags = PF_R | PF_X};
    std::array<uint8_t, 8> pause_call{0xB8, 29, 0, 0, 0, 0xCD, 0x80};
  } const program;
  const fs::path java = fs::path(scratch_path()) / "java";
  fs::create_directory(java.parent_path());
  write_file(java, {reinterpret_cast<const char*>(&program), sizeof program});
  fs::permissions(java, fs::perms::owner_all);
  constexpr int kTimedOut = 124;
  if (run({"timeout", "0.1", java}).status != kTimedOut) GTEST_SKIP() << "this kernel runs no 32-bit programs";

  Subprocess stand_in({java});
  expect_refusal(stand_in.pid_text(), "32-bit");
  EXPECT_TRUE(stand_in.is_running());
}

TEST(Attaching, ReportsALoadThatFailsAlthoughTheJvmRepliesSuccess) {
  Service service(Target().java("-XX:-UseTLAB " + kRunningCheckout));
  expect_refusal(service.pid_text(), "-XX:-UseTLAB");
  service.expect_unharmed();
}

TEST(Attaching, GivesTheLibraryANameThatHotSpotCanTakeApart) {
  Service service(Target().java(kRunningCheckout));
  const viewer::LibraryDelivery library(*viewer::JvmProcess::inspect(*viewer::Process::find(service.pid())));
  EXPECT_THAT(library.name(), testing::EndsWith("/libtenure.so"));
}

TEST(Attaching, ManyAtOnceAndFromAnotherCopyShareOneAgent) {
  Service service(Target().java(kRunningCheckout));
  const fs::path copy = scratch_path();
  fs::create_directory(copy);
  ASSERT_EQ(
      shell(std::format("cp -r '" TENURE_BUILD "/lib' {0} && mkdir {0}/bin && cp '" TENURE_BUILD "/bin/tenure' {0}/bin",
                        copy.string()))
          .status,
      0);
  Subprocess first(tenure_command({"top", service.pid_text()}));
  Subprocess second({copy / "bin/tenure", "top", service.pid_text()});
  Subprocess third(tenure_command({"top", service.pid_text()}));
  for (Subprocess* viewer : {&first, &second, &third}) viewer->await_output("young");
  EXPECT_EQ(shell(std::format("grep -l -i tenure /proc/{}/task/*/comm | wc -l", service.pid())).out, "1\n");

  for (Subprocess* viewer : {&first, &second}) viewer->signal(SIGKILL);
  EXPECT_TRUE(protocol::has_agent(service.pid()));
  third.signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return agent_is_gone(service.pid()); }));
  expect_attach_works(service);
}

TEST(Attaching, LeavesFlightRecorderWorking) {
  const std::string flight = scratch_path(".jfr");
  Service service(Target().java(std::format("-XX:StartFlightRecording=settings=profile,dumponexit=true,filename={} {}",
                                            flight, kRunningCheckout)));
  expect_attach_works(service);
  service.signal(SIGTERM);
  service.wait();
  EXPECT_THAT(run({Target{"21"}.home() / "bin/jfr", "summary", flight}).out,
              testing::ContainsRegex("ObjectAllocationInNewTLAB +[1-9][0-9]"));
}

TEST(Attaching, LeavesAsyncProfilerWorking) {
  const char* library = std::getenv("ASYNC_PROFILER");  // NOLINT(concurrency-mt-unsafe)
  if (library == nullptr) GTEST_SKIP() << "ASYNC_PROFILER is not set";
  const std::string stacks = scratch_path(".collapsed");
  Service service(
      Target().java(std::format("-agentpath:{}=start,event=alloc,file={} {}", library, stacks, kRunningCheckout)));
  expect_attach_works(service);
  service.signal(SIGTERM);
  service.wait();
  EXPECT_THAT(viewer::read_file(stacks), HasSubstr("renderPage"));
}

TEST(Clients, ThatMisbehaveAreDroppedAndTheExitIsNotHeldUp) {
  Service service(tenure_command(Words{"run", "--"} + Target().java(kRunningCheckout)));
  const auto connect = [&] { return protocol::connect_to_agent(service.pid()).value_or(protocol::Descriptor()); };
  for (const std::string_view bytes :
       {"GET / HTTP/1.1\r\nHost: localhost\r\nAccept: text/html\r\nUser-Agent: a mistaken client\r\n\r\n",
        "\xFF\xFF\xFF\xFF\x7F"}) {
    const protocol::Descriptor client = connect();
    ::send(client.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    std::array<char, 4096> buffer{};
    EXPECT_TRUE(eventually([&] { return ::read(client.get(), buffer.data(), buffer.size()) <= 0; }));
  }
  std::vector<protocol::Descriptor> silent(100);
  for (protocol::Descriptor& client : silent) client = connect();
  expect_refusal(service.pid_text(), "already has 16 viewers");
  silent.erase(silent.begin() + 8, silent.end());
  EXPECT_TRUE(eventually([&] { return tenure({"report", service.pid_text(), "-d", "0s"}).status == 0; }));
  service.signal(SIGTERM);
  EXPECT_EQ(service.wait().status, 128 + SIGTERM);
}

// Copies of the JRE, the fixtures and the viewer that any user can read.
class AsRoot : public testing::Test {
 protected:
  void SetUp() override {
    if (::geteuid() != 0) GTEST_SKIP() << "needs root";
    fs::create_directories(folder / "bin");
    ASSERT_EQ(shell(std::format("cd {} && cp -rL '" TENURE_JDK8 "/jre' '{}' '" TENURE_BUILD
                                "/lib' . && cp '" TENURE_BUILD "/bin/tenure' bin && chmod -R a+rX .",
                                folder.string(), kFixtures))
                  .status,
              0);
  }

  static Words as(int user) {
    return {"setpriv", "--pdeathsig=KILL", std::format("--reuid={}", user), std::format("--regid={}", user),
            "--clear-groups"};
  }
  [[nodiscard]] Words java() const {
    return Words{folder / "jre/bin/java", "-cp", folder / "fixtures.jar"} + words(kRunningCheckout);
  }
  [[nodiscard]] Words viewer_as(int user) const { return as(user) + Words{folder / "bin/tenure"}; }

  static constexpr int kOwner = 61001;
  static constexpr int kStranger = 61002;
  fs::path folder = scratch_path();
};

TEST_F(AsRoot, RootAndTheOwnerMayAttachAndNobodyElse) {
  Service service(as(kOwner) + java());
  expect_refusal(service.pid_text(), "run tenure as that user or as root", viewer_as(kStranger));
  Subprocess watching(tenure_command({"top", service.pid_text()}));
  watching.await_output("young");
  EXPECT_EQ(run(viewer_as(kOwner) + Words{"report", service.pid_text(), "-d", "0s"}).status, 0);
  EXPECT_NE(run(as(kStranger) + Words{"ls", "/proc/" + service.pid_text() + "/fd"}).status, 0);
  // The socket and the copy of the library have no names left.
  EXPECT_EQ(shell(std::format("find /tmp -maxdepth 1 -name '.tenure-*' -uid {}", kOwner)).out, "");

  Service other(as(kOwner) + java());
  EXPECT_EQ(run(viewer_as(kOwner) + Words{"report", other.pid_text(), "-d", "0s"}).status, 0);
}

TEST_F(AsRoot, LinksPlantedInTmpAreNotFollowed) {
  Service service(as(kOwner) + java());
  const fs::path victim = scratch_path();
  for (const char* name : {"/tmp/.attach_pid", "/tmp/.java_pid"}) {
    const std::string link = name + service.pid_text();
    fs::remove(link);
    ASSERT_EQ(run(as(kStranger) + Words{"ln", "-s", victim, link}).status, 0);
    expect_refusal(service.pid_text(), "is a link or belongs to another user");
    fs::remove(link);
  }
  EXPECT_FALSE(fs::exists(victim));
  expect_attach_works(service);
}

TEST_F(AsRoot, ATargetInItsOwnNamespacesCannotSeeTheLibrary) {
  const Words unshare = words("unshare --mount --pid --net --fork --kill-child --mount-proc");
  if (run(unshare + Words{"true"}).status != 0) GTEST_SKIP() << "namespaces are not available";
  Service container(
      unshare +
      Words{"sh", "-c", R"(mount -t tmpfs none "$0" && mount -t tmpfs none /tmp && exec "$@")", TENURE_BUILD} +
      as(kOwner) + java());
  expect_attach_works(container, words(run({"pgrep", "-P", container.pid_text()}).out).at(0));
}

}  // namespace
}  // namespace tenure::test
