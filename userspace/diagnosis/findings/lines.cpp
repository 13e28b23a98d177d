#include "diagnosis/findings/lines.hpp"

#include <algorithm>
#include <unordered_map>

#include "analysis/frames/blame.hpp"
#include "base/mixed_hash.hpp"
#include "diagnosis/findings/chains.hpp"

namespace pintrace {
namespace {

std::uint64_t line_key_of(const Clustering& sorted, const Cluster& cluster, bool is_only_waiter) {
  const WaitKind kind = cluster.purpose.kind;
  const std::uint64_t key = mixed_hash(mixed_hash(0, kind), cluster.purpose.name);
  // Threads that each have a semaphore of their own stand in one line, whoever has called them.
  if (is_taken_in_turns(kind) && cluster.resource != 0 && (is_owned(kind) || !is_only_waiter))
    return mixed_hash(key, cluster.resource);
  if (kind == WaitKind::pool || kind == WaitKind::socket) return key;
  const Stack& stack = sorted.stack_of(cluster);
  const auto depth = own_frame_from(stack);
  if (!depth) return mixed_hash(key, cluster.members.front());
  const Frame& frame = stack.frames[*depth];
  return mixed_hash(mixed_hash(key, frame.function),
                    frame.line != 0 ? static_cast<std::uint64_t>(frame.line) : frame.address);
}

// The depth in `stack` of its innermost function that is among the program's first few in `other`.
std::optional<std::size_t> shared_depth(const Stack& stack, const Stack& other) {
  constexpr std::size_t kMostTried = 3;
  std::size_t tried = 0;
  for (const Frame& frame : other.frames) {
    if (frame.origin == FrameOrigin::runtime) continue;
    const auto same = std::ranges::find(stack.frames, function_of(frame), function_of);
    if (same != stack.frames.end()) return static_cast<std::size_t>(same - stack.frames.begin());
    if (++tried == kMostTried) break;
  }
  return std::nullopt;
}

// The depth at which a thread has taken what `waiter` waits for. A lock keeps no record of that, but its
// waiters stand in the function that takes it.
std::size_t depth_of_taking(const Position& holder, const Case& of, const Scene& scene, Node waiter) {
  const Purpose& awaited = scene.cluster_of(waiter).purpose;
  std::optional<std::size_t> found;
  for (const HeldMonitor& held : *holder.monitors) {
    if (awaited.kind != WaitKind::monitor || held.depth < 0 || held.class_name != awaited.name) continue;
    found = held.depth;
    if (held.address == scene.actor(waiter).resource) break;
  }
  return found ? *found
               : shared_depth(*holder.stack, *position_of(of.all_facts, scene, waiter).stack).value_or(0);
}

// A holder that is running has no stack, so then the line is where the others wait for it.
void find_line(Finding& finding, const Case& of) {
  const Scene& scene = *finding.scene;
  auto link = finding.chain.end() - 1;
  while (link != finding.chain.begin() && position_of(of.all_facts, scene, link->node).stack->frames.empty())
    --link;
  const Position position = position_of(of.all_facts, scene, link->node);
  const std::size_t from =
      link->tie == Link::Tie::holds ? depth_of_taking(position, of, scene, link[-1].node) : 0;
  finding.line = {.actor = link->node};
  if (const auto depth = own_frame_from(*position.stack, from))
    finding.line.frame = position.stack->frames[*depth];
}

Jam::End end_of(const Finding& finding) {
  const Scene& scene = *finding.scene;
  const Link& last = finding.chain.back();
  const Purpose &first_wait = scene.cluster_of(finding.chain.front().node).purpose,
                &last_wait = scene.cluster_of(last.node).purpose;
  const Resource* resource = scene.snapshot(last.node.process).resource_of(scene.actor(last.node));
  if (resource != nullptr && resource->ended_holder) return Jam::End::ended_holder;
  if (last.tie == Link::Tie::borrows) {
    return last_wait.kind == first_wait.kind && last_wait.name == first_wait.name ? Jam::End::second_borrow
                                                                                  : Jam::End::borrowers;
  }
  if (last.tie != Link::Tie::start) return Jam::End::blocker;
  const bool has_leaked = finding.verdict == Verdict::stuck && scene.borrower_for(last.node).is_none_left;
  return has_leaked ? Jam::End::leak : Jam::End::nothing;
}

Advice advice_on_jam(const Finding& finding, Jam::End end) {
  if (end == Jam::End::ended_holder) return Advice::ended_holder;
  if (end == Jam::End::second_borrow) return Advice::second_borrow;
  const Scene& scene = *finding.scene;
  const Link& last = finding.chain.back();
  const Purpose& wait = scene.cluster_of(last.node).purpose;
  const bool waits_by_choice = wait.kind != WaitKind::running && wait.kind != WaitKind::carrier &&
                               wait.kind != WaitKind::unknown && wait.kind != WaitKind::runtime;
  if (last.tie == Link::Tie::holds && waits_by_choice &&
      scene.actor(finding.chain.rbegin()[1].node).kind != WaitKind::class_init)
    return Advice::let_go_first;
  const Descriptor* descriptor = scene.snapshot(last.node.process).descriptor_of(scene.actor(last.node));
  const bool awaits_peer = descriptor != nullptr && descriptor->silence && !scene.actor(last.node).timed;
  return finding.verdict != Verdict::contended && awaits_peer ? Advice::silent_peer : Advice::none;
}

}  // namespace

std::vector<Line> lines_in(const Clustering& sorted) {
  const std::vector<Cluster>& clusters = sorted.clusters();
  std::unordered_map<std::uint64_t, std::size_t> numbers;
  std::unordered_map<std::uint64_t, std::size_t> waiters;  // by resource
  for (const Cluster& cluster : clusters) waiters[cluster.resource] += cluster.members.size();
  std::vector<Line> lines;
  for (std::uint32_t number = 0; number < clusters.size(); ++number) {
    if (clusters[number].purpose.is_idle()) continue;
    const std::uint64_t key = line_key_of(sorted, clusters[number], waiters[clusters[number].resource] == 1);
    const auto [known, is_new] = numbers.try_emplace(key, lines.size());
    Line& line = is_new ? lines.emplace_back() : lines[known->second];
    line.waiting += clusters[number].members.size();
    line.clusters.push_back(number);
  }
  for (Line& line : lines) {
    std::ranges::stable_sort(line.clusters, std::greater<>(),
                             [&](std::uint32_t number) { return clusters[number].members.size(); });
  }
  return lines;
}

bool is_queue(const Clustering& sorted, const Line& line) {
  const Cluster& largest = sorted.clusters()[line.clusters.front()];
  const WaitKind kind = largest.purpose.kind;
  return line.waiting > 1 && is_taken_in_turns(kind) && (largest.resource != 0 || !is_owned(kind));
}

bool has_queue(const Clustering& sorted) {
  return std::ranges::any_of(lines_in(sorted), [&](const Line& line) { return is_queue(sorted, line); });
}

std::vector<Link> follow_jam(const Scene& scene, Node start) {
  std::vector<Link> chain{{start}};
  for (std::set<Node> seen{start};;) {
    const Node at = chain.back().node;
    Link next;
    if (const auto blocker = scene.graph().blocker_of(at)) {
      next = {*blocker, is_owned(scene.actor(at).kind) ? Link::Tie::holds : Link::Tie::completes};
      next.inferred = scene.snapshot(at.process).resource_of(scene.actor(at))->holder.inferred;
    } else if (const Borrower borrower = scene.borrower_for(at); borrower.node) {
      next = {.node = *borrower.node, .tie = Link::Tie::borrows, .inferred = borrower.inferred};
    }
    if (next.tie == Link::Tie::start || !seen.insert(next.node).second) return chain;
    chain.push_back(next);
  }
}

void conclude_jam(Finding& finding, const Case& of) {
  find_line(finding, of);
  Jam& jam = std::get<Jam>(finding.detail);
  jam.end = end_of(finding);
  finding.advice = advice_on_jam(finding, jam.end);
  involve(finding, finding.chain);
  const Clustering& sorted = finding.scene->clustering(of.process);
  for (const std::uint32_t number : jam.clusters)
    finding.involved.insert(
        token_of(*finding.scene, {of.process, sorted.clusters()[number].members.front()}));
}

}  // namespace pintrace
