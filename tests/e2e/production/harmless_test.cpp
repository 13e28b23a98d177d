// The target is the same with and without a tracer, and a tracer outlasts whatever the target does.
#include <bpf/bpf.h>
#include <sys/stat.h>

#include <set>

#include "support/production.hpp"
#include "system/process/mapped_file.hpp"

namespace {

using Harmless = Tracing;
using Soak = Tracing;

// What a probe changes in a process: the program's code, and its semaphores.
std::size_t hash_of_probed_memory(const std::string& pid) {
  const auto number = static_cast<pintrace::Pid>(std::stoi(pid));
  const pintrace::MapEntry code = pintrace::read_executable_maps(number).value().at(0);
  const auto file = pintrace::FileRegistry().open(number, code);
  std::string bytes;
  for (const char* name : {".text", ".probes"}) {
    const GElf_Shdr section = pintrace::ElfFile(file->fd).section(name).value().header;
    bytes.append(section.sh_size, '\0');
    const auto part = std::as_writable_bytes(std::span(bytes).last(section.sh_size));
    EXPECT_EQ(pintrace::LiveMemory(number).read_some(file->load_bias(code).value() + section.sh_addr, part),
              part.size());
  }
  return std::hash<std::string>()(bytes);
}

struct Attachments {
  explicit Attachments(const Child& tracer) {
    for (const auto& entry : std::filesystem::directory_iterator("/proc/" + tracer.pid_text() + "/fdinfo")) {
      const std::string text = read_file(entry.path());
      if (const std::size_t at = text.find("prog_id:\t"); at != std::string::npos)
        programs.insert(static_cast<__u32>(std::stoul(text.substr(text.find('\t', at)))));
      // A newer libbpf attaches through links that the query below does not know.
      if (text.find("link_type:\tuprobe_multi") != std::string::npos) kinds.insert(BPF_FD_TYPE_UPROBE);
      if (text.find("link_type:\turetprobe_multi") != std::string::npos) kinds.insert(BPF_FD_TYPE_URETPROBE);
      __u32 size = 0;
      __u32 program = 0;
      __u32 kind = 0;
      __u64 place = 0;
      if (bpf_task_fd_query(tracer.pid(), std::stoi(entry.path().filename()), 0, nullptr, &size, &program,
                            &kind, &place, &place) == 0) {
        kinds.insert(kind);
      }
    }
  }

  [[nodiscard]] bool are_gone() const {
    return std::ranges::none_of(programs,
                                [](__u32 id) { return bool(pintrace::Fd(bpf_prog_get_fd_by_id(id))); });
  }

