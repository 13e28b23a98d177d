// What a process's CPU time and pauses say.
#pragma once

#include <optional>

#include "base/time.hpp"
#include "model/dump.hpp"
#include "model/evidence.hpp"

namespace pintrace {

// That much time, as a number of CPUs or a share of the time watched.
double per_second(Nanos time, const Usage& usage);

bool is_paused(const Usage& usage);
bool wants_cpu(const Usage& usage);
// Its threads queue for a CPU, and not only behind each other.
bool is_throttled(const Usage& usage);
// For a busy scheduler: its carriers mostly wait for a CPU, and not only behind each other.
bool keeps_carriers_from_cpu(const Usage& usage);
// The runtime's own threads, such as a collector's or a compiler's, take much of a CPU.
bool has_busy_runtime(const Usage& usage);
bool is_mostly_runtime(const Usage& usage);
bool has_free_cpu(const Usage& usage);

// The kernel counts a wait for a CPU only once it is over, and a hypervisor's not at all. For carriers that
// were never idle, this adds the time that nothing else accounts for.
void add_uncounted_waits(Usage& usage, std::uint32_t carriers);

// Nothing if a part is unknown.
std::optional<CarrierTime> split_time(const Usage& usage, std::uint32_t carriers);

}  // namespace pintrace
