// pintrace record and export, on real processes.
#include <sys/stat.h>

#include <fstream>
#include <map>

#include "harness/java.hpp"

namespace {

using Record = Tracing;
using JvmRecord = Jvms;

class Recorder : public Child {
 public:
  Recorder(const std::string& path, const Words& options, const Words& wrapper = {})
      : Child(wrapper + Words{PINTRACE, "record", "-o", path} + options) {
    await_err("pintrace: tracing");
  }
};

Trace exported(const std::string& path) { return Trace(run({PINTRACE, "export", path, "-f", "json"})); }

void await_events(const std::string& path, int count) {
  await([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));  // each try starts a process
    return exported(path).summary["events"] >= count;
  });
}

// What two tracers of one process must agree on.
std::map<json, int> count_alike(const Trace& trace) {
  std::map<json, int> counts;
  for (const json& event : trace.events) {
    json alike;
    for (const char* field :
         {"type", "pid", "process", "runtime", "thread", "operation", "causes", "reason", "stack"})
      alike[field] = event.at(field);
    if (!event.at("ongoing")) ++counts[alike];
  }
  return counts;
}

TEST_F(Record, AnExportIsWhatALiveTraceShows) {
  Child target({SCENARIOS, "many", "50"});
  target.await_out("ready");
  const Words options{"--events", "pinned", "--threshold", "0", "-p", target.pid_text()};
  Tracer tracer(options);
  Recorder recorder(scratch / "app.rec", options);
  target.finish();
  EXPECT_EQ(recorder.finish(), 0);
  EXPECT_THAT(recorder.err(), HasSubstr("100 pins, nothing lost"));
  const Trace live = tracer.result();
  const Trace recorded = exported(scratch / "app.rec");
  EXPECT_EQ(count_alike(recorded), count_alike(live));
  EXPECT_EQ(recorded.total(), 100);
}

