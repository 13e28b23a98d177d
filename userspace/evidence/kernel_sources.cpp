#include "evidence/kernel_sources.hpp"

#include "evidence/descriptors.hpp"
#include "evidence/green_os_threads.hpp"
#include "evidence/limits.hpp"
#include "evidence/port_summary.hpp"
#include "evidence/thread_waits.hpp"

namespace pintrace {

void KernelSources::complete(Snapshot& snapshot, const ProcessEvidence& process) {
  for (CarrierState& carrier : snapshot.carriers) carrier.tid = ids_.tid_of(carrier.own_tid);
  const Read<ListedThreads> threads = read_threads_of(snapshot, tables_);
  if (!threads) snapshot.note_gap("what its threads wait for in the kernel, which could not be read");
  if (threads) identify_green_os_threads(snapshot, process, *threads);
  const ListedThreads none;
  add_thread_waits(snapshot, process, threads ? *threads : none);
  const std::uint32_t short_of_memory = threads ? add_kernel_waits(snapshot, pid_, *threads) : 0;

  AwaitedFiles awaited(snapshot, pid_);
  PortSummary ports(!threads || has_run_lately(*threads));
  DescriptorCount count(pid_);
  const bool has_all_files = tables_.visit_files([&](const OpenFile& file) {
    count.add(file.fd);
    if (!file.has(FILE_SOCKET)) return;
    const Socket socket = ports.recognize(file);
    awaited.add(socket);
    ports.add(socket);
  });
  if (has_all_files) {
    std::move(ports).give_to(snapshot);
    add_socket_ages(snapshot);
    add_limit(snapshot, count.reached_limit());
  } else {
    snapshot.note_gap("its sockets, which could not be read");
  }
  add_group_limits(snapshot, pid_, short_of_memory);
}

}  // namespace pintrace
