#include "evidence/green_os_threads.hpp"

#include <pintrace/probes.h>

#include "system/process/memory.hpp"

namespace pintrace {

// A wait's record is in one of the innermost frames of the thread that waits.
void identify_green_os_threads(Snapshot& snapshot, const ProcessEvidence& process,
                               const ListedThreads& threads) {
  constexpr Address kFarthest = 2 * kPageSize;
  if (process.runtime != RuntimeKind::green) return;
  std::map<Address, Pid, std::greater<>> by_stack;
  for (const auto& [own_tid, thread] : threads) {
    if ((thread.flags & THREAD_RUNS) == 0) by_stack.emplace(thread.stack_pointer, own_tid);
  }
  const LiveMemory memory(process.pid);
  for (Actor& actor : snapshot.actors) {
    if (actor.activity != Activity::os_thread || actor.kind == WaitKind::running) continue;
    const auto wait = memory.read<Address>(actor.handle + offsetof(pintrace_thread, wait));
    const auto below = wait ? by_stack.lower_bound(*wait) : by_stack.end();
    if (below == by_stack.end() || *wait - below->first > kFarthest) continue;
    actor.own_tid = below->second;
    if (actor.duty == Duty::none && actor.own_tid == process.namespace_pid.value_or(process.pid))
      actor.duty = Duty::main;
  }
}

}  // namespace pintrace
