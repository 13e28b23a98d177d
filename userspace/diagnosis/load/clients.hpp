// Which clients of a port have been kept waiting throughout a watch.
#pragma once

#include <vector>

#include "base/time.hpp"
#include "model/evidence.hpp"

namespace pintrace {

struct WaitingClient {
  enum class Sign : std::uint8_t {
    unread,      // its request lies unread
    unanswered,  // it spoke last, and nobody listens to it
    // The last two are also what healthy connections look like.
    unattended,  // we spoke last, and nobody listens: a stream of events, or the first request over TLS
    on_loop      // it spoke last, and an event loop listens, as it does to every connection
  };

  Sign sign = Sign::unanswered;
  Nanos age{};  // at the first snapshot; 0 if unknown
  bool gave_up = false;
  bool was_answered_before = false;
};

struct PortDemand {
  const Port* port = nullptr;  // in the last snapshot
  PortHabit habit{};
  std::uint64_t unaccepted = 0;  // if the first in the queue has stayed
  Nanos oldest_unaccepted{};
  std::vector<WaitingClient> clients{};  // the oldest first
  bool answers_others = false;           // within the time that makes work stuck
};

std::vector<PortDemand> find_demand(const ProcessEvidence& process);

}  // namespace pintrace
