#include "runtimes/python/python_census.hpp"

#include <fmt/core.h>

#include <set>

#include "bpf/runtimes/python_copy.h"
#include "runtimes/python/asyncio.hpp"
#include "runtimes/python/python_waits.hpp"
#include "runtimes/thread_reader.hpp"

namespace pintrace::python {
namespace {

class PythonCensus {
 public:
  PythonCensus(Interpreter python, const Memory& live, const ReadOsWait& read_wait)
      : python_(python), memory_(live), read_wait_(read_wait) {}

  Census take(std::span<const ThreadState> sample) && {
    std::vector<Address> threads;
    if (!succeeds([&] { threads = python_.threads(memory_); }, "any thread")) return std::move(census_);
    succeeds([&] { find_asyncio(); }, "asyncio's tasks");
    thread_names_ = try_read([&] { return read_thread_names(objects_); }).value_or({});
    std::ranges::reverse(threads);
    for (const Address thread : threads) succeeds([&] { add_thread_unless_ended(thread); }, "some threads");
    link_to_gil_owner();
    if (asyncio_ != 0) add_tasks(threads, sample);
    if (!census_.resources.empty()) succeeds([&] { find_lock_owners(); }, "the owners of locks");
    return std::move(census_);
  }

 private:
  struct KnownPlace {
    std::uint32_t index = 0;
    LibraryWait wait;
  };

  // The process goes on, so what is read may change meanwhile.
  bool succeeds(const std::function<void()>& read, std::string_view what) {
    constexpr int kMostTries = 8;
    for (tries_ = 1; tries_ <= kMostTries && monotonic_now() < deadline_; ++tries_, memory_.forget()) {
      if (try_read([&] { return read(), true; })) return true;
    }
    census_.note_unchecked(fmt::format("{}, which could not be read", what));
    return false;
  }

  void find_asyncio() {
    asyncio_ = objects_.find_item(objects_.modules(), "_asyncio");
    python_.layout.running_tasks = objects_.variable_of(asyncio_, "_current_tasks");
  }

  const KnownPlace& place_of(const Calls& calls) {
    constexpr std::size_t kMostFrames = 300'000;
    static const KnownPlace kUnknown;
    std::uint64_t hash = calls.is_whole ? 1 : 0;
    for (const Call& call : calls.innermost_first) hash = mix(mix(hash, call.code), call.position);
    if (const auto known = places_.find(hash); known != places_.end()) return known->second;
    if (frames_ >= kMostFrames) {
      census_.note_unchecked("the stacks of some threads and tasks, since too many differ");
      return kUnknown;
    }
    Stack stack = namer_.name(calls);
    if (stack.truncated && stack.frames.size() < PY_MOST_FRAMES / 2) return kUnknown;
    frames_ += stack.frames.size() + 1;
    const LibraryWait wait = find_library_wait(stack);
    census_.places.push_back(std::make_shared<const Place>(
        Place{std::make_shared<const Stack>(std::move(stack)), {}, wait.depth, {}, wait.api}));
    return places_[hash] = {static_cast<std::uint32_t>(census_.places.size() - 1), wait};
  }

  // Of the locks that its innermost frame has at hand, it waits for the last.
  void describe_futex(ThreadState& state, const OsWait& wait, const KnownPlace& place, const Calls& calls) {
    state.timed = wait.timed;
    state.kind = place.wait.kind != WaitKind::unknown ? place.wait.kind : WaitKind::condition;
    if (wait.futex - python_.layout.gil < PY_GIL_SIZE) {
      // It wants to run, and others take turns with it.
      state.kind = WaitKind::running;
      state.timed = false;
      if (state.holds_loop) awaits_gil_.push_back(census_.threads.size());
    } else if (place.wait.kind == WaitKind::unknown && !calls.innermost_first.empty()) {
      const std::vector<Guard> guards = read_guards(objects_, calls.innermost_first.front());
      if (guards.empty() || !guards.back().is_lock) return;
      state.kind = WaitKind::lock;
      state.resource = guards.back().object;
      const bool is_reentrant = objects_.type_name(state.resource).ends_with("RLock");
      census_.resources.try_emplace(
          state.resource, ResourceState{WaitKind::lock, is_reentrant ? "threading.RLock" : "threading.Lock"});
    }
  }

  void add_thread_unless_ended(Address thread) {
    if (tries_ > 1 && std::ranges::count(python_.threads(memory_), thread) == 0) return;
    const auto tid = memory_.require<Pid>(thread + python_.layout.own_tid);
    // A thread's state is made before the thread is, and in 3.11 has its maker's id until then.
    if (tid == 0 || tids_.contains(tid)) return;
    const Read<OsWait> wait = read_wait_(tid);
    if (wait.has_failed()) throw ReadError();
    memory_.forget();
    const Calls calls = read_calls(objects_, thread);
    const KnownPlace& place = place_of(calls);
    if (wait && place.index == 0) throw ReadError();
    ThreadState state{.key = tid,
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
      census_.loads.push_back(Load::of_loop(thread, !state.holds_loop));
      census_.loads.back().knows_queue = true;
      census_.carriers.push_back({tid, thread, state.holds_loop ? state.key : 0, thread_name});
    }
    census_.names.emplace(state.key, std::move(name));
    census_.threads.push_back(state);
    thread_calls_[state.key] = calls;
    tids_.insert(tid);
  }

