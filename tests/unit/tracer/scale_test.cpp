// Very many waiters, and very long chains.
#include <gmock/gmock.h>

#include <set>

#include "diagnosis/watch_plan.hpp"
#include "support/made_up_process.hpp"

namespace pintrace::scale_test {
namespace {

using namespace made_up;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// Leaves what a reader gives when it is asked for these actors alone.
void keep_only(const std::vector<Actor>& sample, Snapshot& snapshot) {
  for (const Actor& actor : sample) snapshot.sample.push_back(actor.key);
  std::ranges::sort(snapshot.sample);
  const auto is_left_out = [&](ActorKey key) { return !std::ranges::binary_search(snapshot.sample, key); };
  std::erase_if(snapshot.actors, [&](const Actor& actor) { return is_left_out(actor.key); });
  for (auto& [address, resource] : snapshot.resources) {
    if (is_left_out(resource.holder.actor)) resource.holder = {};
  }
}

// As a dump watches a large process: a whole snapshot, two samples, and another whole one.
ProcessEvidence watch_with_samples(const Process& process, const Process::Change& change = {}) {
  const Evidence first{{process.watch(1)}};
  const std::vector<Actor> sample = choose_sample(Study(first).scene(), 0);
  EXPECT_LT(sample.size(), process.snapshot.actors.size() / 3);
  return process.watch(4, [&](Snapshot& later, int number) {
    if (change) change(later, number);
    if (number < 3) keep_only(sample, later);
  });
}

void expect_with_and_without_last_snapshot(ProcessEvidence evidence, const std::string& finding) {
  EXPECT_THAT(findings_of(judge({evidence})), ElementsAre(finding));
  evidence.snapshots.pop_back();
  EXPECT_THAT(findings_of(judge({evidence})), ElementsAre(finding)) << "by the samples alone";
}

TEST(Scale, AThousandThreadsAtOneLineThroughDifferentCallersAreOneFinding) {
  for (const bool share_a_semaphore : {false, true}) {
    Process process;
    for (std::uint64_t number = 1; number <= 1000; ++number)
      process.waits_for_permit({"admit", 7, "route_" + std::to_string(number)},
                               share_a_semaphore ? 1 : number);
    const Dump dump = judge(process);
    EXPECT_THAT(findings_of(dump), ElementsAre("stuck admit:7"));
    EXPECT_THAT(dump.diagnosis.sentence, StartsWith("1000 threads wait"));
  }
}

// Each thread holds the lock of its own number, and waits for the next.
void expect_whole_chain(std::uint64_t locks, std::uint64_t lines) {
  Process process;
  for (std::uint64_t number = 1; number <= locks; ++number)
    process.give_lock(number,
                      {process.waits_for_lock({"relay", static_cast<int>(1 + number % lines)}, number + 1)});
  process.give_lock(locks + 1, {process.waits_for_permit({"fetch"}, locks + 2)});
  const auto evidence = std::make_shared<const Evidence>(Evidence{{process.watch()}});
  Study study(*evidence);
  const Dump dump = make_dump(evidence, study);
  ASSERT_THAT(findings_of(dump), ElementsAre("stuck fetch:7"));

  std::vector<ActorKey> followed;
  const Judgement judgement = diagnose(study);
  for (const Link& link : judgement.findings.at(0).chain)
    followed.push_back(study.scene().actor(link.node).key);
  EXPECT_TRUE(std::ranges::equal(followed, process.snapshot.actors, {}, {}, &Actor::key)) << followed.size();

  const std::vector<Step>& steps = dump.worst().chain;
  std::set<std::string> texts;
  for (const Step& step : steps) EXPECT_TRUE(texts.insert(step.text).second) << step.text;
  ASSERT_EQ(steps.size(), std::min<std::uint64_t>(locks + 1, 12));
  EXPECT_THAT(steps.back().text, StartsWith("fetch #"));
  if (steps.size() <= locks) {
    EXPECT_THAT(texts,
                testing::Contains(StartsWith(std::to_string(locks + 2 - steps.size()) + " more wait")));
  }
}

TEST(Scale, AChainOfEightLocksIsFollowedToItsEnd) {
  expect_whole_chain(8, 1);
  expect_whole_chain(8, 8);
}

TEST(Scale, AChainOfAHundredThousandLocksIsFollowedToItsEnd) { expect_whole_chain(100'000, 3); }

TEST(Scale, FifteenThousandShortChainsAreStuck) {
  Process process = Process::with_loop();
  for (std::uint64_t lock = 2; lock <= 30'000; lock += 2) {
    process.waits_for_lock({"request"}, lock);
    process.give_lock(lock, {process.waits_for_permit({"fetch"}, lock + 1)});
  }
  expect_with_and_without_last_snapshot(watch_with_samples(process), "stuck fetch:7");
}

TEST(Scale, AQueueOfFiftyThousandIsContendedIfOnlyItsFrontMoves) {
  Process process = Process::with_loop();
  for (int count = 0; count < 50'000; ++count) process.waits_for_permit({"admit"}, 1);
  const auto let_one_in = [](Snapshot& later, int number) {
    later.actors.erase(later.actors.begin(), later.actors.begin() + number);
  };
  expect_with_and_without_last_snapshot(watch_with_samples(process, let_one_in), "contended admit:7");

  const Dump still = judge({watch_with_samples(process)});
  EXPECT_THAT(findings_of(still), ElementsAre("stuck admit:7")) << "what a sample leaves out has not left";
  EXPECT_THAT(still.diagnosis.sentence, HasSubstr("50000 tasks"));
}

}  // namespace
}  // namespace pintrace::scale_test
