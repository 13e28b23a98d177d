// dump --save and --load.
#include <fstream>

#include "harness/java.hpp"

namespace saved_dump {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::IsEmpty;
using testing::StartsWith;

struct Answer {
  explicit Answer(const Words& command) {
    Child child(command);
    status = child.finish();
    out = child.out();
    err = child.err();
  }
  [[nodiscard]] json parsed() const { return out.empty() ? throw std::runtime_error(err) : json::parse(out); }

  int status = 0;
  std::string out, err;
};

// Each as "VERDICT FUNCTION".
Words findings_in(const json& dump) {
  Words found;
  for (const json& finding : dump.at("findings"))
    found.push_back(finding.value("verdict", "") + " " + finding.at("blame").value("function", ""));
  return found;
}

json load(const Words& arguments) {
  return Answer(Words{PINTRACE, "dump", "-f", "json", "--load"} + arguments).parsed();
}

const auto kGreenDeadlock = testing::MatchesRegex("deadlocked .*transfer");
const auto kGreenLeak = testing::MatchesRegex("stuck .*admit");

class SavedDump : public Jvms {
 protected:
  // Returns the file. The process is gone by then.
  std::string save(const Words& command, const std::string& name = "saved.rec") {
    Child target(command);
    target.await_out("stuck");
    EXPECT_EQ(Answer(dump_command(target.pid_text(), {"--save", scratch / name})).status, 1);
    return scratch / name;
  }

  void expect_loaded_as_live(const Words& command, const testing::Matcher<std::string>& finding) {
    const std::vector<Words> formats{{}, {"-f", "json"}};
    const auto file = [&](const Words& format) { return scratch / (std::to_string(format.size()) + ".rec"); };
    std::vector<Answer> live;
    {
      Child target(command);
      target.await_out("stuck");
      for (const Words& format : formats)
        live.emplace_back(dump_command(target.pid_text(), Words{"--save", file(format)} + format));
    }
    EXPECT_THAT(findings_in(live.back().parsed()), ElementsAre(finding));

    // The build may be in a folder that others cannot enter.
    run({"objcopy", "--strip-debug", PINTRACE, scratch / "pintrace"});
    const Words stranger{"setpriv",        "--reuid",           "61021", "--regid", "61021",
                         "--clear-groups", scratch / "pintrace"};
    for (std::size_t index = 0; index < formats.size(); ++index) {
      const std::string saved = file(formats[index]);
      EXPECT_EQ(fs::status(saved).permissions(), fs::perms::owner_read | fs::perms::owner_write);
      fs::permissions(saved, fs::perms::others_read, fs::perm_options::add);
      const Answer loaded(stranger + Words{"dump", "--load", saved} + formats[index]);
      EXPECT_EQ(loaded.out, live[index].out);
      EXPECT_EQ(loaded.err, "");
      EXPECT_EQ(loaded.status, 1);
    }
  }