  std::set<__u32> programs;
  std::set<__u32> kinds;
};

// Tracers leave in turn by Ctrl-C and by SIGKILL.
void attach_again_and_again(int rounds) {
  const std::string untraced_output = run({HAZARDS, "acrobats"});
  Child target({HAZARDS, "acrobats"});
  target.await_out("ready");
  const std::size_t untraced_memory = hash_of_probed_memory(target.pid_text());
  for (int round = 0; round < rounds; ++round) {
    Tracer tracer(
        {"--threshold", "0", "--events", "pinned,blocked,busy,monitor_enter", "-p", target.pid_text()});
    tracer.await_out("Tumbled");
    const Attachments attachments(tracer);
    EXPECT_THAT(attachments.kinds, AllOf(Contains(BPF_FD_TYPE_UPROBE), Not(Contains(BPF_FD_TYPE_URETPROBE))));
    EXPECT_FALSE(attachments.are_gone());
    tracer.signal(round % 2 == 0 ? SIGINT : SIGKILL);
    EXPECT_EQ(tracer.finish(), round % 2 == 0 ? 0 : 128 + SIGKILL);
    await([&] { return attachments.are_gone(); });
  }
  EXPECT_EQ(hash_of_probed_memory(target.pid_text()), untraced_memory);
  EXPECT_EQ(target.finish(), 0);
  EXPECT_EQ(target.out(), untraced_output);
}

TEST_F(Harmless, ThreadsThatYieldMigrateAndThrowComputeTheSameWhileTracersComeAndGo) {
  attach_again_and_again(2);
}

TEST_F(Soak, AHundredTracersComeAndGo) { attach_again_and_again(100); }

TEST_F(Harmless, KillingTwoTracersInTurnLeavesNothingInTheTargetOrItsForkedChild) {
  // A file of its own, which no other test has probes in.
  Child target({copy_to(RAW_RECORDS, scratch / "target"), "fork"});
  target.await_out("ready");
  const std::size_t untraced = hash_of_probed_memory(target.pid_text());
  Tracer first(kAllPins + Words{"-p", target.pid_text()});
  Tracer second(kAllPins + Words{"-p", target.pid_text()});
  target.send_line();
  target.await_out("forked");
  for (Tracer* tracer : {&first, &second}) tracer->await_out("Monitor");

  first.signal(SIGKILL);
  first.finish();
  EXPECT_NE(hash_of_probed_memory(target.pid_text()), untraced);
  target.send_line();
  second.await_out("Later");
  second.signal(SIGKILL);
  second.finish();
  EXPECT_EQ(hash_of_probed_memory(target.pid_text()), untraced);
  EXPECT_EQ(hash_of_probed_memory(child_of(target.pid_text())), untraced);
  EXPECT_EQ(target.finish(), 0);
}

long peak_mebibytes(const Child& process) {
  return std::stol(status_of(process.pid_text(), "VmHWM").at(0)) / 1024;
}

TEST_F(Harmless, AReaderThatStallsHoldsUpNeitherTheTargetNorTheCounts) {
  constexpr int kPins = 16'000;  // 500 MiB of stacks
  const std::string fifo = scratch / "fifo";
  mkfifo(fifo.c_str(), 0600);
  Child reader({"sh", "-c", R"(exec 3<"$0"; read go; cat <&3)", fifo});
  Child target({HAZARDS, "storm", std::to_string(kPins)});
  target.await_out("ready");
  Tracer tracer(kAllPins + Words{"--buffer-size", "4MiB", "-o", fifo, "-p", target.pid_text()});
  const long before = peak_mebibytes(tracer);
  target.send_line();
  target.await_out("done");
  EXPECT_LT(peak_mebibytes(tracer), before + 128 + 4 * sysconf(_SC_NPROCESSORS_ONLN));

  reader.send_line();
  target.finish();
  EXPECT_EQ(tracer.finish(), 0);
  reader.finish();
  const Trace trace(reader.out());
  EXPECT_EQ(trace.total(), kPins);
  EXPECT_GT(trace.summary["lost"], 0);
}

void survive_corrupt_records(int seed) {
  SCOPED_TRACE(seed);
  Child target({RAW_RECORDS, "corrupt", std::to_string(seed), "200", "8"});
  target.await_out("ready");
  Tracer early(kAllPins + Words{"--buffer-size", "32MiB", "-p", target.pid_text()});
  target.send_line();
  target.await_out("pinned");
  EXPECT_EQ(Tracer(kAllPins + Words{"-d", "1ms", "-p", target.pid_text()}).result().total(), 8);
  Child dump(dump_command(target.pid_text()));
  EXPECT_THAT(dump.finish(), testing::AnyOf(0, 1, 3)) << dump.err();
  EXPECT_TRUE(json::accept(dump.out()));
  EXPECT_EQ(early.interrupt().total(), 208);
  EXPECT_EQ(target.finish(), 0);
}

TEST_F(Harmless, CyclicListsWildPointersAndHugeLengthsAreCountedLikeAnyPin) {
  for (int seed = 0; seed < 3; ++seed) survive_corrupt_records(seed);
}

TEST_F(Soak, ManyMoreCorruptRecords) {
  for (int seed = 3; seed < 60; ++seed) survive_corrupt_records(seed);
}

}  // namespace
