#include "runtimes/hotspot/threads/java_snapshot.hpp"

#include <fmt/core.h>

#include "runtimes/hotspot/libraries/wait_times.hpp"
#include "runtimes/hotspot/threads/java_standing.hpp"
#include "runtimes/hotspot/threads/netty.hpp"
#include "runtimes/hotspot/threads/pool_waits.hpp"
#include "runtimes/hotspot/threads/running_stacks.hpp"
#include "runtimes/hotspot/threads/scheduler.hpp"
#include "runtimes/snapshot_builder.hpp"
#include "runtimes/thread_reader.hpp"
#include "system/process/clock_offset.hpp"

namespace pintrace::hotspot {
namespace {

using Outcome = SteadyReader::Outcome;

// What one undisturbed attempt has read.
struct Part {
  std::vector<Actor> threads;
  std::unordered_map<Address, std::pair<Awaited, JavaResourceState>> resources;
  std::unordered_map<ActorKey, std::string> names;
  std::unordered_map<ActorKey, std::vector<HeldMonitor>> monitors;
  std::unordered_map<Address, ActorKey> links;  // who is to end the waits on each blocker
  std::optional<std::vector<Address>> queued_tasks;
  std::vector<CarrierState> carriers;
  std::vector<Load> loops;
  std::vector<std::pair<ActorKey, Address>> held_loops;
  std::unordered_map<Address, ActorKey> queued_for;      // the loop that has the task for each blocker
  std::unordered_map<std::uint32_t, std::size_t> timed;  // how many threads at each place
  Nanos began = monotonic_now();
  bool has_unknown_loop = false;
  std::size_t exact_walks = 0;
};

class SnapshotTaker {
 public:
  SnapshotTaker(LiveJvm& jvm, JavaPlaces& places, const JavaRequest& request)
      : jvm_(jvm), vm_(jvm.vm), places_(places), request_(request), builder_(request.sample) {}

  JavaSnapshot take() && {
    const std::span<const Actor> sample = request_.sample;
    const Nanos paused_before = jvm_.steady.paused();
    places_.begin_snapshot();
    snapshot_.build = vm_.build;
    for (const std::string& limit : vm_.blind_spots) snapshot_.note_gap(limit);
    bool tracks_all = true;
    note(jvm_.steady.run([&] {
      snapshot_.loads = read_loads(vm_, jvm_.objects);
      tracks_all = jvm_.waits.virtual_threads().tracks_all();
    }),
         "the scheduler of virtual threads");
    result_.first_epoch = jvm_.steady.epoch();
    if (!tracks_all)
      snapshot_.note_gap("virtual threads outside executors, since jdk.trackAllThreads is false");

    const Outcome outcome = jvm_.steady.run([&] { read_java_threads(); });
    if (outcome != Outcome::disturbed) keep_part();
    note(outcome, "platform threads and mounted ones");
    if (sample.empty() || !read_sample(sample)) {
      note(jvm_.for_each_part([&](std::span<const Address> threads) { read_unmounted(threads); },
                              [&] { keep_part(); }),
           "unmounted virtual threads");
    }
    drop_repeats();
    if (listed_most_) builder_.note_cut_list();
    add_pools(snapshot_, jvm_, places_);
    snapshot_.epoch =
        jvm_.steady.epoch() == result_.first_epoch ? std::optional(result_.first_epoch) : std::nullopt;
    snapshot_.objects_drift = vm_.layout.forwarding != JVM_NO_FORWARDING;
    if (snapshot_.epoch) add_links();
    find_hidden_owners();
    request_.queues.add_to(snapshot_, jvm_, places_, [&] { return read_clock(); });
    add_server_limits(snapshot_, jvm_, places_);
    if (request_.with_running_stacks) add_running_stacks(snapshot_, request_.pid, jvm_, places_);
    snapshot_.paused = jvm_.steady.paused() - paused_before;
    places_.complete(snapshot_);
    result_.snapshot = std::move(builder_).finish();
    return std::move(result_);
  }

 private:
  void note(Outcome outcome, std::string_view what) {
    if (outcome != Outcome::done) snapshot_.note_gap(describe_gap(what, outcome));
  }

  [[nodiscard]] JavaClock read_clock() const {
    return {clock_offset_ ? std::optional(monotonic_now() + *clock_offset_) : std::nullopt,
            std::chrono::system_clock::now().time_since_epoch()};
  }

