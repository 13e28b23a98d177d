// What several kinds of finding do with the chain from a waiting actor.
#pragma once

#include "diagnosis/findings/case.hpp"

namespace pintrace {

// Follows the waits for what a thread owns, and those of a deadlock. It stops short of an actor that it has
// met before.
std::vector<Link> follow_owners(const Scene& scene, Node start);

// Equal for the actors that stand at one place in any snapshot. See Finding::involved.
std::uint64_t token_of(const Scene& scene, Node node);
void involve(Finding& finding, std::span<const Link> chain);

// These give the finding its line and its advice.
void blame_hold(Finding& finding, const Event& hold);
// The owner of a monitor that `waiter` waits for is to blame where it took it.
void blame_actor(Finding& finding, const Case& of, Node node, std::optional<Node> waiter = std::nullopt);

// Finds what holds the finding's schedulers the most, and gives it the chain from there and its line.
HoldCause blame_worst_hold(Finding& finding, const Case& of);
// Involves all that the threads on its held carriers wait for.
void involve_held_carriers(Finding& finding, const Case& of);

}  // namespace pintrace
