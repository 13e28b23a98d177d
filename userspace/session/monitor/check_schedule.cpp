#include "session/monitor/check_schedule.hpp"

#include <set>

#include "base/top_of.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kFewProcesses = 8;
constexpr Nanos kShortestGap = 950ms;
// A state takes two rounds and a dump to find, or a few quick rounds more.
constexpr Nanos kLongestGap = 5800ms;

}  // namespace

CheckSchedule::Entry& CheckSchedule::entry_of(Pid pid) {
  Entry& entry = entries_[pid];
  if (!entry.tracker)
    entry = {std::make_shared<VerdictTracker>(monitoring_), monotonic_now() - kShortestGap / 2};
  return entry;
}

std::vector<Recovery> CheckSchedule::update(std::vector<ProcessStatus>& processes) {
  std::set<Pid> alive;
  for (ProcessStatus& process : processes) {
    alive.insert(process.pid);
    const VerdictTracker::Standing found = entry_of(process.pid).tracker->standing();
    process.verdict = found.verdict;
    process.carrier_time = found.total;
    process.carriers_lately = found.lately;
  }
  std::vector<Recovery> ended;
  std::erase_if(entries_, [&](const auto& entry) {
    if (alive.contains(entry.first)) return false;
    if (entry.second.tracker->standing().verdict > Verdict::healthy)
      ended.push_back({std::chrono::system_clock::now(), entry.first});
    return true;
  });
  return ended;
}

bool CheckSchedule::charge_rounds(Nanos now) {
  const Nanos percent = (now - std::exchange(credited_at_, now)) / 100;
  Nanos spent{};
  bool are_over = true;
  for (auto& [pid, entry] : entries_) {
    if (entry.cost.valid() && entry.cost.wait_for(0ns) == std::future_status::ready)
      spent += entry.cost.get();
    are_over &= !entry.cost.valid();
  }
  const bool is_for_host = monitoring_ >= Monitoring::every_verdict;
  credit_ = std::min(credit_ + percent, kMostCredit) - spent;
  reserve_ = std::min(reserve_ + (is_for_host ? 5 : 1) * percent, kMostCredit) - spent;
  credit_ = std::max(credit_, std::min(reserve_, -kMostCredit));
  return are_over;
}

std::vector<Pid> CheckSchedule::due() {
  const Nanos now = monotonic_now();
  if (!charge_rounds(now) || reserve_ <= 0ns) return {};
  const Nanos for_each = monitoring_ == Monitoring::on_screen ? 70ms : 200ms;
  const Nanos calm_gap =
      credit_ > 0ns ? std::clamp(for_each * std::ssize(entries_), kShortestGap, kLongestGap) : kLongestGap;
  std::vector<std::pair<Nanos, Pid>> overdue;
  for (const auto& [pid, entry] : entries_) {
    const Nanos due = entry.last_round + (entry.tracker->standing().has_doubt ? kShortestGap : calm_gap);
    if (due <= now) overdue.emplace_back(due, pid);
  }
  std::ranges::sort(overdue);
  std::vector<Pid> pids;
  for (const auto& [due, pid] : top_of(overdue, kFewProcesses))
    entries_[pids.emplace_back(pid)].last_round = now;
  return pids;
}

void CheckSchedule::begin(Round& round) {
  Entry& entry = entry_of(round.request.start.pid);
  entry.cost = round.cost.get_future();
  round.tracker = entry.tracker;
  round.keeps_reader = entries_.size() <= 8 * kFewProcesses;
}

std::map<Pid, VerdictTracker::Wish> CheckSchedule::take_wishes() {
  std::map<Pid, VerdictTracker::Wish> wishes;
  for (auto& [pid, entry] : entries_) {
    if (const auto wish = entry.tracker->take_wish(); wish != VerdictTracker::Wish::none)
      wishes.emplace(pid, wish);
  }
  return wishes;
}

std::vector<Pid> CheckSchedule::due_at_end() const {
  std::vector<Pid> pids;
  for (const auto& [pid, entry] : entries_) {
    if (monitoring_ != Monitoring::on_screen && entries_.size() <= kFewProcesses &&
        entry.tracker->standing().verdict <= Verdict::unknown)
      pids.push_back(pid);
  }
  return pids;
}

void CheckSchedule::await_rounds() {
  for (auto& [pid, entry] : entries_) {
    if (entry.cost.valid()) entry.cost.wait();
  }
}

}  // namespace pintrace
