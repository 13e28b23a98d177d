// What stuck and contended work have in common: lines of actors that wait for one thing, and their chains.
#pragma once

#include "diagnosis/findings/case.hpp"

namespace pintrace {

// All who wait for one lock, pool or peer, wherever they stand; or else all who wait alike at one line.
struct Line {
  std::uint64_t waiting = 0;
  std::vector<std::uint32_t> clusters;  // the largest first
};

// Idle clusters are in none.
std::vector<Line> lines_in(const Clustering& sorted);

// Whether two or more take turns at one thing.
bool is_queue(const Clustering& sorted, const Line& line);
bool has_queue(const Clustering& sorted);

// The chain from an actor through every holder, and through those that have borrowed from a pool.
std::vector<Link> follow_jam(const Scene& scene, Node start);

// For a finding that has its chain and a Jam: adds what is at the chain's end, the line and the advice.
void conclude_jam(Finding& finding, const Case& of);

}  // namespace pintrace
