#include "runtimes/python/python_snapshot.hpp"

#include <fmt/core.h>

#include <set>

#include "base/top_of.hpp"
#include "bpf/runtimes/python_copy.h"
#include "runtimes/place_table.hpp"
#include "runtimes/python/asyncio.hpp"
#include "runtimes/python/python_waits.hpp"
#include "runtimes/snapshot_builder.hpp"
#include "runtimes/thread_reader.hpp"

namespace pintrace::python {
namespace {

class PythonSnapshot {
 public:
  PythonSnapshot(Interpreter python, const Memory& live, const ReadOsWait& read_wait,
                 std::span<const Actor> sample)
      : python_(python),
        memory_(live),
        read_wait_(read_wait),
        builder_(sample, [this] { memory_.forget(); }) {}

  Snapshot take(std::span<const Actor> sample) && {
    std::vector<Address> threads;
    if (!builder_.read("any thread", [&](Try) { threads = python_.threads(memory_); }))
      return std::move(builder_).finish();
    builder_.read("asyncio's tasks", [&](Try) { find_asyncio(); });
    thread_names_ = try_read([&] { return read_thread_names(objects_); }).value_or({});
    std::ranges::reverse(threads);
    for (const Address thread : threads) {
      builder_.read("some threads", [&](Try attempt) {
        if (attempt.is_first || std::ranges::count(python_.threads(memory_), thread) != 0) add_thread(thread);
      });
    }
    link_to_gil_owner();
    if (asyncio_ != 0) add_tasks(threads, sample);
    if (!snapshot_.resources.empty()) find_lock_owners();
    places_.give_to(snapshot_);
    return std::move(builder_).finish();
  }

 private:
  struct KnownPlace {
    std::uint32_t index = 0;
    const LibraryWait& wait;
  };

  void find_asyncio() {
    asyncio_ = objects_.find_item(objects_.modules(), "_asyncio");
    python_.layout.running_tasks = objects_.variable_of(asyncio_, "_current_tasks");
  }

  KnownPlace place_of(const Calls& calls) {
    const std::span<const Call> shown = top_of(calls.innermost_first, PY_MOST_FRAMES);
    const bool is_whole = calls.is_whole && shown.size() == calls.innermost_first.size();
    std::uint64_t hash = is_whole ? 1 : 0;
    for (const Call& call : shown) hash = mix(mix(hash, call.code), call.position);
    std::optional<std::uint32_t> index = places_.find(hash);
    if (!index)
      index = places_.has_room() ? add_place(hash, namer_.name({{shown.begin(), shown.end()}, is_whole})) : 0;
    return {*index, places_[*index].extra};
  }

  std::uint32_t add_place(std::uint64_t hash, Stack stack) {
    if (stack.truncated && stack.frames.size() < PY_MOST_FRAMES / 2) return 0;
    const LibraryWait wait = find_library_wait(stack);
    const std::size_t frames = stack.frames.size();
    const Place place{std::make_shared<const Stack>(std::move(stack)), {}, wait.depth, {}, wait.api};
    return places_.add(hash, frames, {std::make_shared<const Place>(place), wait});
  }

  // Of the locks that its innermost frame has at hand, it waits for the last.
  void describe_futex(Actor& state, const OsWait& wait, const KnownPlace& place, const Calls& calls) {
    state.timed = wait.timed;
    state.kind = place.wait.kind != WaitKind::unknown ? place.wait.kind : WaitKind::condition;
    if (wait.futex - python_.layout.gil < PY_GIL_SIZE) {
      // It wants to run, and others take turns with it.
      state.kind = WaitKind::running;
      state.timed = false;
      if (state.holds_loop) awaits_gil_.push_back(snapshot_.actors.size());
    } else if (place.wait.kind == WaitKind::unknown && !calls.innermost_first.empty()) {
      const std::vector<Guard> guards = read_guards(objects_, calls.innermost_first.front());
      if (guards.empty() || !guards.back().is_lock) return;
      state.kind = WaitKind::lock;
      state.resource = guards.back().object;
      const bool is_reentrant = objects_.type_name(state.resource).ends_with("RLock");
      snapshot_.resources.try_emplace(
          state.resource, Resource{WaitKind::lock, is_reentrant ? "threading.RLock" : "threading.Lock"});
    }
  }

