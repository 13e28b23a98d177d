#include "commands/saved_dumps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "model/evidence.hpp"
#include "model/no_sink.hpp"
#include "wording/dump_maker.hpp"

namespace pintrace {
namespace {

// Evidence goes before words alone.
auto rank_of(const Dump& dump) {
  return std::tuple(dump.diagnosis.verdict, dump.evidence != nullptr, dump.diagnosis.time);
}

struct WorstDumps final : NoSink {
  explicit WorstDumps(const std::vector<std::uint32_t>& wanted) : pids(wanted) {}

  void diagnose(const Dump& dump) override {
    const auto is_wanted = [&](std::uint32_t pid) { return std::ranges::count(pids, pid) != 0; };
    if (!pids.empty() && !is_wanted(dump.diagnosis.pid) &&
        std::ranges::none_of(dump.processes, is_wanted, &ProcessVerdict::pid))
      return;
    ++count;
    const ProcessEvidence* first = dump.evidence ? &dump.evidence->processes.front() : nullptr;
    const auto [known, is_new] = by_process.try_emplace(
        first != nullptr ? std::pair(first->host, first->pid) : std::pair(host, dump.diagnosis.pid), dump);
    if (!is_new && rank_of(dump) > rank_of(known->second)) known->second = dump;
  }

  const std::vector<std::uint32_t>& pids;
  std::string host;
  std::size_t count = 0;
  std::map<std::pair<std::string, std::uint32_t>, Dump> by_process;
};

}  // namespace

Dump load_dump(std::span<const std::string> paths, const std::vector<std::uint32_t>& pids,
               Revision& revision) {
  WorstDumps dumps(pids);
  for (const std::string& path : paths) {
    const std::size_t before = dumps.count;
    const RecordingInfo info =
        revision.read(path, dumps, [&](const RecordingInfo& opened) { dumps.host = opened.host; });
    for (const std::string& warning : info.warnings) notice("warning: " + warning);
    if (dumps.count == before && pids.empty())
      throw Error(fmt::format("{} has no dump; see its events with pintrace report", path));
  }
  if (dumps.count == 0)
    throw Error(fmt::format("there is no dump of pid {} in {}; leave out -p", fmt::join(pids, " or "),
                            fmt::join(paths, " or ")));

  Dump& worst = std::ranges::max_element(dumps.by_process, {}, [](const auto& entry) {
                  return rank_of(entry.second);
                })->second;
  if (!worst.evidence)
    notice("this dump was recorded without its evidence, so it is shown as it was judged then");
  if (dumps.by_process.size() == 1) return std::move(worst);
  const auto joined = std::make_shared<Evidence>();
  for (const auto& [process, dump] : dumps.by_process) {
    if (dump.evidence && worst.evidence) {
      std::ranges::copy(dump.evidence->processes, std::back_inserter(joined->processes));
    } else if (&dump != &worst) {
      notice(fmt::format(
          "pid {0} was {1}, and is left out, since only evidence can be judged together; see it with -p {0}",
          process.second, name_of(dump.diagnosis.verdict)));
    }
  }
  return worst.evidence ? make_dump(joined) : std::move(worst);
}

}  // namespace pintrace
