#include "session/surroundings.hpp"

#include <fmt/core.h>

#include <cstring>
#include <ctime>
#include <filesystem>

#include "base/top_of.hpp"
#include "session/kernel_side.hpp"
#include "system/process/os_wait.hpp"
#include "system/process/proc.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kMostTimedThreads = 4096;

Descriptor describe_socket(const open_socket& socket) {
  // Only TCP tells whose turn it is, and whether anything flows.
  if (socket.is_tcp == 0) return {WaitKind::socket, "a socket that is not TCP", true, {}, 0, {}};
  if (socket.was_accepted != 0)
    return {WaitKind::socket,
            fmt::format("tcp clients of port {}", socket.own_port),
            true,
            {},
            socket.received + socket.acknowledged,
            {}};
  awaited_object object{};
  object.family = socket.family;
  object.socket_type = socket.socket_type;
  object.own_port = socket.own_port;
  object.peer_port = socket.peer_port;
  std::memcpy(std::data(object.peer), std::data(socket.peer), sizeof object.peer);
  timespec tick{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  // The handshake counts as one byte.
  const bool has_sent = socket.acknowledged + socket.unacknowledged > 1;
  const auto turn =
      !has_sent || (socket.received > 0 && socket.since_received < socket.since_sent) ? Descriptor::Turn::ours
      : socket.received == 0 || socket.since_sent < socket.since_received ? Descriptor::Turn::theirs
                                                                          : Descriptor::Turn::unknown;
  const auto silence =
      socket.acknowledged > 0
          ? std::optional(Nanos(tick.tv_nsec) * std::min(socket.since_sent, socket.since_received))
          : std::nullopt;
  return {WaitKind::socket, peer_of(object),       false, turn, socket.received + socket.acknowledged,
          silence,          socket.has_unread != 0};
}

// Whether it is an OS thread with code of the program's, and no carrier.
bool runs_program(const ThreadState& thread, const Census& census) {
  const Stack& stack = *census.places[thread.place]->stack;
  return thread.activity == Activity::os_thread && thread.own_tid != 0 && thread.pool == 0 &&
         (stack.truncated || !stack.frames.empty());
}

}  // namespace

Pid Surroundings::tid_of(Pid own_tid) {
  if (!has_own_namespace_) return own_tid;
  if (!tids_.contains(own_tid)) tids_.merge(tids_by_own_tid(pid_));
  return tids_[own_tid];
}

