#include "analysis/hangs/jam.hpp"

#include <map>

#include "analysis/hangs/motion.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kMostLinksOfJam = 8;

// All who wait for one thing.
struct Line {
  std::uint64_t waiting = 0;
  std::size_t cluster = 0;  // the largest
};
using LineName = std::pair<WaitKind, std::string>;

// For each cluster.
std::vector<Line> lines_in(const Look& look) {
  std::map<std::tuple<WaitKind, std::string_view, std::uint64_t>, Line> by_object;
  const auto line_of = [&](std::size_t index) -> Line& {
    const Cluster& cluster = look.clusters[index];
    const WaitKind kind = cluster.purpose.kind;
    const bool is_shared = is_taken_in_turns(kind) && cluster.resource != 0;
    const std::uint64_t object = is_shared                                            ? cluster.resource
                                 : kind == WaitKind::pool || kind == WaitKind::socket ? 0
                                                                                      : index + 1;
    return by_object.try_emplace({kind, cluster.purpose.name, object}, Line{0, index}).first->second;
  };
  for (std::size_t index = 0; index < look.clusters.size(); ++index) {
    if (look.clusters[index].purpose.idle) continue;
    Line& line = line_of(index);
    line.waiting += look.clusters[index].members.size();
    if (look.clusters[index].members.size() > look.clusters[line.cluster].members.size())
      line.cluster = index;
  }
  std::vector<Line> lines;
  lines.reserve(look.clusters.size());
  for (std::size_t index = 0; index < look.clusters.size(); ++index) lines.push_back(line_of(index));
  return lines;
}

std::map<LineName, Line> longest_lines(const Look& look) {
  std::map<LineName, Line> longest;
  for (const Line& line : lines_in(look)) {
    const Cluster& cluster = look.clusters[line.cluster];
    const bool is_one_thing = cluster.resource != 0 || !is_owned(cluster.purpose.kind);
    if (line.waiting < 2 || !is_taken_in_turns(cluster.purpose.kind) || !is_one_thing) continue;
    Line& known = longest[{cluster.purpose.kind, cluster.purpose.name}];
    if (line.waiting > known.waiting) known = line;
  }
  return longest;
}

std::vector<Link> chain_from(const Look& look, std::size_t start) {
  std::vector<Link> chain{{Tie::start, start, look.clusters[start].members.front()}};
  while (chain.size() < kMostLinksOfJam) {
    const Cluster& cluster = look.clusters[chain.back().cluster];
    const WaitKind kind = cluster.purpose.kind;
    std::optional<Link> next;
    if (const auto holder =
            kind != WaitKind::carrier ? holder_for(look, chain.back().thread) : std::nullopt) {
      next = {is_owned(kind) ? Tie::holds : Tie::completes, look.cluster_numbers[*holder], *holder};
    } else if (kind == WaitKind::pool || kind == WaitKind::semaphore) {
      const std::vector<std::size_t> past = clusters_past(look, cluster);
      if (!past.empty()) next = {Tie::is_past, past.front(), look.clusters[past.front()].members.front()};
    }
    if (!next || std::ranges::count(chain, next->thread, &Link::thread) != 0) break;
    chain.push_back(*next);
  }
  return chain;
}

bool has_backlog(const Look& look, const Cluster& cluster) {
  return std::ranges::any_of(cluster.members,
                             [&](std::uint32_t index) { return look.census.threads[index].has_backlog; });
}

// Of threads that poll, some are always on their way to a carrier.
std::uint64_t count_with_woken(const Look& look, const Cluster& cluster) {
  std::uint64_t count = cluster.members.size();
  if (!cluster.purpose.polls) return count;
  for (const Cluster& other : look.clusters) {
    if (other.site == cluster.site && other.purpose.kind == WaitKind::carrier) count += other.members.size();
  }
  return count;
}

