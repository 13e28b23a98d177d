// Targets in containers, and pintrace in one.
#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include <deque>
#include <fstream>

#include "harness/own_group.hpp"
#include "support/production.hpp"
#include "system/symbols/debug_file.hpp"

namespace {

class Containers : public Tracing {
 protected:
  // The innermost frame of the first pin of a program in the image.
  [[nodiscard]] json first_frame(const std::string& program) const {
    Child container(in_container(image) + Words{program});
    container.await_out("ready");
    TracerVia tracer({PINTRACE}, {"-p", child_of(container.pid_text())});
    container.finish();
    const Trace trace = tracer.result();
    EXPECT_EQ(trace.total(), 3);
    return trace.events.at(0)["stack"][0];
  }

  const std::string image = scratch / "image";
};

TEST_F(Containers, EachPidNamespaceSeesTheSamePinsUnderItsOwnNumbers) {
  const Words nest{"unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-c", R"("$@"; read end)", "sh"};
  Child outer(nest + nest + Words{PLAIN_C});
  outer.await_out("ready");
  const std::string target = child_of(outer.pid_text(), 4);
  const Words pids = status_of(target, "NSpid");
  ASSERT_GE(pids.size(), 3);
  const auto pid_at = [&](std::size_t level) { return pids[pids.size() - 3 + level]; };
  std::deque<TracerVia> tracers;
  for (const std::string& neighbour : {std::to_string(getpid()), child_of(outer.pid_text()), target}) {
    tracers.emplace_back(Words{"nsenter", "--pid", "--mount", "--target", neighbour, PINTRACE},
                         Words{"-p", pid_at(tracers.size())});
  }
  outer.send_line();
  for (std::size_t level = 0; level < tracers.size(); ++level) {
    const Trace trace = tracers[level].result();
    ASSERT_EQ(trace.events.size(), 3);
    for (json event : trace.events) {
      EXPECT_EQ(event["pid"].dump(), pid_at(level));
      EXPECT_EQ(event["carrier"]["tid"].dump(), pid_at(level));
      EXPECT_EQ(event["namespace_pid"].dump(), level < 2 ? pids.back() : "null");
      EXPECT_EQ(functions_of(event).at(0), "wait_for_disk");
    }
  }
}

TEST_F(Containers, TheBuildInTheOverlayIsTracedAndNotTheHostsAtTheSamePath) {
  const std::string path = copy_to(RAW_RECORDS, scratch / "service");
  copy_to(PLAIN_C, image + path);
  Child on_host({path, "fork"});
  on_host.await_out("ready");
  EXPECT_EQ(first_frame(path)["function"], "wait_for_disk");

  // The same, with the container started under the tracer.
  const Trace trace = TracerVia({PINTRACE}, Words{"--"} + in_container(image) + Words{path}).result();
  EXPECT_EQ(trace.total(), 3);
  for (const json& event : trace.events) EXPECT_EQ(functions_of(event).at(0), "wait_for_disk");
}

TEST_F(Containers, ADebugFileIsFoundByBuildIdInTheImage) {
  std::filesystem::create_directories(image + "/usr/lib/debug/.build-id/01");
  compile_plain_c({"gcc", "-O2", "-Wl,--build-id=0x0123456789abcdef"}, image + "/app");
  run({"objcopy", "--only-keep-debug", image + "/app",
       image + "/usr/lib/debug/.build-id/01/23456789abcdef.debug"});
  run({"strip", image + "/app"});
  EXPECT_THAT(first_frame("/app").value("file", ""), HasSubstr("plain_fibers.c"));
}

TEST_F(Containers, ADebugFileIsFoundBesideAProgramInAChroot) {
  std::filesystem::create_directories(image);
  compile_plain_c({"gcc", "-O2", "-static"}, image + "/app");
  run({"objcopy", "--only-keep-debug", image + "/app", image + "/app.debug"});
  run({"objcopy", "--strip-all", "--add-gnu-debuglink", image + "/app.debug", image + "/app"});
  Child target({"unshare", "--root", image, "/app"});
  target.await_out("ready");
  TracerVia tracer({PINTRACE}, {"-p", target.pid_text()});
  target.finish();
  EXPECT_EQ(functions_of(tracer.result().events.at(0)).at(0), "wait_for_disk");
}

TEST_F(Containers, AFileIsFoundInTheirRootEvenAsTheirMountsGoAway) {
  copy_to(PLAIN_C, image + "/usr/lib/file");
  for (int round = 0; round < 20; ++round) {
    Child container(in_container(image, /*own_pids=*/false) + Words{"/usr/lib/file"});
    container.await_out("ready");
    const pintrace::Fd root(open(("/proc/" + container.pid_text() + "/root").c_str(), O_PATH | O_CLOEXEC));
    container.send_line();
    do {
      ASSERT_TRUE(pintrace::open_in_root(root, "/usr/lib/file")) << errno;
    } while (!container.has_ended());
  }
}

// Notices any opening of a file in a folder.
class Tripwire {
 public:
  explicit Tripwire(const std::string& folder) : watch_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
    if (inotify_add_watch(watch_.get(), folder.c_str(), IN_OPEN) < 0)
      throw pintrace::system_error("watch " + folder);
  }

