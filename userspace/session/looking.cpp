#include "session/looking.hpp"

namespace pintrace {
namespace {

constexpr Nanos kBetweenReads = std::chrono::milliseconds(20);

// Memory changes as we read it, so one census can show a cycle that never was. Returns a thread of the cycle
// that has gone on since, or none if they all stand still.
Read<WaitGraph::Index> find_moving(ThreadReader& reader, const Census& census,
                                   const std::vector<WaitGraph::Index>& cycle) {
  constexpr int kFurtherReads = 3;
  for (int round = 0; round < kFurtherReads; ++round) {
    if (round > 0) reader.wait(kBetweenReads);
    for (const WaitGraph::Index index : cycle) {
      const ThreadState& thread = census.threads[index];
      const auto resource = census.resources.find(thread.resource);
      const auto same =
          reader.is_unchanged(thread, resource != census.resources.end() ? &resource->second : nullptr);
      if (!same) return Failed();
      if (!*same) return index;
    }
  }
  return Absent();
}

}  // namespace

std::vector<WaitGraph::Index> confirm_deadlock(ThreadReader& reader, Census& census) {
  constexpr int kMostCycles = 32;
  constexpr int kMostCensuses = 3;
  for (int cycles = 0, censuses = 1; cycles < kMostCycles; ++cycles) {
    std::vector<WaitGraph::Index> cycle = WaitGraph(census).find_deadlock();
    const auto moving = cycle.empty() ? Absent() : find_moving(reader, census, cycle);
    if (moving.is_absent()) return cycle;
    if (moving) {
      census.threads[*moving].moving = true;
    } else if (censuses++ < kMostCensuses) {
      census = reader.take_census();
    } else {
      break;
    }
  }
  for (ThreadState& thread : census.threads) thread.moving = true;
  census.note_unchecked("a cycle of waits, which could not be confirmed or ruled out");
  return {};
}

Look make_look(DumpRequest& request, Nanos time, Census census, const Look* first) {
  for (std::shared_ptr<const Place>& place : census.places) {
    if (request.own.is_empty()) break;
    Place revised = *place;
    request.own.apply(revised.stack);
    place = std::make_shared<const Place>(std::move(revised));
  }
  std::set<ThreadKey> held;
  if (request.surroundings) {
    for (const CarrierState& carrier : census.carriers) {
      if (request.held.contains(request.surroundings->tid_of(carrier.own_tid))) held.insert(carrier.mounted);
    }
    request.surroundings->complete(census, held);
  }
  return {time, std::move(census), first, held};
}

}  // namespace pintrace