  // A trace that ends once it has had a dump of the target.
  std::string record(const Words& command, const Words& options = {}) {
    Child target(command);
    target.await_out("stuck");
    const std::string path = scratch / "trace.rec";
    Child recorder(Words{PINTRACE, "record", "-o", path, "-p", target.pid_text()} + options);
    await([&] {
      return Answer({PINTRACE, "export", path, "-f", "json"}).out.find(R"("type":"dump")") !=
             std::string::npos;
    });
    recorder.signal(SIGINT);
    EXPECT_EQ(recorder.finish(), 0);
    return path;
  }
};

TEST_F(SavedDump, OfGreenThreadsGivesAnyUserTheLiveAnswer) {
  expect_loaded_as_live({INCIDENTS, "monitors"}, kGreenDeadlock);
}

TEST_F(SavedDump, OfAJvmGivesAnyUserTheLiveAnswer) {
  expect_loaded_as_live(java(21, "Incidents") + Words{"monitors"}, "deadlocked Incidents.transfer");
}

TEST_F(SavedDump, OfPythonGivesAnyUserTheLiveAnswer) {
  expect_loaded_as_live({"/usr/bin/python3", "-B", SOURCE_DIR "/tests/e2e/python/callbacks.py", "task_locks"},
                        "deadlocked take_both");
}

TEST_F(SavedDump, GoesThroughAPipe) {
  Child target({INCIDENTS, "monitors"});
  target.await_out("stuck");
  const Answer loaded({"sh", "-c", R"("$0" dump -p "$1" --save - -o "$2" | "$0" dump --load -)", PINTRACE,
                       target.pid_text(), scratch / "live.txt"});
  EXPECT_THAT(loaded.out, HasSubstr("Verdict: deadlocked"));
  EXPECT_EQ(loaded.out, read_file(scratch / "live.txt"));
}

TEST_F(SavedDump, SeveralAreJudgedTogetherAndAPidPicksOne) {
  const std::string leak = save({JAMS, "permits"}, "leak.rec");
  const std::string deadlock = save({INCIDENTS, "monitors"}, "deadlock.rec");
  const json both = load({leak, deadlock});
  EXPECT_THAT(findings_in(both), ElementsAre(kGreenDeadlock, kGreenLeak));
  EXPECT_EQ(both["processes"].size(), 2);
  EXPECT_EQ(load({deadlock, leak, deadlock}), both);

  const json alone = load({leak});
  EXPECT_EQ(both["findings"][1]["pid"], alone["pid"]);
  EXPECT_EQ(load({leak, deadlock, "-p", alone["pid"].dump()}), alone);
}

TEST_F(SavedDump, IsInTheRecordingOfATrace) {
  const std::string path = record({INCIDENTS, "monitors"});
  const Answer loaded({PINTRACE, "dump", "--load", path, "-f", "json"});
  EXPECT_THAT(findings_in(loaded.parsed()), ElementsAre(kGreenDeadlock));
  EXPECT_EQ(loaded.err, "") << "it has the evidence";
  EXPECT_EQ(loaded.parsed(), Trace(run({PINTRACE, "export", path, "-f", "json"})).dumps.back());
}

TEST_F(SavedDump, KeepsItsWordsIfMaxSizeLeavesNoRoomForItsEvidence) {
  const std::string program = scratch / "crowd.py";
  std::ofstream(program) << R"(import asyncio
async def admit(permits):
    await permits.acquire()
async def main():
    permits = asyncio.Semaphore(0)
    tasks = [asyncio.create_task(admit(permits)) for _ in range(5000)]
    await asyncio.sleep(0)
    print("stuck", flush=True)
    await asyncio.gather(*tasks)
asyncio.run(main())
)";
  const std::string path = record({"/usr/bin/python3", program}, {"--max-size", "16KiB"});
  EXPECT_LE(fs::file_size(path), 16 * 1024);
  const Answer loaded({PINTRACE, "dump", "--load", path, "-f", "json"});
  EXPECT_THAT(loaded.err, HasSubstr("recorded without its evidence"));
  EXPECT_THAT(findings_in(loaded.parsed()), ElementsAre("stuck admit"));
  EXPECT_EQ(loaded.parsed()["groups"][0]["count"], 5000);
  EXPECT_EQ(loaded.status, 1);
}

TEST(OldDump, IsShownAsItWasJudged) {
  const std::string path = SOURCE_DIR "/tests/e2e/recording/version2-real.rec";
  const Answer worst({PINTRACE, "dump", "--load", path});
  EXPECT_EQ(worst.status, 1);
  EXPECT_THAT(worst.out, AllOf(HasSubstr("Verdict: deadlocked"), HasSubstr("Incidents.transfer")));
  EXPECT_THAT(lines_of(worst.err), ElementsAre(HasSubstr("recorded without its evidence"),
                                               testing::ContainsRegex("pid 6 was stuck, .* -p 6$")));
  EXPECT_THAT(findings_in(load({path, "-p", "6"})), ElementsAre("stuck Jams.admit"));
}

TEST(OwnCodeOfASavedDump, MovesTheBlame) {
  const std::string path = SOURCE_DIR "/tests/e2e/recording/version3-real.rec";
  EXPECT_THAT(findings_in(load({path, "-p", "6"})), ElementsAre("stuck Jams.admit"));
  EXPECT_THAT(findings_in(load({path, "-p", "6", "--own", "lambda"})),
              ElementsAre(StartsWith("stuck Jams.lambda$leakPermits")));
  EXPECT_THAT(Answer({PINTRACE, "dump", "--load", path, "--own", "org.none"}).err,
              HasSubstr("matched no frame"));
}

