#pragma once

#include "formats/text/style.hpp"
#include "model/dump.hpp"

namespace pintrace {

// False if the counts of carriers and of runnable threads are 0 only because they could not be read.
bool knows_carriers(const Diagnosis& diagnosis);

// "JDK 21.0.10+7, G1, agents: a.jar", printable.
std::string describe_build(const RuntimeBuild& build);

enum class DumpParts : std::uint8_t {
  without_pins,  // where they were just shown
  usual,         // about one screen
  all
};

// The carriers, the groups and the chain, ending in the verdict.
std::string describe_dump(const Dump& dump, const Style& style, DumpParts parts);
// Those after the worst, less the ones that only say what was not checked.
std::vector<FindingView> further_findings(const std::vector<FindingView>& findings);
// "Also stuck: ...", printable. It names the process unless that is `pid`.
std::string describe_further_finding(const FindingView& finding, std::uint32_t pid);

// A line for each step.
std::vector<std::string> describe_chain(const std::vector<Step>& chain);

}  // namespace pintrace
