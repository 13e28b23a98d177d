#include "runtimes/python/python_snapshot.hpp"

#include <set>

#include "bpf/runtimes/python_copy.h"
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
    // The oldest is the main thread, also in a child that was forked.
    std::ranges::reverse(threads);
    for (const Address thread : threads) {
      builder_.read("some threads", [&](Try attempt) {
        if (attempt.is_first || std::ranges::count(python_.threads(memory_), thread) != 0)
          add_thread(thread, thread == threads.front());
      });
    }
    link_to_gil_owner();
    if (asyncio_ != 0) add_tasks(threads, sample);
    waits_.finish();
    holders_.finish({[this](const Actor& actor, BorrowerSearch& search) { search_for_loans(actor, search); },
                     [this](const Actor& thread) { return still_waits(thread); },
                     [this](std::uint64_t pthread) { return has_ended(pthread); }});
    places_.give_to(snapshot_);
    return std::move(builder_).finish();
  }

 private:
  void find_asyncio() {
    asyncio_ = objects_.find_item(objects_.modules(), "_asyncio");
    python_.layout.running_tasks = objects_.variable_of(asyncio_, "_current_tasks");
  }

  void describe_wait(Actor& state, const OsWait& wait, const Standing& standing) {
    if (wait.futex - python_.layout.gil >= PY_GIL_SIZE) return waits_.describe_wait(state, wait, standing);
    // It wants to run, and others take turns with it.
    state.kind = WaitKind::running;
    if (state.holds_loop) awaits_gil_.push_back(snapshot_.actors.size());
  }

  // 3.11 sets its flag only after the exit handlers, but the threading module has one of its own.
  bool is_finalizing() {
    if (memory_.require<int>(python_.layout.interpreter + python_.offsets.is_finalizing) == 1) return true;
    if (python_.minor > 11) return false;
    const Address flag =
        objects_.variable_of(objects_.find_item(objects_.modules(), "threading"), "_SHUTTING_DOWN");
    return flag != 0 && objects_.type_name(flag) == "bool" && objects_.number_of(flag) != 0;
  }

  // The wait for threads that are no daemons is a part of finalization too, but an ordinary one.
  void describe_main_thread(Actor& state, const Standing& standing) {
    const bool only_joins = standing.facts.find(FunctionUse::joins_at_exit) != nullptr;
    state.duty = !only_joins && is_finalizing() ? Duty::shutdown : Duty::main;
    if (const PlaceFacts::Match* runner = standing.facts.find(FunctionUse::runs_main_task)) {
      main_task_ = try_read([&] {
                     return variables_.follow(standing.call(runner->call), runner->function->object);
                   }).value_or(0);
    }
  }

  void add_thread(Address thread, bool is_main) {
    const auto tid = memory_.require<Pid>(thread + python_.layout.own_tid);
    // A thread's state is made before the thread is, and in 3.11 has its maker's id until then.
    if (tid == 0 || tids_.contains(tid)) return;
    const Read<OsWait> wait = read_wait_(tid);
    if (wait.has_failed()) throw ReadError();
    memory_.forget();
    const Calls calls = read_calls(objects_, thread);
    const Standing standing = places_.standing_of(calls);
    if (wait && standing.place == 0) throw ReadError();
    Actor state{.key = tid,
                .id = tid,
                .handle = thread,
                .place = standing.place,
                .own_tid = tid,
                .kind = wait ? WaitKind::native : WaitKind::running,
                .activity = Activity::os_thread};
    const auto pthread = memory_.require(thread + python_.offsets.pthread);
    const auto named = thread_names_.find(pthread);
    const std::string thread_name = named != thread_names_.end() ? named->second : "";
    std::string name = thread_name;
    const bool runs_loop = memory_.require(thread + python_.layout.loop_hook) != 0;
    if (runs_loop) describe_loop(state, wait, calls, name);
    if (is_main) describe_main_thread(state, standing);
    if (wait) describe_wait(state, *wait, standing);
    waits_.describe_work(state, standing);
    holders_.add_thread(state, pthread);
    if (runs_loop) {
      snapshot_.loads.push_back(Load::of_loop(SchedulerKind::asyncio, thread, !state.holds_loop));
      snapshot_.loads.back().knows_queue = true;
      snapshot_.carriers.push_back({tid, thread, state.holds_loop ? state.key : 0, thread_name});
    }
    snapshot_.names.emplace(state.key, std::move(name));
    builder_.add(state);
    thread_readings_[state.key] = {calls, wait ? wait->futex : 0};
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
    if (thread_readings_.contains(address) || objects_.base_named(address, "_asyncio.Task") == 0) return;
    const Task task = read_task(objects_, address);
    if (task.coroutine != 0 && stage_of(objects_, task) != TaskStage::suspended) return;
    const Calls calls = read_awaits(objects_, task);
    const Standing standing = places_.standing_of(calls);
    const auto pool = pools_.find(task.loop);
    const bool is_ready = task.coroutine != 0 && task.awaited == 0 && pool != pools_.end();
    Actor state{.key = address,
                .id = address,
                .handle = address,
                .pool = pool != pools_.end() ? pool->second : 0,
                .stamp = task.awaited,
                .mark = task.name,
                .place = standing.place,
                .kind = is_ready ? WaitKind::carrier : WaitKind::unknown,
                .activity = is_ready ? Activity::runnable : Activity::unmounted,
                .duty = address == main_task_ ? Duty::main : Duty::none,
                .is_task = true};
    if (builder_.wants_name() && task.name != 0) snapshot_.names.emplace(address, name_of(objects_, task));
    if (!is_ready && standing.place != 0) waits_.describe_wait(state, task, standing);
    waits_.describe_work(state, standing);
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

  void search_for_loans(const Actor& actor, BorrowerSearch& search) {
    static_cast<void>(try_read([&] {
      const Calls calls = actor.is_task ? read_awaits(objects_, read_task(objects_, actor.handle))
                                        : thread_readings_[actor.key].calls;
      return search.search(actor.key, places_.standing_of(calls)), true;
    }));
  }

  bool still_waits(const Actor& thread) {
    const ThreadReading& first = thread_readings_[thread.key];
    const Read<OsWait> wait = read_wait_(thread.own_tid);
    memory_.forget();
    return wait && wait->futex == first.futex &&
           read_calls(objects_, thread.handle).innermost_first == first.calls.innermost_first;
  }

  // It may have started after the threads were listed.
  bool has_ended(std::uint64_t pthread) {
    if (!later_pthreads_) {
      memory_.forget();
      later_pthreads_ = try_read([&] {
        std::set<std::uint64_t> ids;
        for (const Address thread : python_.threads(memory_))
          ids.insert(memory_.require(thread + python_.offsets.pthread));
        return ids;
      });
    }
    return *later_pthreads_ && !(*later_pthreads_)->contains(pthread);
  }

  struct ThreadReading {
    Calls calls;
    Address futex = 0;
  };

  static constexpr Address kSwitchesOfGil = 24;

  Interpreter python_;
  PagedMemory memory_;
  const ReadOsWait& read_wait_;
  Objects objects_{python_, memory_};
  Variables variables_{objects_};
  LibraryClasses classes_{objects_};
  PythonPlaces places_{objects_};
  SnapshotBuilder builder_;
  Snapshot& snapshot_ = builder_.snapshot();
  Holders holders_{variables_, classes_, snapshot_};
  WaitReader waits_{variables_, classes_, holders_, snapshot_};
  Address asyncio_ = 0;
  Address main_task_ = 0;
  std::map<std::uint64_t, std::string> thread_names_;
  std::unordered_map<ActorKey, ThreadReading> thread_readings_;
  std::optional<Read<std::set<std::uint64_t>>> later_pthreads_;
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