  void add_thread(Address thread) {
    const auto tid = memory_.require<Pid>(thread + python_.layout.own_tid);
    // A thread's state is made before the thread is, and in 3.11 has its maker's id until then.
    if (tid == 0 || tids_.contains(tid)) return;
    const Read<OsWait> wait = read_wait_(tid);
    if (wait.has_failed()) throw ReadError();
    memory_.forget();
    const Calls calls = read_calls(objects_, thread);
    const KnownPlace place = place_of(calls);
    if (wait && place.index == 0) throw ReadError();
    Actor state{.key = tid,
                .id = tid,
                .handle = thread,
                .place = place.index,
                .own_tid = tid,
                .kind = wait ? WaitKind::native : WaitKind::running,
                .activity = Activity::os_thread};
    const auto named = thread_names_.find(memory_.require(thread + python_.offsets.pthread));
    const std::string thread_name = named != thread_names_.end() ? named->second : "";
    std::string name = thread_name;
    const bool runs_loop = memory_.require(thread + python_.layout.loop_hook) != 0;
    if (runs_loop) describe_loop(state, wait, calls, name);
    if (wait && wait->futex != 0) describe_futex(state, *wait, place, calls);
    if (runs_loop) {
      snapshot_.loads.push_back(Load::of_loop(SchedulerKind::asyncio, thread, !state.holds_loop));
      snapshot_.loads.back().knows_queue = true;
      snapshot_.carriers.push_back({tid, thread, state.holds_loop ? state.key : 0, thread_name});
    }
    snapshot_.names.emplace(state.key, std::move(name));
    builder_.add(state);
    thread_calls_[state.key] = calls;
    tids_.insert(tid);
  }

  void describe_loop(Actor& state, const Read<OsWait>& wait, const Calls& calls, std::string& name) {
    const Address loop = loop_of(objects_, state.handle);
    pools_[loop] = state.pool = state.handle;
    state.holds_loop = !is_loop_idle(python_, memory_, state.handle, wait, layout_of_loop(objects_, loop));
    const auto task = try_read([&] { return find_running_task(objects_, state.handle, calls); });
    if (!task || !*task) return;
    state.key = state.id = (*task)->address;
    state.activity = Activity::mounted;
    name = try_read([&] { return name_of(objects_, **task); }).value_or(std::string(kUnreadable));
  }

  void link_to_gil_owner() {
    const Address gil = python_.layout.gil;
    const auto owner =
        std::ranges::find(snapshot_.actors, memory_.read_or_zero(gil + PY_GIL_OWNER), &Actor::handle);
    for (const std::size_t index : awaits_gil_) {
      Actor& waiter = snapshot_.actors.at(index);
      if (owner == snapshot_.actors.end() || owner->key == waiter.key) continue;
      waiter.kind = WaitKind::lock;
      waiter.resource = gil;
      waiter.timed = true;
      waiter.mark = memory_.read_or_zero(gil + kSwitchesOfGil);
      snapshot_.resources.try_emplace(gil, Resource{WaitKind::lock, "GIL", {owner->key}});
    }
  }

  void add_task(Address address) {
    if (thread_calls_.contains(address) || objects_.base_named(address, "_asyncio.Task") == 0) return;
    const Task task = read_task(objects_, address);
    if (task.coroutine != 0 && stage_of(objects_, task) != TaskStage::suspended) return;
    const Calls calls = read_awaits(objects_, task);
    const KnownPlace place = place_of(calls);
    const auto pool = pools_.find(task.loop);
    const bool is_ready = task.coroutine != 0 && task.awaited == 0 && pool != pools_.end();
    Actor state{.key = address,
                .id = address,
                .handle = address,
                .pool = pool != pools_.end() ? pool->second : 0,
                .stamp = task.awaited,
                .mark = task.name,
                .place = place.index,
                .kind = is_ready                               ? WaitKind::carrier
                        : place.index == 0                     ? WaitKind::unknown
                        : place.wait.kind == WaitKind::unknown ? WaitKind::future
                                                               : place.wait.kind,
                .activity = is_ready ? Activity::runnable : Activity::unmounted,
                .is_task = true};
    state.timed = state.kind == WaitKind::sleep;
    if (state.kind == WaitKind::lock || state.kind == WaitKind::semaphore ||
        state.kind == WaitKind::queue_room) {
      const Address frame = calls.innermost_first.at(place.wait.depth - 1).frame;
      state.resource = python_untagged(memory_.require(frame + python_.layout.frame_locals));
    }
    // Another task, or a gathering of them, has work of its own to finish.
    if (state.kind == WaitKind::future && task.awaited != 0 &&
        objects_.type_name(task.awaited) == "_asyncio.Future")
      state.resource = task.awaited;
    if (state.kind == WaitKind::lock)
      snapshot_.resources.try_emplace(state.resource, Resource{WaitKind::lock, "asyncio.Lock"});
    if (builder_.wants_name() && task.name != 0) snapshot_.names.emplace(address, name_of(objects_, task));
    builder_.add(state);
  }

