// The table of processes.
#pragma once

#include <array>
#include <span>

#include "analysis/host/host_view.hpp"
#include "formats/top/screen.hpp"

namespace pintrace::top {

// The host at one moment.
struct Snapshot {
  std::chrono::system_clock::time_point time;
  Summary so_far;
  std::vector<ProcessOverview> processes;
};

enum class Order : std::uint8_t { verdict, held, cpu, queue, service, pid };
inline constexpr std::array<std::string_view, 6> kOrderNames{"verdict", "held",    "cpu",
                                                             "queue",   "service", "pid"};

// Those that have the text, in either case, in their pid, their names, their verdict or their worst line.
std::vector<const ProcessOverview*> choose_processes(const Snapshot& snapshot, std::string_view filter,
                                                     Order order);

// The time, the count of each verdict, and what could not be seen.
Line host_heading(const Snapshot& snapshot);
// The titles, and then a line for each.
Lines process_table(std::span<const ProcessOverview* const> processes, int width);
// "pid 42 (java): com.acme.Shop, unit shop.service"
std::string describe_identity(const ProcessStatus& process);
// What follows from its verdict, in a sentence or two.
std::string describe_state(const ProcessOverview& process);

// The whole list, with the sentence of each process that is not healthy. Without a width, no line is cut.
std::string plain_screen(const Snapshot& snapshot, std::optional<int> width);

}  // namespace pintrace::top
