// What the words for each kind of finding have in common.
#pragma once

#include <span>
#include <string>

#include "diagnosis/diagnose.hpp"

namespace pintrace {

ThreadName name_in(const Scene& scene, Node node);
// What an actor waits for, with its holder.
ResourceView awaited_by(const Scene& scene, Node node);

// One finding on its way into words. Nothing here decides anything.
class Telling {
 public:
  Telling(const Finding& its_finding, std::span<const ProcessFacts> its_facts, bool comes_first)
      : finding(its_finding), all_facts(its_facts), is_worst(comes_first) {}

  [[nodiscard]] std::string name(Node node) const;
  // "Bank.transfer (Bank.java:31), which holds monitor Ledger".
  [[nodiscard]] std::string line() const;
  // "Both carriers", "2 of 8 event loops".
  [[nodiscard]] std::string carriers(std::uint32_t count) const;
  // "71% of the last 1.00s".
  [[nodiscard]] std::string held_share() const;
  // The step of an actor, with the user's line in its stack.
  [[nodiscard]] Step step(const Link& link, std::string text) const;
  // A step for each wait of a chain of owners.
  [[nodiscard]] std::vector<Step> steps_of_owners() const;
  // A single wait in full, and of a longer chain only the ends.
  [[nodiscard]] std::string summary_of_owners() const;
  // What holds the carriers, and the line to change. It adds the steps, if the hold waits for others.
  std::string tell_holds(const HoldCause& cause);

  const Finding& finding;
  std::span<const ProcessFacts> all_facts;
  bool is_worst;
  const Scene& scene = *finding.scene;
  const ProcessFacts& facts = all_facts[finding.process];
  FindingView view{finding.verdict, facts.evidence->pid};

 private:
  [[nodiscard]] std::string wait_of(const Link& link) const;
};

// What the thread on a held carrier is doing.
std::string doing(const Event& hold);

// Each returns the sentence, and adds the chain and the facts to the view.
std::string tell(const Deadlock& deadlock, Telling& telling);
std::string tell(const Holding& holding, Telling& telling);
std::string tell(const EarlierStall& stall, Telling& telling);
std::string tell(const Jam& jam, Telling& telling);
std::string tell(const Paused& paused, Telling& telling);
std::string tell(const Throttling& throttling, Telling& telling);
std::string tell(const Saturation& saturation, Telling& telling);
std::string tell(const Unread& unread, Telling& telling);

FindingView view_of(const Finding& finding, std::span<const ProcessFacts> facts, bool is_worst);

}  // namespace pintrace
