// What `pintrace check` decides.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "analysis/events/sites.hpp"
#include "analysis/gate/allow_list.hpp"
#include "model/summary.hpp"

namespace pintrace {

struct Budget {
  std::optional<std::uint64_t> max_events;
  std::optional<std::chrono::nanoseconds> max_duration;  // of any one event
  // The thresholds as the user set them. A shorter `max_duration` makes the trace use lower ones, but only
  // events past these count towards `max_events`.
  std::chrono::nanoseconds threshold{};
  std::chrono::nanoseconds busy_threshold{};
  bool strict = false;  // every pin and a loop's blocking calls count, unless they happen by chance
};

struct Offence {
  Site site;
  Event longest;  // of its own, or else its victims' culprit
};

struct CommandResult {
  std::optional<int> status;  // if it has exited
  bool interrupted = false;   // the trace ended first, and not because of --duration
};

enum class BlindSpot : std::uint8_t {
  lost,
  missed,
  skipped,
  no_process,
  nothing_ran,
  no_events_watched,
  interrupted
};
enum class Outcome : std::uint8_t { passed, failed, blind };

struct CheckResult {
  Budget budget;
  std::uint64_t counted = 0;
  std::uint64_t too_long = 0;
  std::uint64_t allowed = 0;
  std::uint64_t by_chance = 0;
  std::vector<Offence> offences;  // by harm
  std::vector<std::string> unused_patterns;
  Summary summary;
  std::optional<CommandResult> command;

  [[nodiscard]] bool too_many() const { return budget.max_events && counted > *budget.max_events; }
  [[nodiscard]] bool command_failed() const { return command && command->status.value_or(0) != 0; }
  [[nodiscard]] std::vector<BlindSpot> blind_spots() const;
  // A failure is reported as one, even if the trace also had blind spots.
  [[nodiscard]] Outcome outcome() const;
};

// Compares the events of a trace with a budget.
class BudgetTally {
 public:
  BudgetTally(const Budget& budget, AllowList allowed);

  [[nodiscard]] bool allows(const Event& event) { return allowed_.allows(event); }
  // Provisional reports, samples and the monitor events of pins are ignored, so each wait counts once.
  void add(const Event& event);
  [[nodiscard]] CheckResult result(const Summary& summary, const std::optional<CommandResult>& command) const;

 private:
  [[nodiscard]] bool is_too_long(std::chrono::nanoseconds duration) const;

  AllowList allowed_;
  CheckResult counts_;
  SiteTable sites_;
  // Of each site, by its number.
  std::vector<Event> longest_;
  std::vector<bool> has_too_long_;
};

}  // namespace pintrace
