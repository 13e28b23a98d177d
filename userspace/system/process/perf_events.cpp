#include "system/process/perf_events.hpp"

#include <sys/syscall.h>

namespace pintrace {

std::vector<Fd> open_on_each_cpu(perf_sw_ids event, perf_event_attr attributes, std::string_view action) {
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = event;
  std::vector<Fd> events;
  for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); ++cpu) {
    const long result = syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (result >= 0 || errno != ENODEV) events.push_back(Fd::checked(result, action));
  }
  return events;
}

}  // namespace pintrace
