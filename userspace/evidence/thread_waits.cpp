// The system calls that OS threads are in.
#include <set>

#include "evidence/kernel_sources.hpp"
#include "system/process/cpu_supply.hpp"
#include "system/process/os_wait.hpp"

namespace pintrace {
namespace {

void add_wait(Actor& thread, Pid pid, Pid tid, bool is_held) {
  const bool is_native = thread.kind == WaitKind::native || (thread.kind == WaitKind::running && is_held);
  if (is_native || (thread.kind == WaitKind::socket && thread.fd < 0)) {
    const Read<OsWait> wait = read_os_wait(pid, tid);
    thread.kind = wait.is_absent() ? WaitKind::running
                  : !wait          ? WaitKind::unknown
                  : is_native      ? wait->kind
                                   : thread.kind;
    thread.fd = wait ? wait->fd : -1;
    thread.sends = thread.sends || (wait && wait->sends);
  }
  // Nothing in memory tells one of these waits from the next.
  const bool is_bare = thread.kind == WaitKind::native || thread.kind == WaitKind::file ||
                       (thread.kind == WaitKind::condition && thread.mark == 0);
  if (const auto times = is_bare && thread.stamp == 0 ? read_thread_times(pid, tid) : Absent())
    thread.stamp = times->runs;
}

}  // namespace

void add_thread_waits(Snapshot& snapshot, const ProcessEvidence& process, ThreadIds& ids) {
  std::set<ActorKey> held;
  for (CarrierState& carrier : snapshot.carriers) {
    carrier.tid = ids.tid_of(carrier.own_tid);
    if (process.held_carriers.contains(carrier.tid)) held.insert(carrier.mounted);
  }
  for (Actor& actor : snapshot.actors) {
    const Stack& stack = snapshot.stack_of(actor);
    const bool has_no_frames = stack.frames.empty() && !stack.truncated;
    if (actor.own_tid != 0 && !has_no_frames)
      add_wait(actor, process.pid, ids.tid_of(actor.own_tid), held.contains(actor.key));
    if (actor.kind != WaitKind::socket && actor.kind != WaitKind::file) actor.fd = -1;
  }
}

}  // namespace pintrace
