// The causes of a stall that lie outside the program's code.
#pragma once

#include <span>

#include "analysis/hangs/look.hpp"

namespace pintrace {

// How a process has spent the time for which it was watched.
struct Usage {
  enum class Stop : std::uint8_t { none, signal, freezer };
  struct Scheduled {
    Nanos cpu{}, runqueue{};
  };
  struct Held {
    Nanos pinned{}, blocked{};
  };

  Nanos span{};
  Stop stop = Stop::none;
  Nanos collecting{};
  Nanos paused{};  // by its runtime, for any cause

  // The rest is valid if this is not 0.
  std::uint32_t cpus = 0;
  Scheduled carriers{}, threads{};  // the second has the carriers and the program's OS threads
  std::optional<Held> held{};
  Nanos process_cpu{};
  Nanos idle_cpu{};               // of the CPUs that it may use
  std::optional<double> quota{};  // in CPUs, if it has run into one

  [[nodiscard]] bool is_paused() const { return stop != Stop::none || 3 * paused > span; }
  [[nodiscard]] bool wants_cpu() const { return 2 * (threads.cpu + threads.runqueue) > span; }
  // Its threads queue for a CPU, and not only behind each other.
  [[nodiscard]] bool is_throttled() const;
  // The runtime's own threads, such as a collector's or a compiler's, take much of a CPU.
  [[nodiscard]] bool has_busy_runtime() const { return 4 * (process_cpu - threads.cpu) > span; }
  [[nodiscard]] bool is_mostly_runtime() const { return process_cpu > 3 * threads.cpu; }
  // For a busy scheduler: its carriers mostly wait for a CPU, and not only behind each other.
  [[nodiscard]] bool keeps_carriers_from_cpu() const;
  [[nodiscard]] bool has_free_cpu() const { return !quota && 2 * idle_cpu > span; }
};

// The kernel counts a wait for a CPU only once it is over, and a hypervisor's not at all. For carriers that
// were never idle, this adds the time that nothing else accounts for.
void add_uncounted_waits(Usage& usage, std::uint32_t carriers);
// Nothing if a part is unknown.
std::optional<CarrierTime> split_time(const Usage& usage, std::uint32_t carriers);
// How many threads the runtime has held back in every look, if they are most of those that could run.
std::uint64_t count_held_by_runtime(std::span<const Look> looks);

}  // namespace pintrace
