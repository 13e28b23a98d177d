#include "analysis/host/host_view.hpp"

#include <utility>

namespace pintrace {

const Frame* ProcessOverview::worst_line() const {
  if (blame) return &*blame;
  // No site is to blame for the other verdicts.
  if (sites.empty() || (status.verdict > Verdict::held && status.verdict != Verdict::starved)) return nullptr;
  const Site& worst = sites.front();
  const bool matters = worst.count > 0 || 100 * worst.time() > window;
  return matters && !worst.frame.function.empty() ? &worst.frame : nullptr;
}

HostView::Process& HostView::process_of(std::uint32_t pid) {
  const auto [found, is_new] = processes_.try_emplace(pid);
  if (is_new) found->second.older_since = found->second.newer_since = now_;
  return found->second;
}

void HostView::add(const Event& event) {
  if (!holds_carrier(event.type)) return;
  Process& process = process_of(event.pid);
  if (event.provisional) {
    process.open.insert_or_assign(event.id, OpenHold{event, now_});
    return;
  }
  process.open.erase(event.id);
  process.older.add(event);
  process.newer.add(event);
}

bool HostView::add(const Dump& dump) {
  const Diagnosis& diagnosis = dump.diagnosis;
  Process& process = process_of(diagnosis.pid);
  Cause& cause = process.causes[diagnosis.verdict];
  const bool has_moved = cause.blame != dump.worst().blame;
  cause = {diagnosis.sentence, dump.worst().blame};
  if (keeps_dumps_) process.dump = std::make_shared<const Dump>(dump);
  return has_moved;
}

// A process's first events can arrive before the first update that lists it.
void HostView::update(const Status& status) {
  now_ = status.so_far.elapsed;
  for (auto& [pid, process] : processes_) ++process.updates_missed;
  for (const ProcessStatus& alive : status.processes) {
    Process& process = process_of(alive.pid);
    process.status = alive;
    process.updates_missed = 0;
    if (now_ - process.newer_since < kPeriod) continue;
    process.older = std::exchange(process.newer, {});
    process.older_since = std::exchange(process.newer_since, now_);
  }
  std::erase_if(processes_, [](const auto& entry) {
    return entry.second.updates_missed > (entry.second.status ? 0 : 1);
  });
}

std::vector<Site> HostView::sites_of(const Process& process) const {
  if (process.open.empty()) return process.older.by_harm();
  SiteTable table = process.older;
  for (auto [id, hold] : process.open) {
    hold.event.provisional = false;
    hold.event.duration += now_ - hold.reported_at;
    table.add(hold.event);
  }
  return table.by_harm();
}

std::vector<ProcessOverview> HostView::overview(std::size_t most_sites) const {
  std::vector<ProcessOverview> all;
  for (const auto& [pid, process] : processes_) {
    if (!process.status) continue;
    const Verdict verdict = process.status->verdict.value_or(Verdict::healthy);
    const auto found = verdict != Verdict::healthy ? process.causes.find(verdict) : process.causes.end();
    Cause cause = found != process.causes.end() ? found->second : Cause();
    if (const std::string& why = process.status->why_untraceable; !why.empty())
      cause = {"This process cannot be traced: " + why + ".", {}};
    std::vector<Site> sites = sites_of(process);
    if (sites.size() > most_sites) sites.resize(most_sites);
    all.push_back({*process.status, cause.sentence, cause.blame, process.dump, std::move(sites),
                   now_ - process.older_since});
  }
  return all;
}

}  // namespace pintrace
