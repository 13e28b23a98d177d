#include "runtimes/hotspot/threads/java_standing.hpp"

#include "runtimes/hotspot/threads/netty.hpp"

namespace pintrace::hotspot {
namespace {

bool is_input_or_output(WaitKind kind) {
  return kind == WaitKind::socket || kind == WaitKind::connection || kind == WaitKind::selector ||
         kind == WaitKind::file_lock;
}

// The JVM knows only of parks, monitors and native code. The frames tell what those are for.
WaitKind refined(WaitKind kind, const JdkWait& wait) {
  if (is_owned(kind) || kind == WaitKind::carrier || wait.kind == WaitKind::unknown) return kind;
  if (kind == WaitKind::native) return is_input_or_output(wait.kind) ? wait.kind : kind;
  return wait.kind;
}

}  // namespace

Standing find_standing(LiveJvm& jvm, JavaPlaces& places, JavaThreadState& thread, bool exact) {
  Actor& state = thread.state;
  if (state.kind == WaitKind::running) return {.is_whole = true, .monitors = {}};
  const Address awaited = thread.awaited.address != 0 ? thread.awaited.address : thread.blocker;
  Standing standing = state.own_tid != 0 ? places.read_java_thread(state.handle, awaited)
                                         : places.read_unmounted(thread.object, awaited, exact);
  // A thread that has yet to run has no frames.
  standing.is_whole |= state.kind == WaitKind::carrier;
  const JdkWait& wait = places.wait_at(standing.place);
  // One that was woken as it was read has taken its innermost frames back to a carrier.
  if (state.kind == WaitKind::park && wait.depth == 0) standing.is_whole = false;
  state.place = standing.place;
  if (places.known_at(standing.place).shuts_down) state.duty = Duty::shutdown;
  state.kind = standing.is_whole || is_owned(state.kind) ? refined(state.kind, wait) : WaitKind::unknown;
  if (state.kind == WaitKind::carrier) return standing;
  state.fd = standing.fd;
  state.sends = wait.sends;
  // Early updates of JDK 21 have no states for timed parks.
  state.timed = state.timed || wait.timed;
  state.mark = jvm.links.mark_of(thread.blocker, state.timed);
  if (state.kind == WaitKind::future && is_close_future(jvm.objects, thread.blocker))
    state.kind = WaitKind::condition;
  return standing;
}

}  // namespace pintrace::hotspot
