// What each kind of finding is looked for in.
#pragma once

#include <span>
#include <vector>

#include "diagnosis/findings/finding.hpp"
#include "diagnosis/waits/study.hpp"

namespace pintrace {

// What follows from one process's evidence, apart from its waits.
struct ProcessFacts {
  const ProcessEvidence* evidence = nullptr;
  SchedulerSurvey schedulers;
  Usage usage;
  std::vector<Event> holds;        // the open ones, by carrier, each with its culprit
  std::vector<RecentSite> recent;  // the worst first
  std::vector<PortDemand> demand{};
  Gaps gaps{};

  [[nodiscard]] const Event* hold_of(const Actor& actor) const;
};

ProcessFacts facts_of(const ProcessEvidence& evidence, const Scene& scene, std::uint32_t process);

// Where an actor stands.
struct Position {
  std::shared_ptr<const Stack> stack;
  const std::vector<HeldMonitor>* monitors = nullptr;
};

// Only its hold has the stack of an actor that is running, or is a mounted green thread.
Position position_of(std::span<const ProcessFacts> facts, const Scene& scene, Node node);

struct Case {
  Study& study;
  std::span<const ProcessFacts> all_facts;
  std::uint32_t process = 0;

  [[nodiscard]] const ProcessFacts& facts() const { return all_facts[process]; }
  [[nodiscard]] const ProcessEvidence& evidence() const { return *facts().evidence; }
  [[nodiscard]] Finding begin_finding(Verdict verdict, std::size_t snapshot = 0) const {
    return {.verdict = verdict, .process = process, .scene = &study.scene(snapshot)};
  }
};

// One file each. They return all that they find, the most important first, whatever the others find.
std::vector<Finding> find_deadlocks(const Case& of);
std::vector<Finding> find_pauses(const Case& of);
std::vector<Finding> find_held_carriers(const Case& of);

std::vector<Finding> find_throttling(const Case& of);
std::vector<Finding> find_saturation(const Case& of);
std::vector<Finding> find_contention(const Case& of);

// What keeps the process from an all-clear.
Gaps find_gaps(const Case& of);

// How many threads the runtime has held back in every snapshot, if they are most of those that could run.
std::uint64_t count_held_by_runtime(std::span<const Clustering> series);
// Whether the threads of a saturated scheduler only keep yielding.
bool is_yield_storm(const Case& of);

}  // namespace pintrace