std::optional<Jam> find_stuck(const Look& look) {
  const std::vector<Line> lines = lines_in(look);
  std::optional<Jam> worst;
  // The threads that it is about, and then the one that explains the most.
  const auto weight_of = [&](const Jam& jam) {
    return std::tuple(jam.waiting + jam.chain.size(), jam.chain.size(),
                      look.clusters[jam.chain.front().cluster].members.size());
  };
  for (std::size_t index = 0; index < look.clusters.size(); ++index) {
    const Cluster& cluster = look.clusters[index];
    if (cluster.moving || cluster.behind_carrier || cluster.purpose.idle ||
        cluster.purpose.least == Purpose::kNever)
      continue;
    const bool backlog = has_backlog(look, cluster);
    const std::uint64_t waiting =
        is_taken_in_turns(cluster.purpose.kind) ? lines[index].waiting : count_with_woken(look, cluster);
    if (waiting < cluster.purpose.least && !backlog) continue;
    if (worst && waiting + kMostLinksOfJam < worst->waiting) continue;
    Jam jam{Verdict::stuck, 0, waiting, backlog, chain_from(look, index)};
    if (!worst || weight_of(jam) > weight_of(*worst)) worst = std::move(jam);
  }
  return worst;
}

// The line that is there in most looks, and is the longest of those.
std::optional<LineName> lasting_line(const std::vector<std::map<LineName, Line>>& by_look) {
  constexpr std::uint64_t kLeastInOneLook = 16;
  std::map<LineName, std::pair<std::size_t, std::uint64_t>> totals;
  for (const auto& lines : by_look) {
    for (const auto& [name, line] : lines) {
      ++totals[name].first;
      totals[name].second += line.waiting;
    }
  }
  std::erase_if(totals, [&](const auto& entry) {
    return 4 * entry.second.first < 3 * by_look.size() ||
           (by_look.size() == 1 && entry.second.second < kLeastInOneLook);
  });
  const auto longest =
      std::ranges::max_element(totals, {}, [](const auto& entry) { return entry.second.second; });
  return longest != totals.end() ? std::optional(longest->first) : std::nullopt;
}

std::optional<Jam> find_contention(std::span<Look> looks) {
  std::vector<std::map<LineName, Line>> by_look;
  for (const Look& look : looks.first(looks.front().is_large() ? 1 : looks.size()))
    by_look.push_back(longest_lines(look));
  const auto name = lasting_line(by_look);
  if (!name) return std::nullopt;
  std::vector<Jam> candidates;
  for (std::size_t index = 0; index < by_look.size() && index + 1 < looks.size(); ++index) {
    if (const auto line = by_look[index].find(*name); line != by_look[index].end())
      candidates.push_back({Verdict::contended, index, line->second.waiting, false,
                            chain_from(looks[index], line->second.cluster)});
  }
  if (candidates.empty()) return std::nullopt;
  const auto waiting_in = [&](const Jam& jam) -> Cluster& {
    return looks[jam.look].clusters[jam.chain.front().cluster];
  };
  // The earliest look has the most after it, so it tells best whether the line moves.
  if (candidates.front().look != 0) find_motion(looks.subspan(candidates.front().look));
  if (const Cluster& first = waiting_in(candidates.front()); !first.moving || first.purpose.idle)
    return std::nullopt;
  // One that has caught the holder in a wait tells the most of the cause.
  const Jam& best = *std::ranges::max_element(candidates, {}, [&](const Jam& jam) {
    const Cluster& last = looks[jam.look].clusters[jam.chain.back().cluster];
    return std::tuple(jam.chain.size() > 1 && last.place != 0, last.purpose.kind != WaitKind::carrier,
                      jam.waiting);
  });
  if (best.look != candidates.front().look) find_motion(looks.subspan(best.look));
  for (Cluster& cluster : looks[best.look].clusters)
    cluster.moving |= cluster.purpose.kind == name->first && cluster.purpose.name == name->second &&
                      cluster.resource == waiting_in(best).resource;
  return best;
}

}  // namespace

std::optional<Jam> find_jam(std::span<Look> looks) {
  find_motion(looks);
  if (auto stuck = find_stuck(looks.front())) return stuck;
  return find_contention(looks);
}

bool has_suspects(const Look& look) {
  return std::ranges::any_of(look.clusters, [&](const Cluster& cluster) {
    return cluster.members.size() >= cluster.purpose.least ||
           (!cluster.purpose.idle && has_backlog(look, cluster));
  });
}

bool has_pollers(const Look& look) {
  return std::ranges::any_of(look.clusters, [&](const Cluster& cluster) {
    return cluster.purpose.polls && count_with_woken(look, cluster) >= cluster.purpose.least;
  });
}

bool has_line(const Look& look) { return !longest_lines(look).empty(); }

}  // namespace pintrace
