// What calls into the standard libraries of Java, Kotlin and Scala mean for the code around them.
#pragma once

#include "runtimes/hotspot/vm/metadata.hpp"

namespace pintrace::hotspot {

bool is_boxing(const MemberName& callee);
// Compilers add it by themselves, or it only reads the clock or does arithmetic. It is no work, and fetches
// none.
bool is_plumbing(const MemberName& callee);
// It gives the value that one of Kotlin's coroutines returns when it suspends.
bool marks_suspension(const MemberName& callee);
bool is_of_queue_or_semaphore(const MemberName& callee);
// It adds an item to a queue, or a permit to a semaphore.
bool puts_back(const MemberName& callee);

}  // namespace pintrace::hotspot
