#include "session/patrols.hpp"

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

Patrols::Entry& Patrols::entry_of(Pid pid) {
  Entry& entry = entries_[pid];
  if (!entry.patrol) entry = {std::make_shared<Patrol>(patrolling_), monotonic_now() - kShortestGap / 2};
  return entry;
}

std::vector<Recovery> Patrols::update(std::vector<ProcessStatus>& processes) {
  std::set<Pid> alive;
  for (ProcessStatus& process : processes) {
    alive.insert(process.pid);
    const Patrol::Findings found = entry_of(process.pid).patrol->findings();
    process.verdict = found.verdict;
    process.carrier_time = found.total;
    process.carriers_lately = found.lately;
  }
  std::vector<Recovery> ended;
  std::erase_if(entries_, [&](const auto& entry) {
    if (alive.contains(entry.first)) return false;
    if (entry.second.patrol->findings().verdict > Verdict::healthy)
      ended.push_back({std::chrono::system_clock::now(), entry.first});
    return true;
  });
  return ended;
}

bool Patrols::charge_rounds(Nanos now) {
  const Nanos percent = (now - std::exchange(credited_at_, now)) / 100;
  Nanos spent{};
  bool are_over = true;
  for (auto& [pid, entry] : entries_) {
    if (entry.cost.valid() && entry.cost.wait_for(0ns) == std::future_status::ready)
      spent += entry.cost.get();
    are_over &= !entry.cost.valid();
  }
  const bool is_for_host = patrolling_ >= Patrolling::every_verdict;
  credit_ = std::min(credit_ + percent, kMostCredit) - spent;
  reserve_ = std::min(reserve_ + (is_for_host ? 5 : 1) * percent, kMostCredit) - spent;
  credit_ = std::max(credit_, std::min(reserve_, -kMostCredit));
  return are_over;
}

std::vector<Pid> Patrols::due() {
  const Nanos now = monotonic_now();
  if (!charge_rounds(now) || reserve_ <= 0ns) return {};
  const Nanos for_each = patrolling_ == Patrolling::on_screen ? 70ms : 200ms;
  const Nanos calm_gap =
      credit_ > 0ns ? std::clamp(for_each * std::ssize(entries_), kShortestGap, kLongestGap) : kLongestGap;
  std::vector<std::pair<Nanos, Pid>> overdue;
  for (const auto& [pid, entry] : entries_) {
    const Nanos due = entry.last_round + (entry.patrol->findings().has_doubt ? kShortestGap : calm_gap);
    if (due <= now) overdue.emplace_back(due, pid);
  }
  std::ranges::sort(overdue);
  std::vector<Pid> pids;
  for (const auto& [due, pid] : top_of(overdue, kFewProcesses))
    entries_[pids.emplace_back(pid)].last_round = now;
  return pids;
}

void Patrols::begin(Round& round) {
  Entry& entry = entry_of(round.request.pid);
  entry.cost = round.cost.get_future();
  round.patrol = entry.patrol;
  round.keeps_reader = entries_.size() <= 8 * kFewProcesses;
}

std::map<Pid, Patrol::Wish> Patrols::take_wishes() {
  std::map<Pid, Patrol::Wish> wishes;
  for (auto& [pid, entry] : entries_) {
    if (const auto wish = entry.patrol->take_wish(); wish != Patrol::Wish::none) wishes.emplace(pid, wish);
  }
  return wishes;
}

std::vector<Pid> Patrols::due_at_end() const {
  std::vector<Pid> pids;
  for (const auto& [pid, entry] : entries_) {
    if (patrolling_ != Patrolling::on_screen && entries_.size() <= kFewProcesses &&
        entry.patrol->findings().verdict <= Verdict::unknown)
      pids.push_back(pid);
  }
  return pids;
}

void Patrols::await_rounds() {
  for (auto& [pid, entry] : entries_) {
    if (entry.cost.valid()) entry.cost.wait();
  }
}

}  // namespace pintrace
