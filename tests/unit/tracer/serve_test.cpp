#include <gmock/gmock.h>

#include <fstream>
#include <set>

#include "base/error.hpp"
#include "commands/serve/archive.hpp"
#include "commands/serve/listen_address.hpp"
#include "commands/serve/live_profiles.hpp"
#include "commands/serve/metrics.hpp"
#include "commands/serve/stall_log.hpp"
#include "formats/recording/reader.hpp"
#include "support/made_up_process.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

Event event_of(std::uint32_t pid, Nanos duration = 30ms, const std::string& reason = "Parked") {
  Event event;
  event.pid = pid;
  event.duration = duration;
  event.reason = reason;
  event.stack = std::make_shared<Stack>();
  return event;
}

Status status_of(const std::vector<std::uint32_t>& pids) {
  Status status;
  for (const std::uint32_t pid : pids) status.processes.push_back({.pid = pid, .name = "app"});
  return status;
}

std::size_t count_of(const std::string& part, const std::string& text) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

TEST(ListenAddress, ReadsWhatPeopleType) {
  EXPECT_EQ(ListenAddress().text(), "127.0.0.1:9464");
  for (const char* text : {"127.0.0.1:80", "80", " LocalHost : 80\r\n", "http://localhost:80/"})
    EXPECT_EQ(parse_listen_address(text).text(), "127.0.0.1:80") << text;
  EXPECT_EQ(parse_listen_address(":0").text(), ":0");
  EXPECT_EQ(parse_listen_address("[::1]:65535").text(), "[::1]:65535");
  for (const char* text : {"", "localhost", "127.0.0.1", ":65536", ":-1", ":80x", "::1", "::1:80", "[::1]",
                           "db:80", "1.2.3:80", "[1.2.3.4]:80", "[:80"})
    EXPECT_THROW(parse_listen_address(text), Error) << text;
}

TEST(Metrics, PutsAnEventOnABoundIntoThatBucket) {
  Metrics metrics;
  Event event = event_of(7);
  event.causes = {Cause::monitor_held, Cause::native_frame};
  for (const Nanos duration : {Nanos(50ms), 50ms + 1ns, Nanos(2min)}) {
    event.duration = duration;
    metrics.add(event);
  }
  metrics.update(status_of({7}), 0s);
  const std::string text = metrics.render(0s, {});
  for (const char* end : {R"(cause="native_frame,monitor_held",le="0.025"} 0)", R"(le="0.05"} 1)",
                          R"(le="0.1"} 2)", R"(le="60"} 2)", R"(le="+Inf"} 3)", "} 120.100000001\n"})
    EXPECT_THAT(text, HasSubstr(end));
}

