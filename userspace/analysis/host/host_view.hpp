// How each process of a live trace stands, for those who watch a host.
#pragma once

#include <map>
#include <memory>

#include "analysis/events/sites.hpp"
#include "model/summary.hpp"

namespace pintrace {

struct ProcessOverview {
  ProcessStatus status;
  // These two are from the dump that gave the verdict.
  std::string sentence;
  std::optional<Frame> blame;
  std::shared_ptr<const Dump> dump;  // the latest, whatever it found; null unless dumps are kept
  std::vector<Site> sites;           // that have held carriers in `window`, by harm
  std::chrono::nanoseconds window{};

  // That of the verdict, or else of the worst site, unless that is only a stray sample.
  [[nodiscard]] const Frame* worst_line() const;
};

class HostView {
 public:
  // The sites are those of the last one to two periods.
  static constexpr std::chrono::seconds kPeriod{30};

  explicit HostView(bool keeps_dumps) : keeps_dumps_(keeps_dumps) {}

  void add(const Event& event);
  // Returns whether it has another line to change than the last dump with its verdict.
  bool add(const Dump& dump);
  void update(const Status& status);

  // By pid.
  [[nodiscard]] std::vector<ProcessOverview> overview(std::size_t most_sites) const;

 private:
  struct OpenHold {
    Event event;
    std::chrono::nanoseconds reported_at{};
  };
  struct Cause {
    std::string sentence;
    std::optional<Frame> blame;
  };
  struct Process {
    std::optional<ProcessStatus> status;
    int updates_missed = 0;
    std::chrono::nanoseconds older_since{}, newer_since{};
    SiteTable older, newer;  // each event is in both
    std::map<std::uint64_t, OpenHold> open;
    std::map<Verdict, Cause> causes;  // the latest of each, since the status and the dumps come apart
    std::shared_ptr<const Dump> dump;
  };

  Process& process_of(std::uint32_t pid);
  [[nodiscard]] std::vector<Site> sites_of(const Process& process) const;

  bool keeps_dumps_;
  std::chrono::nanoseconds now_{};  // since the trace began
  std::map<std::uint32_t, Process> processes_;
};

}  // namespace pintrace
