#include "session/processes/attacher.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "system/process/descriptor_budget.hpp"
#include "system/process/proc.hpp"

namespace pintrace {

using namespace std::chrono_literals;
using Stage = RuntimeState::Stage;

std::size_t Attachments::count() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(runtimes, [](const RuntimeState& state) { return state.attachment != nullptr; }));
}

bool Attachments::has_any_awake() const {
  return std::ranges::any_of(runtimes, [](const RuntimeState& state) {
    return state.attachment && !state.attachment->is_dormant();
  });
}

bool Attachments::is_inherited() const {
  return std::ranges::any_of(runtimes, [](const RuntimeState& state) {
    return state.attachment && state.attachment->survives_fork();
  });
}

bool Attachments::has_work_left() const {
  return std::ranges::any_of(runtimes, [](const RuntimeState& state) {
    return state.stage == Stage::starting || state.stage == Stage::failed || state.has_carriers_to_find;
  });
}

std::optional<std::size_t> Attachments::untraceable() const {
  for (std::size_t runtime = 0; runtime < runtimes.size(); ++runtime) {
    if (!runtimes.at(runtime).problem.empty()) return runtime;
  }
  return std::nullopt;
}

std::optional<Nanos> Attachments::starting_since() const {
  const auto* starting = std::ranges::find(runtimes, Stage::starting, &RuntimeState::stage);
  return starting != runtimes.end() ? std::optional(starting->starting_since) : std::nullopt;
}

bool Attacher::is_wanted(const Runtime& runtime) const {
  return !runtime.has_only_loops() || kernel_.settings().loops;
}

std::optional<std::size_t> Attacher::runtime_in(const ProcessView& process) const {
  for (std::size_t runtime = 0; runtime < runtimes_.size(); ++runtime) {
    try {
      if (is_wanted(*runtimes_[runtime]) && runtimes_[runtime]->recognize(process) != Match::no)
        return runtime;
    } catch (const Error&) {
      return runtime;  // the attach meets the same error, and reports it
    }
  }
  return std::nullopt;
}

void Attacher::say_once(const std::string& about, const std::string& text) {
  constexpr std::size_t kMostRemembered = 4096;
  if (said_.size() < kMostRemembered && said_.insert(text).second) notice(about + text);
}

void Attacher::note_missed(Pid pid, const std::string& name, Attachments& attachments) {
  constexpr std::uint64_t kMostNamed = 20;
  if (!attachments.is_new || std::exchange(attachments.counted_missed, true)) return;
  if (++missed_ <= kMostNamed)
    notice(fmt::format("attached too late to pid {} ({}), so its first events may be missing", pid, name));
}

void Attacher::note_skipped(Pid pid, const std::string& name, Attachments& attachments,
                            const std::string& why) {
  if (!std::exchange(attachments.counted_skipped, true)) ++skipped_;
  say_once(fmt::format("skipping pid {} ({}): ", pid, name), why);
}

void Attacher::note_unreadable(Pid pid, const std::string& name, Attachments& attachments,
                               const MapEntry& entry) {
  for (std::size_t kind = 0; kind < runtimes_.size() && watches_host_; ++kind) {
    if (!is_wanted(*runtimes_[kind]) || !runtimes_[kind]->foretells_layout(entry)) continue;
    // The news of a mapping may come after the process has ended, or has become another program.
    const auto maps = read_executable_maps(pid).value_or(std::vector<MapEntry>());
    if (std::ranges::count(maps, entry.inode, &MapEntry::inode) == 0 || is_ending(pid)) return;
    std::string& problem = attachments.runtimes.at(kind).problem;
    problem = fmt::format("its file {} cannot be read", entry.path);
    note_skipped(pid, name, attachments, problem);
  }
}

void Attacher::find_carriers(Pid pid, RuntimeState& state) {
  constexpr int kMostRounds = 2;
  state.has_carriers_to_find = true;
  for (int round = 0; round < kMostRounds && state.has_carriers_to_find; ++round) {
    const FoundCarriers found = state.attachment->find_carriers();
    kernel_.register_carriers(pid, found.seeds);
    state.has_carriers_to_find = !found.complete;
  }
  for (const std::string& limit : state.attachment->limits())
    say_once(fmt::format("in pid {}, ", pid), "it cannot see " + limit);
  state.searches = state.has_carriers_to_find ? state.searches + 1 : 0;
  state.next_search = monotonic_now() + std::min<Nanos>(state.searches * 1ms, 1s);
}

void Attacher::note_build(const Attachment& attachment) {
  const auto build = attachment.build();
  if (build && builds_.size() < Summary::kMostBuilds && std::ranges::count(builds_, *build) == 0)
    builds_.push_back(*build);
}