  // Each costs a read of another page, so only the first few threads at a place get them.
  void add_times(JavaThreadState& thread, bool is_parked) {
    constexpr std::size_t kMostAlike = 256;
    Actor& state = thread.state;
    if (!state.timed || state.activity != Activity::unmounted || !clock_offset_ ||
        ++part_.timed[state.place] > kMostAlike)
      return;
    std::ignore = try_read([&] {
      read_wait_times(jvm_.objects, thread.object, thread.blocker, is_parked, part_.began + *clock_offset_,
                      state);
      return true;
    });
  }

  // One thread that cannot be read must not hide a deadlock among the others.
  template <class ReadOne>
  void read_each(std::span<const Address> threads, ReadOne read_one) {
    Retrier retrier([&] { jvm_.steady.refresh(); });
    for (const Address thread : threads) {
      retrier.run([&](Try attempt) {
        is_last_try_ = attempt.is_last;
        read_one(thread, /*again=*/!attempt.is_first);
      });
    }
    if (retrier.has_failed()) throw ReadError();
  }

  void begin_part() {
    part_ = {};
    places_.begin_attempt(jvm_.steady.memory());
  }

  // Reading a lock may find an owner that is in no container, and that waits for another.
  void add(const JavaThreadState& thread) {
    std::vector<Awaited> further;
    add_resource(thread.awaited, further);
    add_one(thread);
    while (!further.empty()) {
      const Awaited next = further.back();
      further.pop_back();
      add_resource(next, further);
    }
  }

  void add_resource(const Awaited& awaited, std::vector<Awaited>& further) {
    if (awaited.address == 0 || part_.resources.contains(awaited.address)) return;
    const JavaResourceState resource = jvm_.waits.read_resource(awaited);
    for (const Address other : resource.threads) {
      const auto thread = jvm_.waits.read_unmounted(other);
      if (!thread) continue;
      add_one(*thread);
      further.push_back(thread->awaited);
    }
    part_.resources.try_emplace(awaited.address, awaited, resource);
  }

  bool is_overdue(const JavaThreadState& thread) {
    return thread.state.timed && thread.state.activity == Activity::unmounted &&
           jvm_.waits.virtual_threads().is_overdue(thread.object, [&]() -> std::span<const Address> {
             if (!part_.queued_tasks) part_.queued_tasks = read_queued_tasks(vm_, jvm_.objects);
             return *part_.queued_tasks;
           });
  }

  void add_one(JavaThreadState thread) {
    Actor& state = thread.state;
    if (is_overdue(thread)) {
      state.activity = Activity::runnable;
      state.kind = WaitKind::carrier;
      state.resource = 0;
    }
    const bool is_parked = state.kind != WaitKind::condition;
    Standing standing = find_standing(jvm_, places_, thread, builder_.wants_monitors(part_.exact_walks));
    if (!standing.is_whole && !is_last_try_) throw ReadError();
    add_times(thread, is_parked);
    note_links(thread, standing);
    if (!standing.monitors.empty() || standing.completer_end != 0) ++part_.exact_walks;
    if (!standing.monitors.empty()) part_.monitors[state.key] = std::move(standing.monitors);
    if (state.own_tid != 0 || builder_.wants_name(part_.names.size())) {
      if (auto name = jvm_.objects.heap().name_of(thread.object))
        part_.names.emplace(state.key, *std::move(name));
    }
    part_.threads.push_back(state);
  }

  void note_links(const JavaThreadState& thread, const Standing& standing) {
    JavaLinks& links = jvm_.links;
    if (const Address other = links.thread_behind(thread.blocker, thread.state.kind))
      part_.links[thread.blocker] = jvm_.waits.id_of(other);
    if (const Address blocker = links.blocker_of_joiners(thread.object))
      part_.links[blocker] = thread.state.key;
    if (standing.completer_end == 0) return;
    for (const Address blocker :
         links.blockers_behind_completer(standing.completer_start, standing.completer_end))
      part_.links[blocker] = thread.state.key;
  }

  void add_links() {
    for (const Actor& thread : snapshot_.actors) {
      if (thread.kind != WaitKind::future && thread.kind != WaitKind::thread) continue;
      if (const auto link = links_.find(thread.resource); link != links_.end()) {
        snapshot_.resources.try_emplace(
            thread.resource, Resource{thread.kind, places_.wait_at(thread.place).api, {link->second}});
      }
    }
  }

