#include "session/patrols.hpp"

#include <set>

namespace pintrace {
namespace {

constexpr std::size_t kFewProcesses = 8;

}  // namespace

std::vector<Recovery> Patrols::update(const std::vector<ProcessStatus>& processes) {
  std::set<Pid> alive;
  for (const ProcessStatus& process : processes) alive.insert(entries_.try_emplace(process.pid).first->first);
  std::vector<Recovery> ended;
  std::erase_if(entries_, [&](const auto& entry) {
    if (alive.contains(entry.first)) return false;
    if (entry.second.patrol->standing() != Verdict::healthy)
      ended.push_back({std::chrono::system_clock::now(), entry.first});
    return true;
  });
  return ended;
}

std::vector<Pid> Patrols::due() {
  constexpr int kShareDivisor = 100;
  const Nanos now = monotonic_now();
  credit_ = std::min(credit_ + (now - std::exchange(credited_at_, now)) / kShareDivisor, kMostCredit);
  std::vector<Pid> pids;
  std::size_t under_way = 0;
  for (auto& [pid, entry] : entries_) {
    if (entry.cost.valid() && entry.cost.wait_for(Nanos()) == std::future_status::ready)
      credit_ -= entry.cost.get();
    if (entry.cost.valid()) {
      ++under_way;
    } else if (entry.due <= now) {
      pids.push_back(pid);
    }
  }
  if (credit_ <= Nanos() || under_way > 0) return {};
  std::ranges::stable_sort(pids, {}, [&](Pid pid) { return entries_[pid].due; });
  pids.resize(std::min(pids.size(), kFewProcesses));
  for (const Pid pid : pids) entries_[pid].due = now + std::chrono::milliseconds(950);
  return pids;
}

void Patrols::begin(Round& round) {
  Entry& entry = entries_[round.request.pid];
  entry.cost = round.cost.get_future();
  round.patrol = entry.patrol;
  round.keeps_reader = entries_.size() <= 4 * kFewProcesses;
}

std::vector<Pid> Patrols::take_signs() {
  std::vector<Pid> pids;
  for (auto& [pid, entry] : entries_) {
    if (entry.patrol->take_sign()) pids.push_back(pid);
  }
  return pids;
}

std::vector<Pid> Patrols::due_at_end() const {
  std::vector<Pid> pids;
  for (const auto& [pid, entry] : entries_) {
    if (entries_.size() <= kFewProcesses && !is_problem(entry.patrol->standing())) pids.push_back(pid);
  }
  return pids;
}

void Patrols::await_rounds() {
  for (auto& [pid, entry] : entries_) {
    if (entry.cost.valid()) entry.cost.wait();
  }
}

}  // namespace pintrace