TEST_F(Record, ItReadsWithNoBinariesAndNoRootAndKeepsUnloadedNames) {
  for (const char* file : {SCENARIOS, ALPHA_PLUGIN, PINTRACE})
    std::filesystem::copy(file, scratch / std::filesystem::path(file).filename());
  std::ofstream(scratch / "app.rec") << std::string(100'000, 'x');
  run({"chown", "65534", scratch / "app.rec"});
  Recorder recorder(scratch / "app.rec",
                    {"--threshold", "0", "--", scratch / "scenarios", "plugins", scratch / "libalpha.so"},
                    {"env", "SUDO_UID=65534", "SUDO_GID=65534"});
  EXPECT_EQ(recorder.finish(), 0) << recorder.err();
  for (const char* name : {"scenarios", "libalpha.so"}) std::filesystem::remove(scratch / name);

  const auto export_as = [&](const std::string& user) {
    return Words{"setpriv", "--reuid",          user, "--regid", user, "--clear-groups", scratch / "pintrace",
                 "export",  scratch / "app.rec"};
  };
  Child owner(export_as("65534"));
  EXPECT_EQ(owner.finish(), 0);
  EXPECT_THAT(owner.out(), testing::AllOf(HasSubstr("initializing alpha"), HasSubstr("plugin.cpp:")));
  EXPECT_EQ(owner.err(), "");
  Child other_user(export_as("65533"));
  EXPECT_EQ(other_user.finish(), 3);
  EXPECT_THAT(other_user.err(), HasSubstr("a recording is private"));
}

void expect_hang_survives_kill(Child& target, const std::string& path, int pins,
                               const std::string& function) {
  target.await_out("pinned");
  Recorder recorder(path, {"--events", "pinned", "-p", target.pid_text()});
  await_events(path, pins);
  recorder.signal(SIGKILL);
  recorder.finish();

  Child reader({PINTRACE, "export", path, "-f", "json"});
  EXPECT_EQ(reader.finish(), 0);
  EXPECT_THAT(reader.err(), HasSubstr("its recorder was killed"));
  std::vector<json> events = Trace(reader.out()).events;
  EXPECT_EQ(events.back()["ongoing"], true);
  EXPECT_GE(events.back()["duration_ns"], 1'000'000'000);
  EXPECT_THAT(reader.out(), HasSubstr(function));
  const Words samples = lines_of(run({PINTRACE, "export", path, "-f", "perf-script", "--no-samples"}));
  EXPECT_THAT(samples, Contains(HasSubstr(" pintrace: ")).Times(static_cast<std::size_t>(pins)));
}

TEST_F(Record, AHangSurvivesTheRecordersDeath) {
  Child target({SCENARIOS, "stuck"});
  expect_hang_survives_kill(target, scratch / "app.rec", 1, "stuck_here");
}

TEST_F(JvmRecord, AHangSurvivesTheRecordersDeath) {
  for (const int version : {21, 25}) {
    Child target(java(version, "Hang"));
    expect_hang_survives_kill(target, scratch / "app.rec", 2, "Support.callBack");
  }
}

TEST_F(Record, AFloodStaysUnderMaxSizeAndIsWholeWheneverItIsRead) {
  const std::string path = scratch / "app.rec";
  Child target({SCENARIOS, "many", "100000000"});
  target.await_out("ready");
  Recorder recorder(path, {"--max-size", "16KiB", "--threshold", "0", "-p", target.pid_text()},
                    {"env", "SUDO_UID=65534", "SUDO_GID=65534"});
  target.send_line();
  for (int trimmed = 0; trimmed < 5;) {
    ASSERT_FALSE(recorder.has_ended()) << recorder.err();
    if (trimmed == 4) recorder.signal(SIGKILL);
    struct stat status{};
    ASSERT_EQ(stat(path.c_str(), &status), 0);
    EXPECT_LE(status.st_size, 16'384);
    EXPECT_EQ(status.st_mode & ALLPERMS, 0600);
    EXPECT_EQ(status.st_uid, 65534);
    Child reader({PINTRACE, "export", path, "-f", "folded"});
    ASSERT_EQ(reader.finish(), 0) << reader.err();
    EXPECT_THAT(reader.err(), Not(HasSubstr("are damaged")));
    if (trimmed > 0 || reader.err().find("--max-size or --max-age dropped") != std::string::npos) {
      EXPECT_THAT(reader.out(), HasSubstr("many_pins"));
      ++trimmed;
    }
  }
}

TEST_F(Record, WithALimitItGoesOnAfterAKillAndWithoutOneItStartsAfresh) {
  const std::string path = scratch / "app.rec";
  Child target({SCENARIOS, "stuck"});
  target.await_out("pinned");
  const Words options{"--events", "pinned", "-p", target.pid_text()};
  int runs = 0;
  for (const Words& limit :
       {Words{"--max-size", "1 MiB"}, Words{"--max-age", "1", "h"}, Words{"--max-size", "1", "MiB"}}) {
    Recorder recorder(path, limit + options);
    await_events(path, ++runs);
    recorder.signal(SIGKILL);
    recorder.finish();
  }
  EXPECT_EQ(json::parse(run({PINTRACE, "report", path, "-f", "json"}))["events"], 3);
  run(Words{PINTRACE, "record", "-o", path, "-d", "1ms"} + options);
  EXPECT_EQ(exported(path).summary["events"], 1);
}

TEST_F(Record, ALostTerminalEndsItInGoodOrderExceptUnderNohup) {
  const std::string path = scratch / "app.rec";
  Child target({STALLING});
  target.await_out("ready");
  const Words options{"--threshold", "0", "--events", "pinned", "-p", target.pid_text()};
  Recorder plain(scratch / "plain.rec", options, {"env", "--default-signal=HUP"});
  Recorder kept(path, options, {"nohup"});
  for (const Child* recorder : {&plain, &kept}) recorder->signal(SIGHUP);
  EXPECT_EQ(plain.finish(), 0);
  EXPECT_THAT(plain.err(), HasSubstr("Watched pid"));
  target.send_line("\n");
  await([&] { return kept.has_ended() || exported(path).summary["events"] == 1; });
  EXPECT_FALSE(kept.has_ended());
}

TEST_F(Record, AFullDiskEndsItAndLeavesWhatFitted) {
  Child target({SCENARIOS, "many", "100000000"});
  target.send_line();
  target.await_out("ready");
  std::filesystem::create_directory(scratch / "disk");
  Child shell({"unshare", "--mount", "sh", "-c", R"(mount -t tmpfs -o size=64k none "$2" || exit
      "$0" record --threshold 0 -p "$1" -o "$2/app.rec"; status=$?; cp "$2/app.rec" "$2.rec"; exit $status)",
               PINTRACE, target.pid_text(), scratch / "disk"});
  EXPECT_EQ(shell.finish(), 3);
  EXPECT_THAT(lines_of(shell.err()), ElementsAre(HasSubstr("tracing"), HasSubstr("No space left on device")));
  EXPECT_THAT(run({PINTRACE, "export", scratch / "disk.rec", "-f", "folded"}), HasSubstr("many_pins"));
}

TEST_F(Record, ItGoesThroughAPipeWithoutTheCommandsOutput) {
  Child shell({"bash", "-c", R"(set -o pipefail
      "$0" record -o - --events pinned --threshold 0 -- "$1" many 5 </dev/null | "$0" export - -f json)",
               PINTRACE, SCENARIOS});
  EXPECT_EQ(shell.finish(), 0);
  EXPECT_EQ(Trace(shell.out()).total(), 10);
  EXPECT_THAT(shell.err(), testing::AllOf(HasSubstr("done"), Not(HasSubstr("warning"))));
}

TEST_F(Record, ARunThatCannotStartDestroysNothing) {
  const std::string kept = scratch / "kept";
  const std::string fresh = scratch / "fresh";
  run({PINTRACE, "record", "-o", kept, "--", "true"});
  const std::string before = read_file(kept);
  std::ofstream(scratch / "foreign") << "some other file, long enough for a header";
  const std::vector<std::tuple<Words, int, std::string>> failures{
      {{"record", "-o", kept, "-p", "4194305"}, 3, "no such process"},
      {{"record", "-o", kept, "--max-size", "1MiB", "--", "/no/such/program"}, 3, "cannot run"},
      {{"record", "-o", fresh, "--max-age", "1h", "-p", "4194305"}, 3, "no such process"},
      {{"record", "-o", kept, "--max-size", "10", "--", "true"}, 2, "--max-size: '10' is not a size"},
      {{"record", "-o", "/dev/null", "--max-age", "1h", "--", "true"}, 2, "need a regular file"},
      {{"record", "-o", scratch / "foreign", "--max-age", "1h", "--", "true"},
       3,
       "is not a pintrace recording"},
      {{"record", "--", "true"}, 2, "-o FILE"},
      {{"export", kept, "-o", scratch / "./kept"}, 2, "would overwrite the recording"},
      {{"export", scratch / "foreign", "-o", kept}, 3, "is not a pintrace recording"},
      {{"export", fresh, "-o", kept}, 3, "No such file"},
      {{"export"}, 2, "name the recording"}};
  for (const auto& [arguments, status, message] : failures) {
    Child child(Words{PINTRACE} + arguments);
    EXPECT_EQ(child.finish(), status) << message;
    EXPECT_THAT(lines_of(child.err()), ElementsAre(HasSubstr(message)));
    EXPECT_EQ(read_file(kept), before);
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch / "."), {}), 2);
}

}  // namespace
