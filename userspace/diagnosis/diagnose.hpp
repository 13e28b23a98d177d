// The only judge. It is a pure function of the evidence, so a saved dump gets the same answer as a live one.
#pragma once

#include <vector>

#include "diagnosis/findings/case.hpp"

namespace pintrace {

// It points into the study and its evidence, and lasts until either changes.
struct Judgement {
  std::vector<ProcessFacts> facts;  // of each process
  std::vector<Finding> findings;    // each separate problem, the worst first; none if all is healthy
  std::vector<Finding> suspicions;  // that a longer watch would settle

  Judgement() = default;
  Judgement(Judgement&&) = default;
  Judgement& operator=(Judgement&&) = default;

  [[nodiscard]] Verdict verdict() const {
    return findings.empty() ? Verdict::healthy : findings.front().verdict;
  }
  [[nodiscard]] Verdict verdict_of(std::uint32_t process) const;
};

Judgement diagnose(Study& study);

}  // namespace pintrace
