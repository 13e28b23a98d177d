#include "diagnosis/waits/study.hpp"

namespace pintrace {

Study::Study(const Evidence& evidence) : evidence_(evidence), series_(evidence.processes.size()) {
  static const Snapshot kEmpty;
  for (std::size_t process = 0; process < series_.size(); ++process) {
    const ProcessEvidence& of = evidence.processes[process];
    series_[process].emplace_back(of.snapshots.empty() ? kEmpty : of.snapshots.front(), of);
  }
  catch_up();
}

void Study::catch_up() {
  scenes_.clear();
  for (std::size_t process = 0; process < series_.size(); ++process) {
    const ProcessEvidence& of = evidence_.processes[process];
    std::vector<Clustering>& series = series_[process];
    while (series.size() < of.snapshots.size()) series.emplace_back(of.snapshots[series.size()], of);
  }
}

const Scene& Study::scene(std::size_t snapshot) {
  if (const auto known = scenes_.find(snapshot); known != scenes_.end()) return known->second;
  std::vector<std::span<const Clustering>> from_then;
  std::vector<WaitGraph::Process> processes;
  for (std::uint32_t process = 0; process < series_.size(); ++process) {
    const std::span<const Clustering> all = series(process);
    const bool has_it = snapshot < all.size() && all[snapshot].snapshot().is_whole();
    const Clustering& then = from_then.emplace_back(all.subspan(has_it ? snapshot : 0)).front();
    processes.push_back(
        {&then.snapshot(), evidence_.processes[process].host, evidence_.processes[process].pid});
  }
  std::shared_ptr<const WaitGraph> graph = snapshot == 0 ? first_graph_ : nullptr;
  if (!graph) graph = std::make_shared<const WaitGraph>(std::move(processes));
  if (snapshot == 0) first_graph_ = graph;
  return scenes_.try_emplace(snapshot, std::move(from_then), std::move(graph)).first->second;
}

}  // namespace pintrace