  void read_java_thread(Address java_thread, bool is_oldest) {
    auto thread = jvm_.waits.read_java_thread(java_thread);
    if (!thread) return;
    // Once the launcher's thread has ended, the oldest is the JDK's handler of references, which is of a
    // subclass.
    if (is_oldest && jvm_.objects.class_name(thread->object) == "java.lang.Thread")
      thread->state.duty = Duty::main;
    const bool mounted = thread->state.activity == Activity::mounted;
    const Address own = jvm_.objects.follow_handle(java_thread + vm_.layout.thread_object);
    const bool is_carrier = mounted || jvm_.objects.class_name(own) == "jdk.internal.misc.CarrierThread";
    std::optional<NettyLoop> loop;
    if (!is_carrier) loop = find_netty_loop(vm_, jvm_.objects, java_thread);
    const std::string name = is_carrier || loop ? jvm_.objects.heap().name_of(own).require() : "";
    if (mounted || !is_carrier) add(*thread);
    if (loop) add_loop(*loop, thread->state.key, name);
    if (!is_carrier) return;
    part_.carriers.push_back({thread->state.own_tid, 0, mounted ? thread->state.key : 0, name});
  }

  void add_loop(const NettyLoop& loop, ActorKey key, const std::string& name) {
    part_.has_unknown_loop |= !loop.layout;
    if (!loop.layout) return;
    Actor& state = *std::ranges::find(part_.threads.rbegin(), part_.threads.rend(), key, &Actor::key);
    state.pool = state.handle;
    state.holds_loop = !places_.wait_at(state.place).is_of_idle_loop;
    part_.loops.push_back(Load::of_loop(SchedulerKind::netty, state.pool, !state.holds_loop));
    part_.carriers.push_back({state.own_tid, state.pool, state.holds_loop ? key : 0, name});
    if (state.holds_loop && state.resource != 0 && !state.timed)
      part_.held_loops.emplace_back(key, loop.object);
  }

  // What a task in a loop's queue is to complete needs that loop to go on.
  void link_to_loops() {
    for (const auto& [key, loop] : part_.held_loops) {
      const std::vector<Address> at_hand = find_objects_of_tasks(jvm_.objects, loop);
      for (const Actor& thread : part_.threads) {
        const bool awaits_work = thread.kind == WaitKind::future || thread.kind == WaitKind::latch;
        if (awaits_work && thread.holds_loop && std::ranges::binary_search(at_hand, thread.resource))
          part_.queued_for[thread.resource] = key;
      }
    }
  }

  void read_java_threads() {
    begin_part();
    const std::vector<Address> threads = vm_.threads(jvm_.steady.live());
    listed_most_ = threads.size() == JVM_MOST_THREADS;
    read_each(threads, [&](Address java_thread, bool again) {
      const bool has_ended = again && std::ranges::count(vm_.threads(jvm_.steady.live()), java_thread) == 0;
      if (!has_ended) read_java_thread(java_thread, java_thread == threads.front());
    });
    link_to_loops();
  }

  void read_unmounted(std::span<const Address> threads) {
    begin_part();
    part_.threads.reserve(threads.size() + snapshot_.actors.size() + SnapshotBuilder::kMostDetailed);
    listed_most_ |= threads.size() >= SnapshotBuilder::kMostActors;
    read_each(threads, [&](Address object, bool /*again*/) {
      if (const auto thread = jvm_.waits.read_unmounted(object)) add(*thread);
    });
  }

  // Returns false if the objects may have moved, or one of them is no longer known.
  bool read_sample(std::span<const Actor> sample) {
    std::vector<Address> objects;
    const Outcome outcome = jvm_.steady.attempt([&] {
      for (const Actor& thread : sample) {
        if (thread.own_tid != 0) continue;
        if (jvm_.waits.id_of(thread.handle) != thread.id) throw ReadError();
        objects.push_back(thread.handle);
      }
      read_unmounted(objects);
    });
    if (outcome == Outcome::done) keep_part();
    return outcome == Outcome::done;
  }

  // A thread is met again if it is in a container and on a carrier, or if a lock has led to it.
  void drop_repeats() {
    std::vector<Actor>& threads = snapshot_.actors;
    std::vector<std::pair<ActorKey, std::size_t>> order;
    order.reserve(threads.size());
    for (std::size_t index = 0; index < threads.size(); ++index)
      order.emplace_back(threads[index].key, index);
    std::ranges::sort(order);
    for (std::size_t next = 1; next < order.size(); ++next) {
      if (order[next].first != order[next - 1].first) continue;
      if (threads[order[next - 1].second].own_tid != 0) std::swap(order[next - 1], order[next]);
      threads[order[next - 1].second].key = 0;
    }
    std::erase_if(threads, [](const Actor& thread) { return thread.key == 0; });
  }

