// What a watch still has to read of a process before its verdict can be trusted.
#pragma once

#include <vector>

#include "diagnosis/diagnose.hpp"

namespace pintrace {

// From the first snapshot to the last.
Nanos time_needed(const Study& study, const Judgement& judgement, std::uint32_t process);

// Whether its worst finding needs no comparison of every actor with a later snapshot.
bool is_proven(const Judgement& judgement, std::uint32_t process);

// Threads that poll wake together, so the first snapshot may have found them all awake. The watch should then
// begin anew with the last.
bool has_missed_pollers(std::span<const Clustering> series);

// Threads that keep yielding may be mounted nearly all the time, and only an unmounted one has a stack to
// read. If the carriers' turns are empty and no such stack has been seen, snapshots should follow each other
// closely.
bool has_missed_yielders(const Judgement& judgement, std::uint32_t process);

// In a process with more actors than this, most snapshots read only a sample.
inline constexpr std::size_t kMostActorsToReadOften = 8192;
// That sample, in the order of its addresses: some of each cluster, and those that they wait for.
std::vector<Actor> choose_sample(const Scene& scene, std::uint32_t process);

// The actors of one scene that a dump names. With `every_waiter`, it also lists each wait for a lock or a
// carrier.
std::vector<std::uint32_t> actors_to_name(const Scene& scene, std::uint32_t process, bool every_waiter);

}  // namespace pintrace