void Surroundings::complete(ThreadState& thread, bool is_held) {
  const Pid tid = tid_of(thread.own_tid);
  const bool is_native = thread.kind == WaitKind::native || (thread.kind == WaitKind::running && is_held);
  if (is_native || (thread.kind == WaitKind::socket && thread.fd < 0)) {
    const Read<OsWait> wait = read_os_wait(pid_, tid);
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
  if (const auto times = is_bare && thread.stamp == 0 ? read_thread_times(pid_, tid) : Absent())
    thread.stamp = times->runs;
}

void Surroundings::add_descriptors(Census& census) const {
  std::unordered_map<int, bool> wanted;  // with whether the JDK or the library takes it for a socket
  for (const ThreadState& thread : census.threads) {
    if (thread.fd >= 0 && (thread.kind == WaitKind::socket || thread.kind == WaitKind::file))
      wanted.emplace(thread.fd, thread.kind == WaitKind::socket);
  }
  std::erase_if(wanted, [&](const auto& entry) {
    std::error_code gone;
    const std::string link = proc_path(pid_, fmt::format("fd/{}", entry.first));
    const std::string name = entry.second ? "socket:" : std::filesystem::read_symlink(link, gone).string();
    if (gone || name.starts_with("socket:")) return static_cast<bool>(gone);
    // Asking the file itself could hang as the thread does.
    const bool is_stream = !name.starts_with('/') || name.starts_with("/dev/") || entry.first == STDIN_FILENO;
    census.descriptors[entry.first] = {WaitKind::file, name, is_stream, {}, 0, {}};
    return true;
  });
  if (wanted.empty()) return;
  const auto sockets = sockets_.read();
  if (!sockets) return census.note_unchecked("the sockets that threads wait on, which could not be read");
  for (const open_socket& socket : *sockets) {
    if (wanted.contains(socket.fd)) census.descriptors[socket.fd] = describe_socket(socket);
  }
}

void Surroundings::complete(Census& census, const std::set<ThreadKey>& held) {
  for (ThreadState& thread : census.threads) {
    const Stack& stack = *census.places[thread.place]->stack;
    const bool has_no_frames = stack.frames.empty() && !stack.truncated;
    if (thread.own_tid != 0 && !has_no_frames) complete(thread, held.contains(thread.key));
    if (thread.kind != WaitKind::socket && thread.kind != WaitKind::file) thread.fd = -1;
  }
  add_descriptors(census);
}

Surroundings::Reading Surroundings::read_again(const Reading& last, const Census& census) {
  std::set<Pid> unwanted = last.skipped;
  for (const auto& [tid, times] : last.threads) unwanted.insert(tid);
  for (const CarrierState& carrier : census.carriers) unwanted.erase(tid_of(carrier.own_tid));
  for (const ThreadState& thread : census.threads) {
    if (runs_program(thread, census)) unwanted.erase(tid_of(thread.own_tid));
  }
  unwanted.erase(pid_);  // or a reading might have no thread, like one that has failed
  return read(unwanted);
}

Surroundings::Reading Surroundings::read(const std::set<Pid>& unwanted) const {
  Reading reading{monotonic_now(), {}, read_cpu_supply(pid_), clock_->read()};
  const std::vector<Pid> tids = list_threads(pid_);
  for (const Pid tid : top_of(tids, kMostTimedThreads)) {
    if (unwanted.contains(tid)) {
      reading.skipped.insert(tid);
    } else if (const auto times = read_thread_times(pid_, tid)) {
      reading.threads.emplace(tid, *times);
    }
  }
  return reading;
}

Usage Surroundings::usage_between(const Reading& first, const Reading& last, const Census& census) {
  // Asking is slow. A host's patrol, which skips threads and comes seldom, can leave it to its next round.
  const bool has_run = first.supply && last.supply && last.supply->used > first.supply->used;
  const Nanos span = last.time - first.time;
  Usage usage{.span = span,
              .stop = !last.skipped.empty() && span > std::chrono::seconds(4) && has_run ? Usage::Stop::none
                                                                                         : stop()};
  if (!first.supply || !last.supply || last.threads.empty()) return usage;
  const CpuSupply &then = *first.supply, &now = *last.supply;
  usage.cpus = now.cpus;
  usage.process_cpu = now.used - then.used;
  usage.idle_cpu = now.idle - then.idle;
  for (std::size_t level = 0; level < std::min(then.quotas.size(), now.quotas.size()); ++level) {
    if (now.quotas[level].times_reached != then.quotas[level].times_reached)
      usage.quota = std::min(usage.quota.value_or(now.quotas[level].cpus), now.quotas[level].cpus);
  }
  const auto add = [&](Usage::Scheduled& to, Pid own_tid) {
    const auto before = first.threads.find(tid_of(own_tid)), after = last.threads.find(tid_of(own_tid));
    if (after == last.threads.end() || first.skipped.contains(after->first)) return;
    const ThreadTimes start = before != first.threads.end() ? before->second : ThreadTimes();
    to.cpu += after->second.cpu - start.cpu;
    to.runqueue += std::min(after->second.runqueue - start.runqueue, usage.span);
  };
  for (const CarrierState& carrier : census.carriers) add(usage.carriers, carrier.own_tid);
  usage.threads = usage.carriers;
  for (const ThreadState& thread : census.threads) {
    if (runs_program(thread, census)) add(usage.threads, thread.own_tid);
  }
  // The clock is read at its own pace.
  if (last.held.time == first.held.time) return usage;
  const double scale = std::chrono::duration<double>(usage.span) / (last.held.time - first.held.time);
  Usage::Held& held = usage.held.emplace(Usage::Held());
  for (const auto& [pool, totals] : last.held.pools) {
    const auto before = first.held.pools.find(pool);
    const HeldClock::Totals start = before != first.held.pools.end() ? before->second : HeldClock::Totals();
    held.pinned += std::chrono::round<Nanos>((totals.pinned - start.pinned) * scale);
    held.blocked += std::chrono::round<Nanos>((totals.blocked - start.blocked) * scale);
  }
  return usage;
}

Usage::Stop Surroundings::stop() const {
  return is_stopped(pid_)            ? Usage::Stop::signal
         : read_frozen(pid_) == true ? Usage::Stop::freezer
                                     : Usage::Stop::none;
}

}  // namespace pintrace
