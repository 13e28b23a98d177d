// The phrases that the parts of a dump have in common. They are not printable yet.
#pragma once

#include "model/dump.hpp"

namespace pintrace {

// "debit #21".
std::string phrase_for(const ThreadName& thread);
// "Bank.transfer (Bank.java:31)".
std::string phrase_for(const Frame& frame);
// What follows "waits for": "monitor Ledger", "an answer from tcp 10.0.0.7:5432".
std::string phrase_for(const ResourceView& resource, bool idle = false);
// What follows that, if anything is known of who has it: ", held by credit #22".
std::string phrase_for_holder(const ResourceView& resource);
// What so many threads of a group do: "wait for monitor Ledger", "sleeps".
std::string phrase_for_doing(const Group& group, std::uint64_t count);

std::string phrase_for_doing(const ResourceView& awaited, std::uint64_t count, bool idle = false);

// "12 clients have waited up to 41s on tcp 0.0.0.0:8080 (5 unaccepted, 3 gave up)".
std::string phrase_for_clients(const PortView& port);
// "its limit of 1024 open files (ulimit -n)".
std::string phrase_for(const Limit& limit);

std::string capitalized(std::string_view words);

// The sentence for a stall that a trace saw, and whose dump did not.
inline constexpr std::string_view kUnexplainedStall =
    "Holds took the carriers for a second or more, and the dump could not tell why.";

// "carrier" or "event loop".
std::string_view carrier_noun(SchedulerKind scheduler);
// As in "the carriers' time".
std::string carriers_possessive(SchedulerKind scheduler, std::uint32_t count);
// "3 threads", or "3 threads and tasks" where there may be both.
std::string count_threads(const Diagnosis& diagnosis, std::uint64_t count);

}  // namespace pintrace
