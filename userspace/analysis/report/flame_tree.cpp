#include "analysis/report/flame_tree.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/capped_sum.hpp"
#include "base/text.hpp"

namespace pintrace::report {
namespace {

constexpr std::size_t kLongestName = 512;

void add_to(FlameNode& node, const FlameNode& other) {
  node.count += other.count;
  add_capped(node.total, other.total);
}

}  // namespace

FlameTree::FlameTree() : nodes_{{.name = "all"}} {}

std::size_t FlameTree::child(std::size_t parent, FlameKind kind, std::string_view name,
                             std::optional<std::size_t> site) {
  name = cut_text(name, kLongestName);
  const std::size_t hash = std::hash<std::string_view>()(name) + parent + site.value_or(0);
  for (auto [known, end] = children_.equal_range(hash); known != end; ++known) {
    const FlameNode& node = nodes_[known->second];
    if (node.parent == parent && node.kind == kind && node.name == name && node.site == site)
      return known->second;
  }
  children_.emplace(hash, nodes_.size());
  nodes_.push_back({parent, kind, std::string(name), 0, {}, site});
  return nodes_.size() - 1;
}

void FlameTree::add(EventType type, const Stack& stack, std::string_view reason, std::uint64_t count,
                    Nanos total, std::optional<std::size_t> site) {
  std::size_t node = child(0, FlameKind::group, name_of(type));
  if (stack.truncated) node = child(node, FlameKind::group, "(cut stacks)");
  for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
    const bool own = frame->origin == FrameOrigin::own;
    // The class of a Java lambda has another address in each process, which would keep equal stacks apart.
    const std::string_view name = std::string_view(frame->function).substr(0, frame->function.find("/0x"));
    node = child(node, own ? FlameKind::application : FlameKind::library, name);
  }
  node = child(node, FlameKind::reason, reason, site);
  nodes_[node].count += count;
  add_capped(nodes_[node].total, std::max(total, Nanos()));
  if (nodes_.size() > kMostNodes) prune();
}

void FlameTree::prune() {
  std::vector<Nanos> totals(nodes_.size());
  std::ranges::transform(nodes_, totals.begin(), &FlameNode::total);
  for (std::size_t index = nodes_.size() - 1; index > 0; --index)
    add_capped(totals[nodes_[index].parent], totals[index]);
  // No node is heavier than its parent, and the earlier node wins a tie. So the parent of a kept node is
  // kept.
  const auto rank = [&](std::size_t index) { return std::pair(-totals[index], index); };
  std::vector<std::size_t> order(nodes_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto last_kept = order.begin() + kMostNodes / 2;
  std::ranges::nth_element(order, last_kept, {}, rank);

  const std::vector<FlameNode> old = std::move(nodes_);
  nodes_ = {old.front()};
  children_.clear();
  std::vector<std::size_t> heirs(old.size());
  for (std::size_t index = 1; index < old.size(); ++index) {
    const FlameNode& node = old[index];
    const bool stays = rank(index) <= rank(*last_kept);
    heirs[index] = stays ? child(heirs[node.parent], node.kind, node.name, node.site) : heirs[node.parent];
    add_to(nodes_[heirs[index]], node);
  }
}

std::vector<FlameNode> FlameTree::summed() const {
  std::vector<FlameNode> nodes = nodes_;
  for (std::size_t index = nodes.size() - 1; index > 0; --index)
    add_to(nodes[nodes[index].parent], nodes[index]);
  return nodes;
}

}  // namespace pintrace::report
