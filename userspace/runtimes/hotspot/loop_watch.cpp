#include "runtimes/hotspot/loop_watch.hpp"

#include <algorithm>
#include <cstring>

namespace pintrace::hotspot {
namespace {

using namespace std::chrono_literals;

constexpr int kWatchTimeDivisor = 100;
constexpr Nanos kLargestDebt = 5s;
// A thread of a pool may take on a loop at any time.
constexpr Nanos kLongestGap = 10s;

}  // namespace

bool LoopWatch::is_due() {
  const Nanos now = monotonic_now();
  if (now < next_poll_ || paid_until_ - now > kLargestDebt) return false;
  // The JVM makes a new list whenever a thread starts or ends.
  if (live_.read<Address>(vm_.layout.thread_list) != list_) next_listing_ = now;
  if (now > lively_until_) next_poll_ = now + std::clamp<Nanos>((now - lively_until_) / 10, 100ms, 1s);
  return now >= std::min(next_listing_, next_look_);
}

Pid LoopWatch::own_tid_of(Address java_thread) const {
  return live_.require<Pid>(live_.require(java_thread + vm_.layout.os_thread) + vm_.offsets.own_tid);
}

void LoopWatch::list_threads(Nanos now) {
  const Address list = live_.require(vm_.layout.thread_list);
  const std::vector<Address> listed = vm_.threads(live_);
  std::map<Address, Thread> threads;
  // The newest come last, and one of them may have the address of one that has ended.
  bool may_be_new = true;
  for (const Address java_thread : std::vector(listed.rbegin(), listed.rend())) {
    const auto known = threads_.find(java_thread);
    const Pid own_tid =
        may_be_new || known == threads_.end() ? own_tid_of(java_thread) : known->second.own_tid;
    const bool is_known = known != threads_.end() && known->second.own_tid == own_tid;
    may_be_new &= !is_known;
    threads.emplace(java_thread,
                    is_known ? known->second : Thread{own_tid, list_ != 0 ? now : now - 1s, now});
  }
  threads_ = std::move(threads);
  if (std::exchange(list_, list) != list) lively_until_ = now + 5s;
  next_listing_ = now + (now > lively_until_ ? kLongestGap / 2 : 1s);
}

bool LoopWatch::look_at(Address java_thread, Thread& thread, SteadyReader& steady,
                        std::vector<Change>& changes) {
  std::optional<NettyLoop> loop;
  Objects objects(vm_, steady.memory(), classes_);
  if (steady.attempt([&] { loop = find_netty_loop(vm_, objects, java_thread); }) !=
      SteadyReader::Outcome::done)
    return false;
  has_unknown_transport_ |= loop && !loop->layout;
  const auto before = std::exchange(thread.layout, loop ? loop->layout : std::nullopt);
  if (before && !thread.layout) {
    changes.push_back({Change::Kind::ended, thread.own_tid, *before});
  } else if (thread.layout && (!before || std::memcmp(&*before, &*thread.layout, sizeof *before) != 0)) {
    changes.push_back({before ? Change::Kind::changed : Change::Kind::began, thread.own_tid, *thread.layout});
  }
  return true;
}

std::vector<LoopWatch::Change> LoopWatch::update() {
  const Nanos now = monotonic_now();
  std::vector<Change> changes;
  const bool is_listed = now < next_listing_ || try_read([&] { return list_threads(now), true; });
  classes_.clear_if_stale(vm_, live_);
  SteadyReader steady(vm_, live_, {{}, 2s});
  bool is_complete = is_listed;
  const Nanos period = now > lively_until_ && loops().empty() ? 3 * kLongestGap : kLongestGap;
  next_look_ = Nanos::max();
  for (auto& [java_thread, thread] : threads_) {
    if (now >= thread.next_look) {
      const bool was_read = look_at(java_thread, thread, steady, changes);
      is_complete &= was_read;
      // In step, so that the old threads take one update together.
      const Nanos gap = was_read ? now - thread.met_at : 0ns;
      thread.next_look = gap < 2s ? now + gap / 2 : (now / period + 1) * period;
    }
    next_look_ = std::min(next_look_, thread.next_look);
  }
  has_seen_all_ |= is_complete;
  paid_until_ = std::max(paid_until_, now) +
                std::min<Nanos>(kWatchTimeDivisor * (monotonic_now() - now), kLargestDebt / 2);
  return changes;
}

std::vector<Address> LoopWatch::loops() const {
  std::vector<Address> found;
  for (const auto& [java_thread, thread] : threads_) {
    if (thread.layout) found.push_back(java_thread);
  }
  return found;
}

}  // namespace pintrace::hotspot
