// Each failure is one line with the next step, and the promised exit status.
#include <fstream>

#include "harness/tracing.hpp"

namespace {

using Failures = Tracing;

void expect_failure(const Words& command, int status, const std::string& message) {
  SCOPED_TRACE(testing::PrintToString(command));
  Child child(command);
  EXPECT_EQ(child.finish(), status);
  EXPECT_THAT(lines_of(child.err()),
              ElementsAre(testing::AllOf(testing::StartsWith("pintrace: "), HasSubstr(message))));
  EXPECT_EQ(child.out(), "");
}

TEST_F(Failures, WrongUsage) {
  expect_failure({PINTRACE}, 2, "say what to trace");
  expect_failure({PINTRACE, "-a", "--threshold", "20"}, 2, "--threshold: '20' needs a unit");
}

TEST_F(Failures, NoSuchProcessOrCommand) {
  expect_failure({PINTRACE, "-p", "4194305"}, 3, "no such process: 4194305");
  expect_failure({PINTRACE, "--", "/no/such\x1b/program"}, 3, "cannot run /no/such\\x1b/program");
}

TEST_F(Failures, AThreadInsteadOfAProcess) {
  Child target({SCENARIOS, "stuck"});
  target.await_out("pinned");
  for (const auto& task : std::filesystem::directory_iterator("/proc/" + target.pid_text() + "/task")) {
    const std::string tid = task.path().filename();
    if (tid != target.pid_text())
      expect_failure({PINTRACE, "-p", tid}, 3, "trace that with -p " + target.pid_text());
  }
}

TEST_F(Failures, AProcessWithoutProbesLeavesTheOutputAsItWas) {
  const Child target({"cat"});
  std::ofstream(scratch / "old") << "kept";
  for (const char* name : {"old", "new"}) {
    expect_failure({PINTRACE, "-o", scratch / name, "-p", target.pid_text()}, 3, "has no pintrace probes");
  }
  EXPECT_EQ(read_file(scratch / "old"), "kept");
  EXPECT_FALSE(std::filesystem::exists(scratch / "new"));
}

TEST_F(Failures, AnUnknownProbeVersion) {
  std::string root("pintrace\x63", 9);
  root.resize(32);
  std::ofstream(scratch / "root") << root;
  run({"objcopy", "--update-section", ".pintrace=" + scratch / "root", PLAIN_C, scratch / "future"});
  Child target({scratch / "future"});
  target.await_out("ready");
  expect_failure({PINTRACE, "-p", target.pid_text()}, 3, "probes of version 99");

  Child launcher({PINTRACE, "--", scratch / "future"});
  EXPECT_EQ(launcher.finish(), 3);
  EXPECT_THAT(launcher.err(), HasSubstr("upgrade pintrace"));
}

TEST_F(Failures, AProgramBuiltWithAnOlderHeader) {
  std::string bytes = read_file(PLAIN_C);
  for (std::size_t at = 0; (at = bytes.find("notable_pin_end", at)) != std::string::npos;) bytes[at] = 'v';
  std::filesystem::copy_file(PLAIN_C, scratch / "older");
  std::ofstream(scratch / "older") << bytes;
  Child target({scratch / "older"});
  target.await_out("ready");
  expect_failure({PINTRACE, "-p", target.pid_text()}, 3, "built with an older pintrace/probes.h; rebuild it");

  Child({PINTRACE, "record", "-o", scratch / "older.rec", "--", scratch / "older"}).finish();
  Child exporter({PINTRACE, "export", scratch / "older.rec", "-f", "folded"});
  exporter.finish();
  EXPECT_THAT(exporter.err(), HasSubstr("Skipped 1 process")) << "an empty flame graph is no good news";
}

TEST_F(Failures, NoPrivileges) {
  const Words powerless{"setpriv", "--bounding-set=-all", "--inh-caps=-all", PINTRACE};
  expect_failure(powerless + Words{"-a"}, 3, "sudo");
  expect_failure(powerless + Words{"--", "echo", "must not run"}, 3, "sudo");
}

TEST_F(Failures, AKernelWithoutBtf) {
  expect_failure(
      {"unshare", "--mount", "sh", "-c", R"(mount -t tmpfs none /sys/kernel/btf && exec "$0" -a)", PINTRACE},
      3, "CONFIG_DEBUG_INFO_BTF");
}

TEST_F(Failures, AFullDisk) {
  Child target({PINNING_SERVICE});
  target.await_out("serving");
  Child tracer({PINTRACE, "-o", "/dev/full", "-p", target.pid_text()});
  EXPECT_EQ(tracer.finish(), 3);
  EXPECT_THAT(lines_of(tracer.err()),
              ElementsAre(HasSubstr("tracing"), HasSubstr("No space left on device; free some")));
}

TEST_F(Failures, AClosedPipeEndsQuietlyEvenWithNothingToWrite) {
  Child target({PLAIN_C});
  target.await_out("ready");
  Child shell({"bash", "-c", R"(set -o pipefail; "$0" -p "$1" | true)", PINTRACE, target.pid_text()});
  EXPECT_EQ(shell.finish(), 0);
  EXPECT_THAT(lines_of(shell.err()), ElementsAre(HasSubstr("tracing")));
}

TEST_F(Failures, ACommandsStatusIsPassedOn) {
  Child failing({PINTRACE, "--", "sh", "-c", "exit 42"});
  EXPECT_EQ(failing.finish(), 42);
  EXPECT_THAT(failing.out(), HasSubstr("saw no process that can be traced"));
  EXPECT_EQ(Child({PINTRACE, "--", "sh", "-c", "kill -TERM $$"}).finish(), 128 + SIGTERM);
}

}  // namespace
