#pragma once

#include <string>
#include <string_view>

#include "analysis/blame.hpp"

namespace pintrace {

// What to do about an event. It follows from the cause that was seen, and is empty where that is unknown.
std::string advice_on(const Event& event);

inline constexpr std::string_view kLockOrderAdvice =
    "These threads take the same locks in different orders: take them in one order everywhere.";

inline constexpr std::string_view kWaitUnderLockAdvice =
    "It waits for work that needs a lock which it holds: let go of the lock before it waits.";

inline constexpr std::string_view kOwnLoopAdvice =
    "A loop cannot run a task while it waits for it: go on in a listener or a callback, and do not wait.";

inline constexpr std::string_view kAwaitUnderLockAdvice =
    "This task awaits while it holds a thread's lock, so the next to want that lock stops the loop: use "
    "asyncio.Lock.";

// The parts of advice_on() for each runtime.
std::string advice_on_green(const Event& event, const Blame& blame);
std::string advice_on_java(const Event& event, const Blame& blame);
std::string advice_on_loop(const Event& event);

// " NAME pins here too.", for another frame than the one that the advice is about, or else empty.
std::string mention_other_pinner(const Event& event, const Pinner& advised);

}  // namespace pintrace
