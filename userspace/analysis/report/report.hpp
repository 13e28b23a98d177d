// The results of one or more recordings. Names are as they were recorded, so each format must escape them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/events/blockers.hpp"
#include "analysis/events/comparison.hpp"
#include "analysis/events/event_filter.hpp"
#include "analysis/report/flame_tree.hpp"
#include "analysis/report/lanes.hpp"
#include "analysis/report/stacks.hpp"
#include "base/time.hpp"
#include "model/summary.hpp"

namespace pintrace::report {

// One recording.
struct Source {
  std::string path;
  std::string host;
  Period period;
  Period window;  // the part of `period` that passes the time filters
  Summary summary;
  std::vector<std::string> damage;
  Nanos watched{};           // within the window; zero if there was no process to watch
  std::uint64_t events = 0;  // that passed the filters
};

struct ReportedProcess {
  std::string host;
  std::uint32_t pid = 0;  // 0 stands for all processes past the limit
  std::string name;
  std::uint32_t carriers = 0;  // 0 if unknown
  Nanos watched{};             // the length of the recordings in which it has events
  Nanos held{};                // summed over its carriers
  Nanos all_held{};            // a lower bound
  Nanos sampled{};             // in waits under the threshold, summed over its carriers
  Nanos in_turns{};            // the part of `held` that such waits make up
  Nanos starved{};             // the time that they took from its threads while those queued
  // If it has loops: the end of the latest hold of one. `all_held` is then the time for which any was held.
  std::optional<Nanos> loop_held_until{};
};

// A process's part in a site.
struct Share {
  std::size_t process = 0;
  std::uint64_t count = 0;
  Nanos total{};  // with that of its samples
  Nanos all_held{};
};

struct SiteProfile {
  Site site;
  Nanos median{};
  Nanos p99{};
  bool longest_is_lower_bound = false;
  std::vector<Blocker> blockers;
  std::vector<Share> shares;  // the largest first
};

struct HostDiagnosis {
  std::string host;
  Diagnosis diagnosis;
  std::vector<FindingView> findings{};
  // These are empty unless charts were requested.
  std::vector<std::optional<ThreadStack>> chain_stacks{};  // for each step
  std::vector<Group> groups{};                             // the first of the dump's
  std::size_t group_count = 0;

  [[nodiscard]] const FindingView& worst() const { return worst_of(findings); }
};

// The figures of one set of recordings.
struct Findings {
  std::vector<Source> sources;
  std::vector<ReportedProcess> processes;
  std::vector<SiteProfile> sites;        // by harm
  std::vector<HostDiagnosis> diagnoses;  // the worst few, the worst first
  std::uint64_t stall_count = 0;         // of the dumps that followed a stall
  std::uint64_t events = 0;
  std::uint64_t filtered_out = 0;
  std::uint64_t holds = 0;     // the events that held a carrier
  bool pressure_known = true;  // whether each of those says how many carriers were held
  Nanos watched{};             // this and the next three are sums over recordings or processes
  Nanos held{};
  Nanos all_held{};
  Nanos saturated{};
  Nanos sampled{};  // held in waits under the threshold, outside long turns
  // These are empty unless charts were requested.
  std::vector<Lane> lanes;
  std::vector<FlameNode> flames;
  std::vector<SpanStack> stacks;
};

struct Report {
  Findings findings;
  std::vector<std::string> filters;  // as in "--pid 42"
  std::optional<Findings> baseline;
  std::vector<SiteChange> changes;  // since the baseline
  std::optional<Trend> trend{};     // the same as a whole: better, same or worse
};

}  // namespace pintrace::report
