// Changes to the evidence, or to how it is studied, that must change no answer.
#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "formats/recording/reader.hpp"
#include "formats/text/dump_text.hpp"
#include "model/no_sink.hpp"
#include "support/made_up_process.hpp"

namespace pintrace::invariance_test {
namespace {

using namespace made_up;

constexpr unsigned kSeeds = 150;

// Requests queue for a lock. From its holder, a chain of other locks leads to the cause.
struct Problem {
  enum class Cause : std::uint8_t { waits_for_permit, takes_turns, has_ended, is_in_a_cycle };

  Cause cause{};
  unsigned waiters = 0, callers = 0;
  unsigned links = 0, lines_of_links = 0;
  bool is_cause_oldest = false;
};

struct Incident {
  std::vector<Problem> problems;
  bool has_loop = false;
};

Incident generate(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % limit); };
  Incident incident{std::vector<Problem>(1 + below(3)), below(2) == 0};
  for (Problem& problem : incident.problems)
    problem = {static_cast<Problem::Cause>(below(4)),
               2 + below(6),
               1 + below(3),
               below(5),
               1 + below(3),
               below(2) == 0};
  return incident;
}

struct Built {
  ProcessEvidence evidence;
  std::vector<std::string> right_findings;
};

Built build(const Incident& incident) {
  using Cause = Problem::Cause;
  Process process = incident.has_loop ? Process::with_loop() : Process();
  Built built;
  std::vector<ActorKey> moving;
  std::uint64_t first_lock = 0;
  for (const Problem& problem : incident.problems) {
    first_lock += 1'000'000;
    const std::uint64_t last_lock = first_lock + problem.links;
    const auto named = [&](const std::string& function) {
      return function + std::to_string(first_lock / 1'000'000);
    };
    const auto add_victims = [&] {
      for (unsigned number = 0; number < problem.waiters; ++number)
        process.waits_for_lock({named("request"), 7, "route" + std::to_string(number % problem.callers)},
                               first_lock);
      for (std::uint64_t lock = first_lock; lock < last_lock; ++lock) {
        const int line = static_cast<int>(1 + lock % problem.lines_of_links);
        process.give_lock(lock, {process.waits_for_lock({named("relay"), line}, lock + 1)});
      }
    };
    if (!problem.is_cause_oldest) add_victims();
    const Code culprit{named("culprit")};
    const bool waits_for_lock = problem.cause == Cause::has_ended || problem.cause == Cause::is_in_a_cycle;
    const ActorKey cause =
        process.add_waiter(culprit, waits_for_lock ? WaitKind::lock : WaitKind::semaphore, last_lock + 1);
    process.give_lock(last_lock, {cause});
    if (problem.cause == Cause::takes_turns) moving.push_back(cause);
    if (problem.cause == Cause::has_ended)
      process.snapshot.resources[last_lock + 1] = {.name = "Ended", .ended_holder = ThreadName{0, "gone"}};
    if (problem.cause == Cause::is_in_a_cycle)
      process.give_lock(last_lock + 1, {process.waits_for_lock({named("partner")}, last_lock)});
    if (problem.is_cause_oldest) add_victims();
    const std::string verdict = problem.cause == Cause::takes_turns     ? "contended"
                                : problem.cause == Cause::is_in_a_cycle ? "deadlocked"
                                                                        : "stuck";
    built.right_findings.push_back(verdict + " " + culprit.function + ":7");
  }
  built.evidence = process.watch(3, [&](Snapshot& later, int number) {
    for (const ActorKey key : moving) later.actors.at(key - 1).stamp = static_cast<std::uint64_t>(number);
  });
  return built;
}

// Of two problems with one verdict, the larger goes first, so their order may change.
void expect_right_findings(const std::function<void(Problem&, unsigned)>& change) {
  for (unsigned seed = 1; seed <= kSeeds; ++seed) {
    Incident incident = generate(seed);
    const Built before = build(incident);
    const auto are_right = testing::UnorderedElementsAreArray(before.right_findings);
    const Dump dump = judge({before.evidence});
    ASSERT_THAT(findings_of(dump), are_right) << "seed " << seed;
    for (Problem& problem : incident.problems) {
      change(problem, 2 + seed % 40);
      const Dump changed = judge({build(incident).evidence});
      ASSERT_THAT(findings_of(changed), are_right) << "seed " << seed;
      ASSERT_EQ(changed.diagnosis.verdict, dump.diagnosis.verdict) << "seed " << seed;
    }
  }
}

// Each snapshot gets an order of its own.
Dump judge_reordered(Evidence evidence, unsigned seed) {
  std::mt19937 random(seed);
  for (ProcessEvidence& process : evidence.processes) {
    for (Snapshot& snapshot : process.snapshots) {
      std::ranges::shuffle(snapshot.actors, random);
      std::ranges::shuffle(snapshot.carriers, random);
    }
  }
  return judge(std::move(evidence.processes));
}

std::string text_of(const Dump& dump) { return describe_dump(dump, Style(false), DumpParts::all); }

TEST(Invariance, MoreWaitersChangeNeitherVerdictNorCulprit) {
  expect_right_findings([](Problem& problem, unsigned factor) { problem.waiters *= factor; });
}