  void describe_loop(ThreadState& state, const Read<OsWait>& wait, const Calls& calls, std::string& name) {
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
        std::ranges::find(census_.threads, memory_.read_or_zero(gil + PY_GIL_OWNER), &ThreadState::handle);
    for (const std::size_t index : awaits_gil_) {
      ThreadState& waiter = census_.threads.at(index);
      if (owner == census_.threads.end() || owner->key == waiter.key) continue;
      waiter.kind = WaitKind::lock;
      waiter.resource = gil;
      waiter.timed = true;
      waiter.mark = memory_.read_or_zero(gil + kSwitchesOfGil);
      census_.resources.try_emplace(gil, ResourceState{WaitKind::lock, "GIL", owner->key});
    }
  }

  void add_task(Address address) {
    if (thread_calls_.contains(address) || objects_.base_named(address, "_asyncio.Task") == 0) return;
    const Task task = read_task(objects_, address);
    if (task.coroutine != 0 && stage_of(objects_, task) != TaskStage::suspended) return;
    const Calls calls = read_awaits(objects_, task);
    const KnownPlace& place = place_of(calls);
    const auto pool = pools_.find(task.loop);
    const bool is_ready = task.coroutine != 0 && task.awaited == 0 && pool != pools_.end();
    ThreadState state{.key = address,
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
    if (state.kind == WaitKind::lock)
      census_.resources.try_emplace(state.resource, ResourceState{WaitKind::lock, "asyncio.Lock"});
    if (census_.names.size() < Census::kMostNamed && task.name != 0)
      census_.names.emplace(address, name_of(objects_, task));
    census_.threads.push_back(state);
  }

  void add_tasks(std::span<const Address> threads, std::span<const ThreadState> sample) {
    constexpr std::size_t kMostFailures = 1000;
    std::vector<Address> tasks;
    for (const ThreadState& wanted : sample) {
      if (wanted.is_task) tasks.push_back(wanted.handle);
    }
    if (sample.empty())
      succeeds([&] { tasks = list_tasks(objects_, asyncio_, threads, ThreadReader::kMostThreads); },
               "asyncio's tasks");
    if (tasks.size() >= ThreadReader::kMostThreads)
      census_.note_unchecked(fmt::format("tasks after the first {}", tasks.size()));
    tasks.erase(std::unique(tasks.begin(), tasks.end()), tasks.end());
    std::vector<Address> unread;
    for (const Address task : tasks) {
      if (unread.size() <= kMostFailures && !try_read([&] { return add_task(task), true; }))
        unread.push_back(task);
    }
    if (unread.empty()) return;
    // Those that have ended meanwhile are no gap.
    memory_.forget();
    succeeds(
        [&] {
          const auto listed = list_tasks(objects_, asyncio_, threads, ThreadReader::kMostThreads);
          const std::set<Address> alive(listed.begin(), listed.end());
          if (unread.size() > kMostFailures) throw ReadError();
          for (; !unread.empty(); unread.pop_back()) {
            if (alive.contains(unread.back())) add_task(unread.back());
          }
        },
        "some of asyncio's tasks");
  }

  // No lock of Python's says who has it, but the `with` block that has taken it does.
  void find_lock_owners() {
    for (ThreadState& thread : census_.threads) {
      const auto calls = try_read([&] {
        return thread.is_task ? read_awaits(objects_, read_task(objects_, thread.handle))
                              : thread_calls_[thread.key];
      });
      if (calls) note_guards(thread, *calls);
    }
    // A task cannot let go of a thread's lock while its own loop waits for that.
    for (const ThreadState& waiter : census_.threads) {
      const auto lock = waiter.holds_loop ? census_.resources.find(waiter.resource) : census_.resources.end();
      if (lock == census_.resources.end()) continue;
      const auto owner = std::ranges::find(census_.threads, lock->second.holder, &ThreadState::key);
      if (owner == census_.threads.end() || !owner->is_task || owner->pool != waiter.pool) continue;
      owner->activity = Activity::runnable;
      owner->kind = WaitKind::carrier;
      owner->resource = 0;
    }
  }

  void note_guards(ThreadState& thread, const Calls& calls) {
    for (const Call& call : calls.innermost_first) {
      for (const Guard& guard : try_read([&] { return read_guards(objects_, call); }).value_or({})) {
        thread.timed = thread.timed || (guard.is_timeout && thread.is_task);
        const auto lock = census_.resources.find(guard.object);
        // A frame that runs may have stale operands.
        if (lock != census_.resources.end() && guard.object != thread.resource &&
            (lock->second.holder == 0 || thread.kind != WaitKind::running))
          lock->second.holder = thread.key;
      }
    }
  }

  static constexpr Address kSwitchesOfGil = 24;

  Interpreter python_;
  PagedMemory memory_;
  const ReadOsWait& read_wait_;
  Objects objects_{python_, memory_};
  FrameNamer namer_{objects_};
  Nanos deadline_ = monotonic_now() + std::chrono::seconds(30);
  int tries_ = 0;
  Census census_;
  Address asyncio_ = 0;
  std::map<std::uint64_t, std::string> thread_names_;
  std::unordered_map<std::uint64_t, KnownPlace> places_;
  std::size_t frames_ = 0;
  std::unordered_map<ThreadKey, Calls> thread_calls_;
  std::unordered_map<Address, std::uint64_t> pools_;  // by the loop's object
  std::set<Pid> tids_;
  std::vector<std::size_t> awaits_gil_;
};

}  // namespace

Census take_python_census(const Interpreter& python, const Memory& live, const ReadOsWait& read_wait,
                          std::span<const ThreadState> sample) {
  return PythonCensus(python, live, read_wait).take(sample);
}

}  // namespace pintrace::python
