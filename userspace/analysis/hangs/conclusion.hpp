#pragma once

#include "analysis/hangs/evidence.hpp"

namespace pintrace {

// Whether the thread gave up its carrier of its own accord, and is runnable at once.
bool is_yielding(const Stack& stack);

// For a dump that has all the rest, adds one plain sentence, which names the culprit and the line to change;
// that line's frame; the chain that leads there; and the advice on it.
void conclude(Dump& dump, const Evidence& evidence);

// The parts of that for some of the verdicts. Each returns the sentence.
std::string conclude_jam(Dump& dump, const JamEvidence& jam);
std::string conclude_paused(Dump& dump, const Evidence& evidence);
std::string conclude_throttled(const Dump& dump, const Usage& usage);
std::string conclude_saturated(Dump& dump, const Evidence& evidence);

// "Both carriers are".
std::string phrase_for_all_carriers(const Dump& dump);
std::string conclude_saturated_loops(Dump& dump, const Evidence& evidence);
// As in "The event loop" or "2 of 8 event loops".
std::string phrase_for_loops(const Dump& dump, std::uint32_t count);

}  // namespace pintrace