TEST_F(SavedDump, OfAStrippedProgramGetsItsNamesFromADebugFile) {
  const std::string stripped = scratch / "stripped";
  run({"strip", "-o", stripped, INCIDENTS});
  const json whole = load({save({INCIDENTS, "monitors"}, "whole.rec")});
  const std::string nameless = save({stripped, "monitors"});
  EXPECT_THAT(findings_in(load({nameless})), ElementsAre(StartsWith("deadlocked stripped+0x")));

  const json named = load({nameless, "--debug-file", INCIDENTS});
  EXPECT_EQ(named["diagnosis"], whole["diagnosis"]);
  const auto takers_in = [](const json& dump) {
    Words takers;
    for (const json& holder : dump.at("holders")) {
      for (const json& held : holder.at("held_monitors"))
        takers.push_back(holder.at("stack").at(held.at("depth").get<std::size_t>()).at("function"));
    }
    return takers;
  };
  EXPECT_THAT(takers_in(named), AllOf(testing::SizeIs(2), takers_in(whole)));

  const Answer wrong({PINTRACE, "dump", "--load", nameless, "--debug-file", JAMS});
  EXPECT_EQ(wrong.status, 2);
  EXPECT_THAT(wrong.err, HasSubstr("another build"));
}

TEST_F(SavedDump, IsReadByReportAndEveryExport) {
  const std::string path = save(java(21, "Incidents") + Words{"monitors"});
  const json dump = load({path});
  const json report = json::parse(run({PINTRACE, "report", path, "-f", "json"}));
  EXPECT_EQ(report["verdict"], "deadlocked");
  EXPECT_EQ(report["diagnoses"].at(0)["blame"], dump["blame"]);
  EXPECT_THAT(report["warnings"], IsEmpty());

  const Trace trace(run({PINTRACE, "export", path, "-f", "json"}));
  EXPECT_THAT(trace.dumps, ElementsAre(dump));
  EXPECT_EQ(trace.summary["events"], 2) << "the pins that hold the carriers";
  for (const char* format : {"text", "html"})
    EXPECT_THAT(run({PINTRACE, "report", path, "-f", format}), HasSubstr("Incidents.transfer")) << format;
  for (const std::string format : {"text", "perf-script", "folded", "pprof", "jfr", "chrome-trace"}) {
    run({PINTRACE, "export", path, "-f", format, "-o", scratch / format});
    EXPECT_THAT(run({"zcat", "--force", scratch / format}), HasSubstr("transfer")) << format;
  }
}

TEST_F(SavedDump, RefusesWhatCannotWorkAndKeepsEveryFile) {
  const std::string saved = save({INCIDENTS, "monitors"});
  const std::string bytes = read_file(saved), notes = scratch / "notes", quiet = scratch / "quiet.rec";
  std::ofstream(notes) << "mine";
  std::ofstream(scratch / "cut.rec") << bytes.substr(0, bytes.size() / 2);
  Child idle({JAMS, "idle"});
  idle.await_out("stuck");
  const std::string pid = idle.pid_text();
  run({PINTRACE, "record", "-o", quiet, "-d", "1ms", "-p", pid});

  const std::vector<std::tuple<Words, int, std::string>> cases{
      {{"--load"}, 2, "name the recording"},
      {{saved}, 2, "with --load"},
      {{"--load", saved, "--save", notes}, 2, "--save is for a live process"},
      {{"--load", saved, "--threshold", "5ms"}, 2, "--threshold is for a live process"},
      {{"--load", saved, "-o", saved}, 2, "would overwrite the recording"},
      {{"--load", saved, "-p", "incidents"}, 2, "--pid"},
      {{"-p", pid, "--debug-file", JAMS}, 2, "--debug-file is for --load"},
      {{"-p", pid, "--save", "-"}, 2, "cannot share standard output"},
      {{"-p", pid, "--save", notes, "-o", notes}, 2, "cannot share a file"},
      {{"-p", pid, "--save", scratch / "new", "-o", scratch / "new"}, 2, "cannot share a file"},
      {{"-p", pid, "--save", scratch / "no/folder"}, 3, "No such file"},
      {{"--load", saved, "-p", pid, "-o", notes}, 3, "there is no dump of pid " + pid},
      {{"--load", saved, quiet}, 3, "quiet.rec has no dump"},
      {{"--load", notes}, 3, "is not a pintrace recording"},
      {{"--load", scratch / "cut.rec"}, 3, "cut short"},
      {{"--load", scratch / "none"}, 3, "No such file"}};
  for (const auto& [flags, status, message] : cases) {
    SCOPED_TRACE(testing::PrintToString(flags));
    const Answer refusal(Words{PINTRACE, "dump"} + flags);
    EXPECT_EQ(refusal.status, status);
    EXPECT_THAT(refusal.err, HasSubstr(message));
    EXPECT_EQ(refusal.out, "");
  }
  idle.finish();
  EXPECT_GE(Answer({PINTRACE, "dump", "-p", pid, "--save", notes}).status, 2);
  EXPECT_EQ(read_file(notes), "mine");
  EXPECT_TRUE(read_file(saved) == bytes);
}

}  // namespace
}  // namespace saved_dump