TEST(Invariance, ALongerChainChangesNeitherVerdictNorCulprit) {
  expect_right_findings([](Problem& problem, unsigned more) { problem.links += more; });
}

TEST(Invariance, TheOrderOfThreadsChangesNeitherVerdictNorCulprit) {
  for (unsigned seed = 1; seed <= kSeeds; ++seed) {
    const Dump dump = judge({build(generate(seed)).evidence});
    const Dump reordered = judge_reordered(*dump.evidence, seed);
    ASSERT_EQ(findings_of(reordered), findings_of(dump)) << "seed " << seed;
    ASSERT_EQ(reordered.diagnosis.sentence, dump.diagnosis.sentence) << "seed " << seed;
  }
}

struct KeptDumps final : NoSink {
  void diagnose(const Dump& dump) override { dumps.push_back(dump); }
  std::vector<Dump> dumps;
};

// Calls `check` with each saved dump and each of a few seeds.
void for_each_saved_incident(const std::function<void(const Dump&, unsigned)>& check) {
  int incidents = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(SOURCE_DIR "/tests/incidents")) {
    if (file.path().extension() != ".rec") continue;
    SCOPED_TRACE(file.path());
    ++incidents;
    KeptDumps kept;
    read_recording(file.path(), kept);
    EXPECT_FALSE(kept.dumps.empty());
    for (const Dump& dump : kept.dumps) {
      ASSERT_TRUE(dump.evidence);
      for (unsigned seed = 1; seed <= 3; ++seed) check(dump, seed);
    }
  }
  EXPECT_GT(incidents, 0) << "tests/incidents has no saved snapshot";
}

TEST(Invariance, TheOrderOfThreadsChangesNoAnswerToASavedIncident) {
  for_each_saved_incident([](const Dump& dump, unsigned seed) {
    EXPECT_EQ(findings_of(judge_reordered(*dump.evidence, seed)), findings_of(dump)) << "seed " << seed;
  });
}

// Gives each function of the user's a new name, the same wherever it appears.
class Renamer {
 public:
  explicit Renamer(unsigned seed) : random_(seed) {}

  void rename_in(ProcessEvidence& process) {
    for (Snapshot& snapshot : process.snapshots) {
      for (std::shared_ptr<const Place>& place : snapshot.places) {
        Place copy = *place;
        rename_in(copy.stack);
        place = std::make_shared<const Place>(std::move(copy));
      }
    }
    for (Event& event : process.open_holds) rename_in(event.stack);
    for (Event& event : process.recent_events) rename_in(event.stack);
  }
  [[nodiscard]] std::size_t count() const { return names_.size(); }

 private:
  void rename_in(std::shared_ptr<const Stack>& stack) {
    // Words that would mislead a judge who went by them.
    static constexpr std::array kWords{"take", "poll",   "idle",   "accept", "await",  "loop",
                                       "main", "handle", "borrow", "lock",   "worker", "x"};
    if (!stack) return;
    Stack copy = *stack;
    for (Frame& frame : copy.frames) {
      if (frame.origin != FrameOrigin::own || frame.function.empty()) continue;
      const auto [known, is_new] = names_.try_emplace({frame.file, frame.function});
      if (is_new) known->second = kWords.at(random_() % kWords.size()) + std::to_string(names_.size());
      frame.function = known->second;
    }
    stack = std::make_shared<const Stack>(std::move(copy));
  }

  std::mt19937 random_;
  std::map<std::pair<std::string, std::string>, std::string> names_;  // by file and old name
};

std::vector<std::string_view> verdicts_of(const Dump& dump) {
  std::vector<std::string_view> verdicts;
  verdicts.reserve(dump.findings.size());
  for (const FindingView& finding : dump.findings) verdicts.push_back(name_of(finding.verdict));
  return verdicts;
}

TEST(Invariance, TheNamesOfTheUsersFunctionsChangeNoVerdictOnASavedIncident) {
  std::size_t renamed = 0;
  for_each_saved_incident([&](const Dump& dump, unsigned seed) {
    std::deque<ProcessEvidence> processes = dump.evidence->processes;
    Renamer renamer(seed);
    for (ProcessEvidence& process : processes) renamer.rename_in(process);
    renamed += renamer.count();
    EXPECT_EQ(verdicts_of(judge(std::move(processes))), verdicts_of(dump)) << "seed " << seed;
  });
  EXPECT_GT(renamed, 0);
}

TEST(Invariance, AStudyThatHasCaughtUpGivesWhatAFreshOneDoes) {
  for (unsigned seed = 1; seed <= kSeeds; ++seed) {
    const auto evidence = std::make_shared<Evidence>(Evidence{{build(generate(seed)).evidence}});
    std::deque<Snapshot>& snapshots = evidence->processes.front().snapshots;
    const std::deque<Snapshot> later(snapshots.begin() + 1, snapshots.end());
    snapshots.resize(1);
    Study study(*evidence);
    diagnose(study);
    for (const Snapshot& snapshot : later) {
      snapshots.push_back(snapshot);
      study.catch_up();
      ASSERT_EQ(text_of(make_dump(evidence, study)), text_of(make_dump(evidence))) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace pintrace::invariance_test
