#include "evidence/thread_waits.hpp"

#include <set>

#include "system/arch/system_calls.hpp"
#include "system/process/os_wait.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

bool has(const listed_thread& thread, thread_flag flag) { return (thread.flags & flag) != 0; }

bool has_descriptor(WaitKind kind) {
  return kind == WaitKind::socket || kind == WaitKind::file || kind == WaitKind::file_lock;
}

class ThreadWaits {
 public:
  ThreadWaits(const Snapshot& snapshot, const ProcessEvidence& process)
      : snapshot_(snapshot), process_(process) {
    for (const CarrierState& carrier : snapshot.carriers) {
      if (process.held_carriers.contains(carrier.tid)) held_.insert(carrier.mounted);
    }
  }

  // `thread` is null if it has ended.
  void add_to(Actor& actor, const listed_thread* thread) const {
    if (thread != nullptr && has(*thread, THREAD_SLEEPS))
      actor.age = std::max(actor.age, Nanos(thread->least_asleep_ns));
    const Stack& stack = snapshot_.stack_of(actor);
    if (stack.frames.empty() && !stack.truncated) return;

    // The thread on a held carrier may be in a system call although its runtime takes it to be running.
    const bool is_native =
        actor.kind == WaitKind::native || (actor.kind == WaitKind::running && held_.contains(actor.key));
    if (is_native || is_one_call(actor)) {
      const Read<OsWait> wait = wait_of(thread);
      if (is_native || (has_descriptor(actor.kind) && actor.fd < 0)) add_object(actor, wait, is_native);
      if (wait && thread != nullptr) add_timeout(actor, *wait, *thread);
    }
    // Nothing in memory tells one of these waits from the next.
    const bool is_bare = actor.kind == WaitKind::native || actor.kind == WaitKind::file ||
                         actor.kind == WaitKind::file_lock || actor.kind == WaitKind::child ||
                         (actor.kind == WaitKind::condition && actor.mark == 0);
    if (is_bare && actor.stamp == 0 && thread != nullptr) actor.stamp = thread->switches;
  }

 private:
  // Whether the wait ends with its system call. One for a JVM's monitor, or for the GIL, wakes up to look
  // again.
  [[nodiscard]] bool is_one_call(const Actor& actor) const {
    if (has_descriptor(actor.kind) || actor.kind == WaitKind::sleep || actor.kind == WaitKind::selector)
      return true;
    const Resource* resource = snapshot_.resource_of(actor);
    return process_.runtime == RuntimeKind::python && actor.kind != WaitKind::running &&
           (resource == nullptr || resource->name != "GIL");
  }

  [[nodiscard]] Read<OsWait> wait_of(const listed_thread* thread) const {
    if (thread == nullptr) return Failed();
    if (has(*thread, THREAD_RUNS)) return Absent();
    return wait_in({static_cast<int>(thread->call), std::to_array(thread->arguments)}, memory_);
  }

  static void add_object(Actor& actor, const Read<OsWait>& wait, bool is_native) {
    if (!wait) {
      actor.kind = wait.is_absent() ? WaitKind::running : WaitKind::unknown;
      return;
    }
    if (is_native || wait->kind == WaitKind::file_lock) actor.kind = wait->kind;
    actor.fd = wait->is_epoll ? -1 : wait->fd;
    actor.sends = actor.sends || wait->sends;
  }

  void add_timeout(Actor& actor, const OsWait& wait, const listed_thread& thread) const {
    if (!has(thread, THREAD_SLEEPS)) return;
    const std::uint64_t ticks = !wait.obeys_socket ? 0
                                : wait.sends       ? thread.send_timeout
                                                   : thread.receive_timeout;
    actor.timed = actor.timed || wait.timed || ticks != 0;
    if (actor.timeout != Nanos()) return;
    actor.timeout = wait.timed ? length_of(wait.timeout, thread, actor.age) : time_of_ticks(ticks);
  }

