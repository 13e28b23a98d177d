#pragma once

#include <span>

#include "analysis/host/host_view.hpp"

namespace pintrace {

inline constexpr std::size_t kMostSiteSeries = 5;  // of one process

// Who each process is, its verdict, its carriers' time and its worst sites, in Prometheus's text format.
std::string render_process_series(std::span<const ProcessOverview> processes);

}  // namespace pintrace
