// Tells waiting for work from work that waits, by the kind of wait and the structure of the code around it.
// What the program has named a function never matters.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "model/snapshot.hpp"

namespace pintrace {

struct Purpose {
  enum class Use : std::uint8_t {
    work,
    // The rest are idle. These three only look it, so a sign that somebody is owed can overrule them.
    polls,        // in a loop that may end, and has work after it; it may as well be a periodic job
    keeps_alive,  // the main thread, which often has nothing to do but wait
    serves,       // it heads a loop, or just sleeps
    idle_by_kind
  };

  WaitKind kind = WaitKind::unknown;
  std::string name;
  Use use = Use::work;
  bool waits_again = false;  // it is in a loop that may do nothing else, so a new wait there is no progress
  bool only_polls = false;   // its loop makes no other call, and is a step of some other work
  bool supervises =
      false;              // its thread's first function waits for a latch, as for helpers that it has started
  bool is_round = false;  // it is a step of a loop that never ends, close by
  bool goes_on = false;   // its function, or that one's caller, has work to do after the wait

  [[nodiscard]] bool is_idle() const { return use != Use::work; }
};

// `descriptor` is the actor's, if that is known. Owned resources get their names elsewhere.
Purpose purpose_of(const Actor& actor, const Place& place, const Descriptor* descriptor);

bool has_own_code(const Stack& stack);

// A name alone does not tell functions apart: many files of a Python program have a `run` or a `main`.
using FunctionKey = std::pair<std::string_view, std::string_view>;
FunctionKey function_of(const Frame& frame);

// Whether `stack` stands further on in a function in which `waiting` waits, and so has got what that wants.
bool is_past(const Stack& stack, const Stack& waiting);

// Whether a thread that waits for a lock only takes turns at waiting for work with the lock's idle holder.
bool takes_turns_with(const Stack& waiting, const Stack& holder, WaitKind holder_waits_for);

}  // namespace pintrace