  [[nodiscard]] bool is_tripped() const {
    std::array<char, 4096> news{};
    return read(watch_.get(), news.data(), news.size()) > 0;
  }

 private:
  pintrace::Fd watch_;
};

void add_link(const std::string& program, const std::string& section, std::string path,
              const std::string& output) {
  path.resize(path.size() / 4 * 4 + 24, '\0');  // then a checksum or a build id
  std::ofstream(output + ".link") << path;
  run({"objcopy", "--add-section", section + "=" + output + ".link", program, output});
}

TEST_F(Containers, NoLinkInAProgramLeadsOutOfItsRoot) {
  const std::string outside = scratch / "outside";
  const std::string debug = outside + "/app.debug";
  for (const std::string& folder : {outside, image}) std::filesystem::create_directories(folder);
  run({"objcopy", "--only-keep-debug", PLAIN_C, debug});
  run({"strip", "-o", scratch / "stripped", PLAIN_C});
  add_link(scratch / "stripped", ".gnu_debuglink", "../../../../../../.." + debug, image + "/climbing");
  add_link(scratch / "stripped", ".gnu_debuglink", "symbolic", image + "/following");
  std::filesystem::create_symlink(debug, image + "/symbolic");
  add_link(PLAIN_C, ".gnu_debugaltlink", debug, image + "/sharing");
  compile_plain_c({"gcc", "-O2", "-Wl,--build-id=0x" + std::string(40, '0')}, scratch / "shared");
  add_link(scratch / "shared", ".zgnu_debugaltlink", debug, image + "/shared");
  add_link(PLAIN_C, ".gnu_debugaltlink", "/shared", image + "/relaying");
  compile_plain_c({"gcc", "-O2", "-gsplit-dwarf"}, outside + "/split");
  copy_to(outside + "/split", image + "/split");

  const Tripwire tripwire(outside);
  for (const char* program : {"/climbing", "/following", "/sharing", "/relaying", "/split"}) {
    EXPECT_FALSE(first_frame(program).contains("file")) << program;
    EXPECT_FALSE(tripwire.is_tripped()) << program;
  }
  // The links themselves are good.
  copy_to(debug, image + debug);
  EXPECT_TRUE(tripwire.is_tripped());
  for (const char* program : {"/climbing", "/following"})
    EXPECT_TRUE(first_frame(program).contains("file")) << program;
}

// Then the file may still be found, if our root has it too, but the process's root is unknown.
TEST_F(Containers, NorDoesOneOnceTheProcessIsGone) {
  const std::string outside = scratch / "outside";
  std::filesystem::create_directories(outside);
  run({"objcopy", "--only-keep-debug", PLAIN_C, outside + "/app.debug"});
  run({"strip", "-o", scratch / "stripped", PLAIN_C});
  add_link(scratch / "stripped", ".gnu_debuglink", "outside/app.debug", scratch / "app");
  pintrace::FileRegistry files;
  struct stat status{};
  stat((scratch / "app").c_str(), &status);
  const auto file = files.open(4194305, {0, 0, 0, status.st_dev, status.st_ino, scratch / "app"});
  ASSERT_NE(file, nullptr);
  const Tripwire tripwire(outside);
  EXPECT_FALSE(pintrace::find_debug_file(*file, pintrace::ElfFile(file->fd)));
  EXPECT_FALSE(tripwire.is_tripped());
}

TEST_F(Containers, PintraceInOneWithTheHostsPidsTracesTheHostAndAnotherContainer) {
  const std::string tools = scratch / "tools";
  std::filesystem::create_directories(tools);
  run({"objcopy", "--strip-debug", PINTRACE, tools + "/pintrace"});
  Child on_host({PLAIN_C});
  Child neighbour(in_container(image) + Words{copy_to(PLAIN_C, image + "/app").substr(image.size())});
  for (Child* target : {&on_host, &neighbour}) target->await_out("ready");
  const Words pintrace =
      in_container(tools, /*own_pids=*/false) +
      Words{"setpriv", "--bounding-set=-all,+sys_admin,+sys_ptrace,+dac_read_search", "/pintrace"};
  EXPECT_THAT(doctor(pintrace, 0), Contains("Ready to trace."));
  TracerVia tracer(pintrace, {"-p", on_host.pid_text() + "," + child_of(neighbour.pid_text())});
  for (Child* target : {&on_host, &neighbour}) target->finish();
  const Trace trace = tracer.result();
  EXPECT_EQ(trace.events.size(), 6);
  for (const json& event : trace.events) EXPECT_EQ(functions_of(event).at(0), "wait_for_disk");
}