  void keep_part() {
    Part part = std::exchange(part_, {});
    // A monitor keeps the address that its object had when it was first met.
    std::unordered_map<Address, Address> renamed;
    for (auto& [address, entry] : part.resources) {
      const auto& [awaited, resource] = entry;
      const Address first =
          awaited.monitor != 0 ? monitors_.try_emplace(awaited.monitor, address).first->second : address;
      if (first != address) renamed.emplace(address, first);
      if (snapshot_.resources.try_emplace(first, resource.state).second && resource.owner_is_hidden)
        without_owner_.push_back(awaited.monitor);
    }
    for (Actor& thread : part.threads) {
      if (const auto found = renamed.find(thread.resource); found != renamed.end())
        thread.resource = found->second;
    }
    builder_.add(std::move(part.threads));
    snapshot_.names.merge(part.names);
    snapshot_.monitors.merge(part.monitors);
    links_.merge(part.links);
    for (const Actor& thread : snapshot_.actors) {
      if (part.queued_for.empty()) break;
      const auto loop = part.queued_for.find(thread.resource);
      if (loop == part.queued_for.end()) continue;
      snapshot_.resources.try_emplace(thread.resource, Resource{.kind = thread.kind,
                                                                .name = places_.wait_at(thread.place).api,
                                                                .holder = {loop->second},
                                                                .is_queued = true});
    }
    std::ranges::copy(part.loops, std::back_inserter(snapshot_.loads));
    if (part.has_unknown_loop) snapshot_.note_gap(std::string(kUnknownTransport));
    std::ranges::move(part.carriers, std::back_inserter(snapshot_.carriers));
  }

  // Returns whether the monitor's owner is known now, or it has none.
  bool settle_owner(Address monitor) {
    Resource& state = snapshot_.resources[monitors_[monitor]];
    if (const auto found = result_.hidden_owners.find(monitor); found != result_.hidden_owners.end()) {
      state.holder.actor = found->second.id;
      return true;
    }
    JavaResourceState now;
    const Outcome outcome = jvm_.steady.run([&] {
      const bool is_gone = jvm_.objects.follow_handle(monitor + vm_.layout.monitor_object) == 0;
      now =
          is_gone ? JavaResourceState{state, {}} : jvm_.waits.read_resource(jvm_.waits.read_monitor(monitor));
    });
    if (outcome == Outcome::done) state = now.state;
    return outcome == Outcome::done && !now.owner_is_hidden;
  }

  // An owner that mounts or unmounts as we search is missed, so the search may take several rounds.
  void find_hidden_owners() {
    constexpr int kMostRounds = 3;
    for (int round = 0; round < kMostRounds && !without_owner_.empty(); ++round) {
      if (!vm_.monitors_pin) result_.hidden_owners.merge(jvm_.find_hidden_owners(without_owner_));
      std::erase_if(without_owner_, [&](Address monitor) { return settle_owner(monitor); });
    }
    for (const Address monitor : without_owner_)
      snapshot_.note_gap("the owner of monitor " + snapshot_.resources[monitors_[monitor]].name +
                         ", which was not found");
  }

  LiveJvm& jvm_;
  const Vm& vm_;
  JavaPlaces& places_;
  const JavaRequest& request_;
  const Read<Nanos> clock_offset_ = read_clock_offset(request_.pid);
  SnapshotBuilder builder_;
  Snapshot& snapshot_ = builder_.snapshot();
  JavaSnapshot result_;
  Part part_;
  std::unordered_map<Address, Address> monitors_;  // the snapshot's address for each ObjectMonitor
  std::vector<Address> without_owner_;
  std::unordered_map<Address, ActorKey> links_;
  bool listed_most_ = false;
  bool is_last_try_ = false;  // then a thread is kept although its stack is not whole
};

}  // namespace

JavaSnapshot take_java_snapshot(LiveJvm& jvm, JavaPlaces& places, const JavaRequest& request) {
  return SnapshotTaker(jvm, places, request).take();
}

}  // namespace pintrace::hotspot
