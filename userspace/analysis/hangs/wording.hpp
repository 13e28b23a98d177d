// The phrases that the parts of a dump have in common. They are not printable yet.
#pragma once

#include "model/dump.hpp"

namespace pintrace {

// "debit #21".
std::string phrase_for(const ThreadName& thread);
// "Bank.transfer (Bank.java:31)".
std::string phrase_for(const Frame& frame);
// What follows "waits for": "monitor Ledger", "an answer from tcp 10.0.0.7:5432".
std::string phrase_for(const Resource& resource, bool idle = false);
// What follows that, if anything is known of who has it: ", held by credit #22".
std::string phrase_for_holder(const Resource& resource);
// What so many threads of a group do: "wait for monitor Ledger", "sleeps".
std::string phrase_for_doing(const Group& group, std::uint64_t count);

// The user's line in a group's stack, if it has a stack.
std::optional<Frame> blame_of(const Group& group);

// "carrier" or "event loop".
std::string_view carrier_noun(const Diagnosis& diagnosis);
// As in "the carriers' time".
std::string_view carriers_possessive(const Diagnosis& diagnosis);
// "3 threads", or "3 threads and tasks" where there may be both.
std::string count_threads(const Diagnosis& diagnosis, std::uint64_t count);

}  // namespace pintrace
