#pragma once

#include "model/event.hpp"

namespace pintrace {

// Whether a callback has chosen to wait: it sleeps, or awaits a peer, a child process, a thread or a result.
bool is_blocking_call_on_loop(const Event& event);

// Whether it is up to timing that an event happened: who came first to a class, who met whom at a monitor,
// what was in the page cache. A strict check leaves those out, so that it gives the same result in every run.
bool happens_by_chance(const Event& event, std::chrono::nanoseconds threshold);

}  // namespace pintrace
