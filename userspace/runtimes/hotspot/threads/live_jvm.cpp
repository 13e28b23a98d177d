#include "runtimes/hotspot/threads/live_jvm.hpp"

#include "runtimes/snapshot_builder.hpp"
#include "runtimes/thread_reader.hpp"

namespace pintrace::hotspot {

LiveJvm::Outcome LiveJvm::for_each_part(const std::function<void(std::span<const Address>)>& read,
                                        const std::function<void()>& keep, Slice slice) {
  constexpr std::uint32_t kParts = 4;
  constexpr std::uint32_t kFinest = 1024;
  const auto read_slice = [&] { read(waits.virtual_threads().list(SnapshotBuilder::kMostActors, slice)); };
  Outcome outcome = Outcome::disturbed;
  // Any part can meet a collection once.
  for (int tries = 0; tries < 2 && outcome == Outcome::disturbed && slice.divisor >= least_divisor; ++tries)
    outcome = steady.attempt(read_slice);
  if (outcome == Outcome::disturbed && slice.divisor < kFinest &&
      (steady.has_patience() || slice.divisor < least_divisor)) {
    least_divisor = std::max(least_divisor, slice.divisor * kParts);
    outcome = Outcome::done;
    for (std::uint32_t part = 0; part < kParts; ++part) {
      const Slice smaller{slice.divisor * kParts, slice.remainder + part * slice.divisor};
      outcome = std::max(outcome, for_each_part(read, keep, smaller));
    }
    return outcome;
  }
  if (outcome != Outcome::done && steady.has_patience()) outcome = steady.run(read_slice);
  if (outcome != Outcome::disturbed) keep();
  return outcome;
}

LiveJvm::Outcome LiveJvm::for_each_virtual_thread(const std::function<void(Address)>& read) {
  return for_each_part([&](std::span<const Address> threads) { std::ranges::for_each(threads, read); },
                       [] {});
}

std::unordered_map<Address, HiddenOwner> LiveJvm::find_hidden_owners(std::span<const Address> monitors) {
  std::unordered_map<Address, HiddenOwner> owners;
  std::unordered_map<Address, HiddenOwner> in_part;
  for_each_part(
      [&](std::span<const Address> threads) {
        in_part.clear();
        std::unordered_map<Address, Address> by_object;
        for (const Address monitor : monitors) {
          // It may have been given up since.
          if (const auto object = objects.heap().follow_handle(monitor + vm.layout.monitor_object))
            by_object.emplace(*object, monitor);
        }
        for (const Address thread : threads) {
          for (const Address locked : waits.virtual_threads().frozen_locks_of(thread)) {
            if (const auto found = by_object.find(locked); found != by_object.end())
              in_part[found->second] = {waits.id_of(thread), thread};
          }
        }
      },
      [&] { owners.merge(in_part); });
  return owners;
}

}  // namespace pintrace::hotspot
