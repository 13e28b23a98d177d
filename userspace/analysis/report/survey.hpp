#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "analysis/events/quantiles.hpp"
#include "analysis/report/report.hpp"
#include "model/sink.hpp"

namespace pintrace::report {

// Adds up the events of one recording after another, in memory that does not grow with their number.
class Survey final : public EventSink {
 public:
  static constexpr std::size_t kMostProcesses = 1000;
  static constexpr std::size_t kMostDiagnoses = 10;

  // With `charts`, the findings have lanes and flames.
  Survey(EventFilter filter, bool charts) : filter_(std::move(filter)), charts_(charts) {}

  // Call it before each recording's events. `window` replaces the filter's period.
  void begin(const std::string& path, const std::string& host, const Period& window);
  void write(const Event& event) override;
  void diagnose(const Dump& dump) override;
  void recover(const Recovery& recovery) override;
  void flush() override {}
  void finish(const Summary& summary) override;
  // Call it after finish().
  void end(const Period& period, std::vector<std::string> damage);
  [[nodiscard]] Findings findings() &&;

 private:
  // Where events with one type, reason, stack and blame are counted.
  struct Route {
    EventType type = EventType::pinned;
    std::string reason;
    std::optional<std::size_t> pinned_by;
    bool is_of_victims = false;
    std::optional<std::size_t> site{};  // of those that are none
    // Not yet in the flame tree.
    std::uint64_t count = 0;
    Nanos total{};
  };
  struct KnownStack {
    std::shared_ptr<const Stack> stack;  // keeps its address from being used again
    bool passes = false;
    std::size_t hash = 0;
    std::vector<Route> routes;
  };
  struct SiteState {
    Quantiles durations;
    bool longest_is_lower_bound = false;
    Nanos longest{};
    BlockerTable blockers;
    std::vector<Share> shares;  // by process
  };

  KnownStack& known_stack_of(const Event& event);
  Route& route_of(KnownStack& known, const Event& event, const Blame& blame, bool as_victim);
  [[nodiscard]] bool counts_with_its_pin(const Event& event) const;
  void settle(const Stack& stack, const Route& route);
  void forget_stacks();
  void keep(HostDiagnosis found);
  std::size_t process_of(const Event& event);
  void add_to_site(const Event& event, std::size_t site, std::size_t process, bool as_victim);
  void add_hold(const Event& event, ReportedProcess& process);

  EventFilter filter_;
  bool charts_;
  Findings findings_;
  SiteTable table_;
  std::vector<SiteState> sites_;  // by number
  Lanes lanes_;
  FlameTree flames_;
  SpanStacks span_stacks_;
  std::unordered_map<const Stack*, KnownStack> stacks_;
  std::vector<const Stack*> arrivals_;
  std::size_t known_frames_ = 0;
  std::map<std::uint32_t, HostDiagnosis>
      earlier_;  // by pid: from before the period, and not over by its start

  // Indices into the findings' processes: by host and pid, and by pid alone for the current recording.
  std::map<std::tuple<std::string, std::uint32_t>, std::size_t, std::less<>> places_;
  std::unordered_map<std::uint32_t, std::size_t> pids_;
};

}  // namespace pintrace::report