TEST_F(Containers, AControlGroupSelectsItsProcessesOldAndNewAndThoseBelowIt) {
  const TestGroup group("");
  const TestGroup below("/below");
  const TestGroup similar("-similar");
  for (const std::string& spelling : {group.path, group.folder + "/"}) {
    Child old(group.running({PLAIN_C}));
    Child outsider(similar.running({PLAIN_C}));
    for (Child* process : {&old, &outsider}) process->await_out("ready");
    TracerVia tracer({PINTRACE}, {"--cgroup", spelling});
    Child later(below.running({PLAIN_C}));
    for (Child* process : {&old, &outsider, &later}) process->finish();
    run({PLAIN_C});
    tracer.signal(SIGINT);
    const Trace trace = tracer.result();
    std::map<pid_t, int> pins;
    for (const json& event : trace.events) {
      ++pins[event["pid"]];
      EXPECT_EQ(functions_of(event).at(0), "wait_for_disk");
    }
    EXPECT_EQ(pins, (std::map<pid_t, int>{{old.pid(), 3}, {later.pid(), 3}}));
    EXPECT_EQ(trace.summary["processes"], 2);
  }
  expect_refusal({PINTRACE, "--cgroup", group.path + "/none"}, "there is no control group");
}

TEST_F(Containers, WithoutVersion2OfControlGroupsTheAdviceIsToChooseProcessesAnotherWay) {
  expect_refusal({"unshare", "--mount", "sh", "-c", R"(umount --lazy /sys/fs/cgroup && exec "$@")", "sh",
                  PINTRACE, "--cgroup", "/"},
                 "use -p PID or -a instead");
}

// A node whose process 1 is ours, with a service and with pintrace in a pod. As under containerd, the pod has
// a cgroup namespace of its own, and only its own group mounted.
class Pods : public Tracing {
 protected:
  void start_service(const std::string& shape) {
    node.emplace(Words{"unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-c", R"("$@"; read end)",
                       "sh", JAMS, shape})
        .await_out("stuck");
    service = child_of(node->pid_text(), 2);
    app.add(service);
    app_cpu.add(service);
  }
  void TearDown() override {
    if (!node) return;
    kill(std::stoi(child_of(node->pid_text())), SIGKILL);
    node->finish();  // the groups are empty once it has ended
  }

  [[nodiscard]] Words on_node(const Words& command) const {
    return Words{"nsenter", "--pid", "--mount", "--target", child_of(node.value().pid_text())} + command;
  }
  [[nodiscard]] json dump_from_pod() const {
    const std::string remount =
        R"(umount --quiet --lazy /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup && exec "$@")";
    Child dump(pod_cpu.running(pod.running(
                   on_node({"unshare", "--cgroup", "--mount", "sh", "-c", remount, "sh", "setpriv",
                            "--bounding-set=-all,+sys_admin,+sys_ptrace,+dac_read_search", PINTRACE}))) +
               dump_command(status_of(service, "NSpid").back(), kJsonDump, {}));
    dump.finish();
    return json::parse(dump.out());
  }
  void hide_the_nodes_groups() const { run(on_node({"umount", "--lazy", "/sys/fs/cgroup"})); }

  // No controller is called "unified", so the second row is of version 2. It is the same as the first where
  // version 2 has the CPU controller.
  const TestGroup pods{"-pods", "cpu"}, app_cpu{"-pods/app", "cpu"}, pod_cpu{"-pods/pintrace", "cpu"};
  const TestGroup others{"-pods", "unified"}, app{"-pods/app", "unified"}, pod{"-pods/pintrace", "unified"};
  std::optional<Child> node;
  std::string service;
};

TEST_F(Pods, AFrozenNeighbourIsPausedOrElseUnknown) {
  start_service("idle");
  EXPECT_EQ(dump_from_pod()["verdict"], "healthy");
  app.freeze();
  EXPECT_EQ(dump_from_pod()["verdict"], "paused");
  hide_the_nodes_groups();
  const json blind = dump_from_pod();
  EXPECT_EQ(blind["verdict"], "unknown");
  EXPECT_THAT(blind["not_checked"].dump(), HasSubstr("its control group is out of reach"));
}

TEST_F(Pods, AQuotaAroundANeighbourIsNamedAndNeverBlamedOnOthers) {
  const TestGroup limited("-limited", "cpu"), inside("-limited/app", "cpu");
  start_service("compute");
  inside.add(service);
  limited.limit_to_a_quarter();
  EXPECT_THAT(dump_from_pod().value("diagnosis", ""), HasSubstr("a quota of 0.25 CPUs"));
  hide_the_nodes_groups();
  const json blind = dump_from_pod();
  EXPECT_NE(blind["verdict"], "throttled");
  EXPECT_THAT(blind["not_checked"].dump(), HasSubstr("its control group is out of reach"));
  app_cpu.add(service);
}

}  // namespace
