// Finds work that queues for something other than a carrier.
#pragma once

#include <span>

#include "analysis/hangs/look.hpp"

namespace pintrace {

// How a link of a chain keeps the one before it waiting.
enum class Tie : std::uint8_t { start, holds, completes, is_past };

struct Link {
  Tie tie = Tie::start;
  std::size_t cluster = 0;
  std::uint32_t thread = 0;  // the one that it is about, or the cluster's first
};

struct Jam {
  Verdict verdict = Verdict::stuck;  // or contended
  std::size_t look = 0;              // that shows it best
  std::uint64_t waiting = 0;         // for what the first link waits for, at any place
  bool has_backlog = false;
  std::vector<Link> chain;
};

// It works out the motion of the first look's clusters, and of those of the result's.
std::optional<Jam> find_jam(std::span<Look> looks);
// Whether some would be stuck if they did not move.
bool has_suspects(const Look& look);
// The same, of threads that poll.
bool has_pollers(const Look& look);
// Whether two or more wait their turn for one thing.
bool has_line(const Look& look);

}  // namespace pintrace