  void add_tasks(std::span<const Address> threads, std::span<const Actor> sample) {
    constexpr std::size_t kMostFailures = 1000;
    std::vector<Address> tasks;
    for (const Actor& wanted : sample) {
      if (wanted.is_task) tasks.push_back(wanted.handle);
    }
    const auto list_all = [&] {
      return list_tasks(objects_, asyncio_, threads, SnapshotBuilder::kMostActors);
    };
    if (sample.empty()) builder_.read("asyncio's tasks", [&](Try) { tasks = list_all(); });
    if (tasks.size() >= SnapshotBuilder::kMostActors) builder_.note_cut_list();
    tasks.erase(std::unique(tasks.begin(), tasks.end()), tasks.end());
    std::vector<Address> unread;
    for (const Address task : tasks) {
      if (unread.size() <= kMostFailures && !try_read([&] { return add_task(task), true; }))
        unread.push_back(task);
    }
    if (unread.empty()) return;
    // Those that have ended meanwhile are no gap.
    memory_.forget();
    builder_.read("some of asyncio's tasks", [&](Try) {
      const std::vector<Address> listed = list_all();
      const std::set<Address> alive(listed.begin(), listed.end());
      if (unread.size() > kMostFailures) throw ReadError();
      for (; !unread.empty(); unread.pop_back()) {
        if (alive.contains(unread.back())) add_task(unread.back());
      }
    });
  }

  // No lock of Python's says who has it, but the `with` block that has taken it does.
  void find_lock_owners() {
    for (Actor& thread : snapshot_.actors) {
      const auto calls = try_read([&] {
        return thread.is_task ? read_awaits(objects_, read_task(objects_, thread.handle))
                              : thread_calls_[thread.key];
      });
      if (calls) note_guards(thread, *calls);
    }
  }

  void note_guards(Actor& thread, const Calls& calls) {
    for (const Call& call : calls.innermost_first) {
      for (const Guard& guard : try_read([&] { return read_guards(objects_, call); }).value_or({})) {
        thread.timed = thread.timed || (guard.is_timeout && thread.is_task);
        const auto lock = snapshot_.resources.find(guard.object);
        // A frame that runs may have stale operands.
        if (lock != snapshot_.resources.end() && guard.object != thread.resource &&
            (lock->second.holder.actor == 0 || thread.kind != WaitKind::running))
          lock->second.holder.actor = thread.key;
      }
    }
  }

  static constexpr Address kSwitchesOfGil = 24;

  Interpreter python_;
  PagedMemory memory_;
  const ReadOsWait& read_wait_;
  Objects objects_{python_, memory_};
  FrameNamer namer_{objects_};
  SnapshotBuilder builder_;
  Snapshot& snapshot_ = builder_.snapshot();
  Address asyncio_ = 0;
  std::map<std::uint64_t, std::string> thread_names_;
  PlaceTable<LibraryWait> places_;
  std::unordered_map<ActorKey, Calls> thread_calls_;
  std::unordered_map<Address, std::uint64_t> pools_;  // by the loop's object
  std::set<Pid> tids_;
  std::vector<std::size_t> awaits_gil_;
};

}  // namespace

Snapshot take_python_snapshot(const Interpreter& python, const Memory& live, const ReadOsWait& read_wait,
                              std::span<const Actor> sample) {
  return PythonSnapshot(python, live, read_wait, sample).take(sample);
}

}  // namespace pintrace::python