  // 0 if it is unknown.
  [[nodiscard]] Nanos length_of(const CallTimeout& timeout, const listed_thread& thread, Nanos age) const {
    const Read<Nanos> given = timeout.read(memory_);
    if (!given) return {};
    if (!timeout.clock) return *given;
    if (timeout.clock != CLOCK_MONOTONIC && timeout.clock != CLOCK_REALTIME) return {};
    const Nanos now = timeout.clock == CLOCK_MONOTONIC ? Nanos(thread.clock_ns) : unix_time_;
    if (*given <= now || thread.asleep_ns == 0) return {};
    // The start of the sleep is known only to a tick, less the time that a hypervisor has taken.
    const Nanos length = *given - now + std::max(age, Nanos(thread.asleep_ns));
    const Nanos step = length >= 5s ? 100ms : length >= 100ms ? 10ms : 1ms;
    return (length + step / 2) / step * step;
  }

  const Snapshot& snapshot_;
  const ProcessEvidence& process_;
  LiveMemory memory_{process_.pid};
  Nanos unix_time_ = std::chrono::system_clock::now().time_since_epoch();
  std::set<ActorKey> held_;
};

bool is_wait_for_memory(std::string_view function) {
  return function.find("mem_cgroup_") != std::string_view::npos || function == "reclaim_throttle";
}

}  // namespace

Read<ListedThreads> read_threads_of(const Snapshot& snapshot, const ProcessTables& tables) {
  constexpr int kMostPasses = 4;
  ListedThreads threads;
  std::ptrdiff_t missing = -1;
  for (int passes = 0; passes < kMostPasses && missing != 0; ++passes) {
    Read<ListedThreads> listed = tables.read_threads();
    if (!listed) return Failed();
    threads.merge(*std::move(listed));
    const auto still_missing = std::ranges::count_if(snapshot.actors, [&](const Actor& actor) {
      return actor.own_tid != 0 && !threads.contains(actor.own_tid);
    });
    if (std::exchange(missing, still_missing) == still_missing) break;
  }
  return threads;
}

bool has_run_lately(const ListedThreads& threads) {
  constexpr Nanos kLately = 500ms;
  return std::ranges::any_of(threads, [&](const auto& entry) {
    const listed_thread& thread = entry.second;
    return has(thread, THREAD_RUNS) ||
           (has(thread, THREAD_SLEEPS) && Nanos(thread.least_asleep_ns) < kLately);
  });
}

void add_thread_waits(Snapshot& snapshot, const ProcessEvidence& process, const ListedThreads& threads) {
  const ThreadWaits waits(snapshot, process);
  for (Actor& actor : snapshot.actors) {
    if (actor.own_tid != 0) {
      const auto thread = threads.find(actor.own_tid);
      waits.add_to(actor, thread != threads.end() ? &thread->second : nullptr);
    }
    if (!has_descriptor(actor.kind)) actor.fd = -1;
  }
}

std::uint32_t add_kernel_waits(Snapshot& snapshot, Pid pid, const ListedThreads& threads) {
  std::unordered_map<Pid, std::string> functions;
  std::uint32_t short_of_memory = 0;
  for (const auto& [own_tid, thread] : threads) {
    if (!has(thread, THREAD_UNINTERRUPTIBLE)) continue;
    const std::string& function = functions[own_tid] =
        read_kernel_wait(pid, thread.tid)
            .value_or(thread.call < 0 ? "page_fault" : system_call_name(static_cast<int>(thread.call)));
    if (has(thread, THREAD_LACKS_MEMORY) || is_wait_for_memory(function)) ++short_of_memory;
  }
  if (functions.empty()) return 0;
  for (const Actor& actor : snapshot.actors) {
    if (const auto function = functions.find(actor.own_tid); function != functions.end())
      snapshot.kernel_waits.emplace(actor.key, function->second);
  }
  return short_of_memory;
}

}  // namespace pintrace
