#pragma once

#include <span>

#include "analysis/hangs/look.hpp"

namespace pintrace {

// Works out which clusters of the first look get anywhere in the others, and which only wait for one that is
// idle, and so are idle too.
void find_motion(std::span<Look> looks);

// The thread that holds what this one waits for, or is to complete it.
std::optional<std::uint32_t> holder_for(const Look& look, std::uint32_t thread);
// For what has no owner on record, such as a pool: the clusters that stand further on in a function in which
// this one waits, and so have got what it waits for. The largest first.
std::vector<std::size_t> clusters_past(const Look& look, const Cluster& waiting);
// The depth in `stack` of its innermost function that is among the program's first few in `other`.
std::optional<std::size_t> shared_depth(const Stack& stack, const Stack& other);

}  // namespace pintrace