TEST(Metrics, CountPastThreeCenturiesOfWaiting) {
  Metrics metrics;
  for (int thread = 0; thread < 20'000; ++thread) metrics.add(event_of(7, 1'000'000s));
  EXPECT_THAT(metrics.render(0s, {}), HasSubstr("event_time_seconds_total{type=\"pinned\"} 20000000000\n"));
}

TEST(Metrics, KeepsEventsThatComeJustBeforeTheirProcessIsListed) {
  Metrics metrics;
  metrics.add(event_of(7));
  metrics.update(status_of({}), 0s);
  EXPECT_THAT(metrics.render(0s, {}), Not(HasSubstr("pid=")));
  metrics.update(status_of({7}), 0s);
  EXPECT_EQ(count_of("_count{", metrics.render(0s, {})), 1);
  // Another process gets the pid.
  metrics.update(status_of({}), 0s);
  metrics.update(status_of({7}), 0s);
  EXPECT_EQ(count_of("_count{", metrics.render(0s, {})), 0);
}

TEST(Metrics, AreBoundedWithoutLosingAnEvent) {
  Metrics metrics;
  Event event = event_of(1);
  for (int kind = 0; kind < 80; ++kind) {
    event.operation = static_cast<Operation>(kind % 10);
    event.causes = {static_cast<Cause>(kind / 10)};
    metrics.add(event);
  }
  std::vector<std::uint32_t> pids{1};
  while (pids.size() < 1000) metrics.add(event_of(pids.emplace_back(pids.size() + 1)));
  metrics.update(status_of(pids), 0s);
  const std::string text = metrics.render(0s, {});
  EXPECT_EQ(count_of("_count{pid=\"1\"", text), Metrics::kMostHistograms + 1);
  EXPECT_THAT(text, HasSubstr(R"(operation="other",cause="other"} 64)"));
  EXPECT_EQ(count_of("pintrace_carriers{", text), Metrics::kMostProcesses);
  EXPECT_THAT(text, HasSubstr("pintrace_processes 1000\n"));
  EXPECT_THAT(text, HasSubstr("pintrace_events_total{type=\"pinned\"} 1079\n"));

  // Those that have gone make room.
  for (int count = 0; count < 2; ++count) metrics.update(status_of({1000}), 0s);
  EXPECT_THAT(metrics.render(0s, {}), HasSubstr("pintrace_carriers{pid=\"1000\""));
}

TEST(Metrics, PastTheLimitOnlyHealthyProcessesLoseTheirSeries) {
  std::vector<std::uint32_t> pids;
  while (pids.size() < 2000) pids.push_back(static_cast<std::uint32_t>(pids.size()) + 1);
  Status status = status_of(pids);
  for (ProcessStatus& process : status.processes) process.verdict = Verdict::healthy;
  Metrics metrics;
  metrics.update(status, 0s);
  metrics.add(event_of(2000));
  EXPECT_FALSE(metrics.shows(2000));

  status.processes[1999].verdict = Verdict::deadlocked;
  status.processes[1998].verdict = Verdict::unknown;
  status.processes[1997].oldest_hold = 1min;
  metrics.update(status, 0s);
  for (const std::uint32_t pid : {1U, 1998U, 1999U, 2000U}) EXPECT_TRUE(metrics.shows(pid)) << pid;
  const std::string text = metrics.render(0s, {});
  EXPECT_EQ(count_of("pintrace_carriers{", text), Metrics::kMostProcesses);
  EXPECT_EQ(count_of("_count{pid=\"2000\"", text), 1) << "it was counted all along";
  EXPECT_THAT(text, HasSubstr("pintrace_processes_without_series 1488\n"));

  for (ProcessStatus& process : std::span(status.processes).last(600)) process.verdict = Verdict::stuck;
  metrics.update(status, 0s);
  EXPECT_EQ(count_of("pintrace_carriers{", metrics.render(0s, {})), 600);
}

TEST(LiveProfiles, RememberBetweenOneAndTwoPeriods) {
  LiveProfiles profiles(0s);
  profiles.add(event_of(1, 30ms, "Early"));
  profiles.update({}, LiveProfiles::kPeriod);
  profiles.add(event_of(1, 30ms, "Late"));
  profiles.update({}, 2 * LiveProfiles::kPeriod - 1s);
  EXPECT_THAT(profiles.encode(*profiles.recent(), 1h), testing::AllOf(HasSubstr("Early"), HasSubstr("Late")));
  profiles.update({}, 2 * LiveProfiles::kPeriod);
  EXPECT_THAT(profiles.encode(*profiles.recent(), 1h),
              testing::AllOf(Not(HasSubstr("Early")), HasSubstr("Late")));
}

TEST(LiveProfiles, HaveSamplesAndDoNotRepeatTheirTimeInALaterWindow) {
  Event turn = event_of(1, 100ns, "Turn");
  turn.type = EventType::long_turn;
  Event sample = event_of(1, 10ns, "Brief");
  sample.start = turn.start;
  sample.sample = {80ns};
  LiveProfiles profiles(0s);
  profiles.add(sample);
  const auto later = profiles.open(1s);
  profiles.add(turn);
  // A stack's two values, as the field is encoded: its count, and its nanoseconds.
  const auto has_values = [](char count, char time) { return HasSubstr(std::string{0x12, 2, count, time}); };
  EXPECT_THAT(profiles.encode(*profiles.recent(), 1h), testing::AllOf(has_values(0, 80), has_values(1, 20)));
  EXPECT_THAT(profiles.encode(*later, 1h), has_values(1, 20));
}

class Stalls : public testing::Test {
 protected:
  ~Stalls() override { std::filesystem::remove_all(folder); }

  static void stall(StallLog& log, std::uint32_t pid, std::chrono::seconds time,
                    Verdict verdict = Verdict::starved) {
    Dump dump;
    dump.diagnosis.time = std::chrono::sys_days(std::chrono::year(2026) / 1 / 5) + time;
    dump.diagnosis.pid = pid;
    dump.diagnosis.verdict = verdict;
    dump.diagnosis.follows_stall = verdict == Verdict::starved;
    log.add(dump, time);
  }
  [[nodiscard]] std::set<std::string> names() const {
    std::set<std::string> found;
    for (const auto& file : std::filesystem::directory_iterator(folder)) found.insert(file.path().filename());
    return found;
  }

  const std::string folder = testing::TempDir() + "pintrace-stalls-" + std::to_string(getpid());
};

TEST_F(Stalls, KeepTheNewestDumpsOfAllRunsAndNothingElseIsRemoved) {
  for (const std::uint32_t pid : {30U, 20U, 10U}) {
    StallLog log({folder, 2});
    std::ofstream(folder + "/stall-notes.json") << "mine";
    stall(log, pid, std::chrono::seconds(60 - pid));
  }
  EXPECT_THAT(names(), testing::ElementsAre("stall-20260105T000040.000000Z-20.json",
                                            "stall-20260105T000050.000000Z-10.json", "stall-notes.json"));
}

TEST_F(Stalls, LoseTheirEvidenceWithTheirDump) {
  StallLog log({folder, 1});
  for (const std::uint32_t pid : {1U, 2U}) {
    made_up::Process process(pid);
    process.start.time += std::chrono::seconds(pid);
    process.start.follows_stall = true;
    log.add(made_up::judge(process), 0s);
  }
  EXPECT_THAT(names(), testing::ElementsAre(testing::EndsWith("Z-2.json"), testing::EndsWith("Z-2.rec")));
}

TEST_F(Stalls, NeverPushOutAWorseOneEvenOfAnEarlierRun) {
  StallLog earlier({folder, 3});
  stall(earlier, 1, 1s, Verdict::deadlocked);
  stall(earlier, 2, 2s, Verdict::contended);
  stall(earlier, 3, 3s, Verdict::stuck);
  StallLog log({folder, 3});
  for (const std::uint32_t pid : {4U, 5U, 6U}) stall(log, pid, std::chrono::seconds(pid), Verdict::contended);
  EXPECT_THAT(names(), testing::ElementsAre(HasSubstr("Z-1."), HasSubstr("Z-3."), HasSubstr("Z-6.")));
  stall(log, 7, 7s, Verdict::stuck);
  stall(log, 8, 8s, Verdict::contended);
  EXPECT_THAT(names(), testing::ElementsAre(HasSubstr("Z-1."), HasSubstr("Z-3."), HasSubstr("Z-7.")));
}

TEST_F(Stalls, OfOneProcessAreSavedOnceAMinuteUnlessTheyGetWorse) {
  StallLog log({folder, 100});
  stall(log, 1, 0s);
  stall(log, 1, 5s);
  stall(log, 2, 6s);
  stall(log, 1, 7s, Verdict::deadlocked);
  stall(log, 1, 66s);
  stall(log, 1, 67s);
  EXPECT_THAT(names(), testing::ElementsAre(HasSubstr("T000000."), HasSubstr("T000006."),
                                            HasSubstr("T000007."), HasSubstr("T000107.")));
}

struct Ids final : EventSink {
  void write(const Event& event) override {
    if (!event.ongoing) ended.insert(event.id);
  }
  void flush() override {}
  void finish(const Summary& /*summary*/) override {}
  std::set<std::uint64_t> ended;
};

TEST_F(Stalls, OfTheWritingThreadKeepNobodyWaitingAndCountAsLoss) {
  constexpr std::uint64_t kEvents = 1000;
  Archive archive({folder + "/pins.rec", {}, {folder, 1}});
  archive.begin();
  Event event = event_of(1);
  event.stack = std::make_shared<Stack>(Stack{std::vector<Frame>(1000)});
  flockfile(stderr);  // the thread gets stuck when it tells of the next stall
  Dump dump;
  dump.diagnosis.verdict = Verdict::starved;
  archive.diagnose(dump);
  for (event.id = 0; event.id < kEvents; ++event.id) {
    event.ongoing = event.provisional = event.id == 0;
    archive.write(event);
  }
  event.id = 0;
  archive.write(event);
  archive.diagnose(dump);
  const WriteFailures failures = archive.failures();
  funlockfile(stderr);
  Summary summary;
  summary.events = kEvents;
  archive.finish(summary);

  Ids ids;
  EXPECT_EQ(read_recording(folder + "/pins.rec", ids).summary.lost, failures.recording);
  EXPECT_GT(failures.recording, 0);
  EXPECT_EQ(failures.dumps, 1);
  EXPECT_EQ(ids.ended.size() + failures.recording, kEvents);
  EXPECT_TRUE(ids.ended.contains(0)) << "it had been announced";
}

}  // namespace
}  // namespace pintrace