// Carriers are found after attaching, so that a pin which is open then is sure to be seen to end.
bool Attacher::advance(const ProcessView& process, RuntimeState& state, Runtime& runtime, Occasion occasion) {
  const bool is_first = state.attachment == nullptr;
  bool is_late = false;
  if (is_first) {
    if (!is_wanted(runtime)) return false;
    const Match match = runtime.recognize(process);
    if (match == Match::starting && state.stage != Stage::starting) state.starting_since = monotonic_now();
    if (match != Match::yes) {
      const bool has_ended = match == Match::starting && is_ending(process.pid);
      state.stage = match == Match::starting && !has_ended ? Stage::starting : Stage::settled;
      return has_ended;
    }
    if (!has_descriptor_to_keep()) throw OutOfDescriptors();
    state.attachment = runtime.attach(process, kernel_);
    is_late = state.attachment->is_late();
    note_build(*state.attachment);
  }
  const bool had_failed = std::exchange(state.stage, Stage::settled) == Stage::failed;
  if (is_first || had_failed || state.has_carriers_to_find) find_carriers(process.pid, state);
  if ((is_first || had_failed || occasion == Occasion::code_changed) && state.attachment->add_code(process)) {
    is_late |= state.attachment->is_late();
    find_carriers(process.pid, state);
  }
  state.problem.clear();
  return is_late;
}

void Attacher::note_failure(Pid pid, const std::string& name, Attachments& attachments, RuntimeState& state,
                            const Error& error) {
  const bool hides_events = dynamic_cast<const NothingToTrace*>(&error) == nullptr;
  if (is_ending(pid)) {
    state.stage = Stage::refused;
    if (hides_events) note_missed(pid, name, attachments);
    return;
  }
  state.stage = hides_events ? Stage::failed : Stage::refused;
  state.retry_at = monotonic_now() + std::min<Nanos>(100ms * (1 << std::min(state.failures++, 10)), 1min);
  if (!hides_events && !(watches_host_ && kernel_.settings().loops))
    return say_once(fmt::format("skipping pid {} ({}): ", pid, name), error.what());
  state.problem = error.what();
  note_skipped(pid, name, attachments, state.problem);
}

void Attacher::attach(const ProcessView& process, const std::string& name, Attachments& attachments,
                      Occasion occasion, bool strict) {
  // A thread that starts or ends as we read can spoil one try.
  constexpr int kMostQuickTries = 3;
  constexpr int kMostSearches = 100;  // they take 5 s
  for (std::size_t runtime = 0; runtime < runtimes_.size(); ++runtime) {
    RuntimeState& state = attachments.runtimes.at(runtime);
    const bool is_due =
        state.stage == Stage::failed
            ? monotonic_now() >= state.retry_at || (state.attachment && occasion == Occasion::code_changed)
            : state.stage == Stage::starting ||
                  (state.has_carriers_to_find && monotonic_now() >= state.next_search) ||
                  occasion == Occasion::code_changed;
    for (int tries = 1; is_due && state.stage != Stage::refused; ++tries) {
      try {
        if (advance(process, state, *runtimes_[runtime], occasion))
          note_missed(process.pid, name, attachments);
      } catch (const Error& error) {
        if (dynamic_cast<const ReadError*>(&error) != nullptr && tries < kMostQuickTries) continue;
        if (strict) throw;
        note_failure(process.pid, name, attachments, state, error);
      }
      break;
    }
    if (watches_host_ && state.stage == Stage::starting && state.problem.empty() &&
        monotonic_now() - state.starting_since > kLongestStart) {
      state.problem = "its runtime has not finished starting, or its memory cannot be read";
      note_skipped(process.pid, name, attachments, state.problem);
    }
    if (state.searches >= kMostSearches && !attachments.counted_skipped && !is_ending(process.pid)) {
      attachments.counted_skipped = true;
      ++skipped_;
      notice(fmt::format("the carriers of pid {} ({}) cannot be read so far, so its stalls go unseen",
                         process.pid, name));
    }
  }
}

void Attacher::attach_for_event(const ProcessView& process, RuntimeState& state, std::size_t runtime) try {
  if (state.stage != Stage::settled || runtimes_[runtime]->recognize(process) != Match::yes) return;
  state.attachment = runtimes_[runtime]->attach(process, kernel_);
  state.attachment->add_code(process);
} catch (const Error&) {
  state.stage = Stage::failed;
}

void Attacher::count(Summary& summary) const {
  summary.skipped = skipped_;
  summary.missed = missed_;
  summary.builds = builds_;
}

}  // namespace pintrace
