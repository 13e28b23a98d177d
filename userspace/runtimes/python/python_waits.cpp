#include "runtimes/python/python_waits.hpp"

#include <algorithm>

#include "bpf/runtimes/python_copy.h"
#include "system/process/copier.hpp"

namespace pintrace::python {
namespace {

// Nothing for an infinity, or for what cannot be a time.
std::optional<Nanos> from_seconds(std::optional<double> seconds) {
  constexpr double kLongest = 4e9;
  if (!seconds || !(*seconds > 0 && *seconds < kLongest)) return std::nullopt;
  return std::chrono::duration_cast<Nanos>(std::chrono::duration<double>(*seconds));
}

// A program may have another clock than ours, or have put off the deadline.
Nanos age_by(Nanos timeout, std::optional<Nanos> deadline) {
  if (!deadline || *deadline <= timeout) return {};
  return std::max(monotonic_now() - (*deadline - timeout), Nanos());
}

void limit_to(Actor& actor, Nanos timeout) {
  actor.timed = true;
  if (actor.timeout == Nanos() || timeout < actor.timeout) actor.timeout = timeout;
}

// For a fact that may stay unknown.
template <class Function>
void if_readable(Function function) {
  static_cast<void>(try_read([&] { return function(), true; }));
}

}  // namespace

std::vector<Address> read_receivers(Objects& objects, const Call& call, std::size_t most) {
  constexpr Address kReceiver = 24;
  std::vector<Address> operands = read_operands(objects, call);
  operands.resize(std::min(operands.size(), most));
  for (Address& operand : operands) {
    if (operand < kPageSize) continue;
    operand = try_read([&] {
                const std::string& type = objects.type_name(operand);
                const bool is_bound = type == "method" || type.starts_with("builtin_");
                return is_bound ? objects.memory().require(operand + kReceiver) : operand;
              }).value_or(0);
  }
  // Some are null, and some stale.
  std::erase_if(operands, [](Address operand) { return operand < kPageSize; });
  return operands;
}

Address WaitReader::follow(const Standing& standing, const PlaceFacts::Match& match,
                           Path LibraryFunction::* path) {
  return variables_.follow(standing.call(match.call), match.function->*path);
}

void WaitReader::describe_wait(Actor& thread, const OsWait& wait, const Standing& standing) {
  const WaitKind kind = standing.facts.kind();
  if (wait.futex == 0 && kind != WaitKind::child) return;
  thread.timed = wait.timed;
  thread.kind = kind != WaitKind::unknown ? kind : WaitKind::condition;
  if (kind == WaitKind::unknown && !standing.calls.innermost_first.empty())
    return describe_primitive(thread, wait.futex, standing.call(0));
  if_readable([&] { describe_object(thread, standing); });
  if_readable([&] { describe_time(thread, standing); });
}

// A lock or a SimpleQueue starts with a pointer to the semaphore that is waited on. From 3.13 on, it may
// start with a byte instead, whose address the waiter keeps just before a semaphore of its own.
void WaitReader::describe_primitive(Actor& thread, Address futex, const Call& call) {
  constexpr Address kFirstMember = 16, kOwner = 24;
  const Memory& memory = objects_.memory();
  std::vector<Address> candidates = read_receivers(objects_, call, SIZE_MAX);
  std::erase_if(candidates,
                [&](Address object) { return memory.read<Address>(object + kFirstMember) != futex; });
  if (const auto byte =
          objects_.python().minor >= 13 ? memory.read<Address>(futex - sizeof(Address)) : Absent())
    candidates.push_back(*byte - kFirstMember);
  for (const Address object : candidates) {
    const LibraryClass* known = try_read([&] { return classes_.find(object); }).value_or(nullptr);
    if (known == nullptr || !known->object.empty()) continue;
    const bool is_reentrant = known->use == ClassUse::reentrant_lock;
    if (known->use != ClassUse::simple_queue && known->use != ClassUse::lock && !is_reentrant) continue;
    thread.resource = object;
    thread.kind = known->use == ClassUse::simple_queue ? WaitKind::queue : WaitKind::lock;
    if (thread.kind == WaitKind::queue) return;
    const std::uint64_t owner = is_reentrant ? memory.require(object + kOwner) : 0;
    snapshot_.resources.try_emplace(
        object, Resource{WaitKind::lock, is_reentrant ? "threading.RLock" : "threading.Lock"});
    // One that owns it would not wait, so it has only just got it.
    if (owner != 0 && owner != memory.require(thread.handle + objects_.python().offsets.pthread))
      holders_.add_owner(object, owner);
    return;
  }
}

void WaitReader::describe_wait(Actor& actor, const Task& task, const Standing& standing) {
  const PlaceFacts& facts = standing.facts;
  actor.kind = facts.kind() != WaitKind::unknown ? facts.kind() : WaitKind::future;
  actor.timed = actor.kind == WaitKind::sleep;
  if (facts.kind() == WaitKind::unknown)
    return if_readable([&] { describe_awaited_tasks(actor, task.awaited); });
  if_readable([&] { describe_time(actor, standing); });
  if_readable([&] { describe_object(actor, standing); });
  // Up to 3.11, wait_for() runs its coroutine as another task.
  const PlaceFacts::Match* limit = facts.find(FunctionUse::limits);
  if (limit == nullptr || limit->call != 0 || actor.timeout == Nanos() || objects_.python().minor > 11)
    return;
  if_readable([&] { limits_[variables_.follow(standing.call(0), "fut")] = actor.timeout; });
}

void WaitReader::describe_object(Actor& actor, const Standing& standing) {
  const PlaceFacts::Match& wait = standing.facts.wait;
  if (wait.function == nullptr) return;
  actor.sends = wait.function->sends;
  const Address object = follow(standing, wait, &LibraryFunction::object);
  if (object == 0) return;
  if (actor.kind == WaitKind::socket) return describe_stream(actor, object);
  if (actor.kind == WaitKind::thread)
    return actor.is_task ? describe_awaited_tasks(actor, object) : link_to_thread(actor, object, object);
  actor.resource = object;
  if (wait.function->pool != nullptr) holders_.add_pool(object, actor.kind, *wait.function->pool);
  if (actor.kind == WaitKind::lock)
    snapshot_.resources.try_emplace(object, Resource{WaitKind::lock, "asyncio.Lock"});
  if (const Address thread = follow(standing, wait, &LibraryFunction::owner); thread != 0)
    link_to_thread(actor, object, thread);
}

void WaitReader::describe_stream(Actor& actor, Address stream) {
  const Address socket = variables_.follow(stream, kSocketOfTransport);
  const Address pipe = socket == 0 ? variables_.follow(stream, kPipeOfTransport) : 0;
  actor.fd = fd_of(objects_, socket != 0 ? socket : pipe != 0 ? pipe : stream);
  if (pipe != 0) actor.kind = WaitKind::file;
}

void WaitReader::link_to_thread(Actor& actor, Address resource, Address thread) {
  const Address id = variables_.follow(thread, "_ident");
  if (id == 0) return;
  const std::uint64_t pthread = objects_.number_of(id);
  actor.resource = resource;
  snapshot_.resources.try_emplace(
      resource, Resource{actor.kind, actor.kind == WaitKind::thread ? "threading.Thread" : "Future"});
  holders_.add_owner(resource, pthread);
}

// `awaited` is a future, a task, a gathering of those, or a set of them.
void WaitReader::describe_awaited_tasks(Actor& actor, Address awaited) {
  constexpr std::size_t kMostChildren = 1024, kMostInAll = 1'000'000;
  if (awaited == 0) return;
  const LibraryClass* known = classes_.find(awaited);
  if (known != nullptr && known->use == ClassUse::gathers)
    awaited = variables_.follow(awaited, known->object);
  const std::string& type = objects_.type_name(awaited);
  const bool is_many = type == "list" || type == "set";
  actor.kind = is_many ? WaitKind::thread : WaitKind::future;
  if (type == "_asyncio.Future") {
    actor.resource = awaited;
    actor.timed |= has_timer(objects_, awaited);
  }
  if (is_many && (objects_.length_of(awaited) > kMostChildren || children_read_ > kMostInAll)) return;
  std::vector<Address> pending;
  bool has_others = false;
  for (const Address child : is_many ? objects_.elements_of(awaited, kMostChildren) : std::vector{awaited}) {
    ++children_read_;
    if (objects_.base_named(child, "_asyncio.Task") == 0) {
      has_others = true;
    } else if (const Task task = read_task(objects_, child);
               child != actor.key && (task.coroutine == 0 || stage_of(objects_, task) != TaskStage::done)) {
      pending.push_back(child);
    }
    if (pending.size() > 1) return;
  }
  actor.kind = pending.empty() && has_others ? WaitKind::future : WaitKind::thread;
  if (pending.empty() || has_others) return;
  actor.resource = pending.front();
  snapshot_.resources.try_emplace(actor.resource,
                                  Resource{WaitKind::thread, "asyncio.Task", {actor.resource}});
}

// The outer waits have the timeout that was asked for, and the inner ones what is left of it.
void WaitReader::describe_time(Actor& actor, const Standing& standing) {
  for (const PlaceFacts::Match& match : standing.facts.matches) {
    if (match.function->use != FunctionUse::waits) continue;
    const auto timeout = from_seconds(objects_.real_of(follow(standing, match, &LibraryFunction::timeout)));
    if (!timeout) continue;
    actor.timed = true;
    actor.timeout = *timeout;
    const auto deadline =
        from_seconds(deadline_of(objects_, follow(standing, match, &LibraryFunction::deadline)));
    if (deadline) actor.age = age_by(*timeout, deadline);
  }
}

void WaitReader::describe_work(Actor& actor, const Standing& standing) {
  for (const PlaceFacts::Block& block : standing.facts.blocks) {
    if (actor.is_task || block.call >= standing.facts.calls_in_wait)
      if_readable([&] { describe_block(actor, standing, block); });
  }
  for (const PlaceFacts::Match& match : standing.facts.matches) {
    if (match.function->use == FunctionUse::works_for)
      if_readable([&] { describe_work_queue(actor, standing, match); });
    if (match.function->use == FunctionUse::completes) {
      if_readable([&] {
        if (const Address future = follow(standing, match, &LibraryFunction::object); future != 0)
          holders_.add_holder(future, actor);
      });
    }
  }
}

void WaitReader::describe_block(Actor& actor, const Standing& standing, const PlaceFacts::Block& block) {
  const PlaceFacts& facts = standing.facts;
  for (const Address object : read_receivers(objects_, standing.call(block.call), block.operands)) {
    const LibraryClass* known = classes_.find(object);
    if (known == nullptr) continue;
    if (known->use == ClassUse::lock || known->use == ClassUse::reentrant_lock ||
        known->use == ClassUse::semaphore) {
      const Address held = variables_.follow(object, known->object);
      const PlaceFacts::Match* condition = facts.find(FunctionUse::lets_go);
      if (held != 0 &&
          (condition == nullptr || follow(standing, *condition, &LibraryFunction::object) != held))
        holders_.add_holder(held, actor);
    }
    // No deadline ends a task that keeps its loop from running.
    if (known->use != ClassUse::deadline || !actor.is_task) continue;
    actor.timed = actor.timed || known->object.empty();
    const auto deadline = from_seconds(objects_.real_of(variables_.follow(object, known->object)));
    if (!deadline) continue;
    // Only wait_for() tells when the block began, which is when the wait did if nothing else is between them.
    const auto limit = std::ranges::find_if(facts.matches, [&](const PlaceFacts::Match& match) {
      return match.call == block.call && match.function->use == FunctionUse::limits;
    });
    const auto whole =
        limit != facts.matches.end() && block.call < facts.calls_in_wait
            ? from_seconds(objects_.real_of(follow(standing, *limit, &LibraryFunction::timeout)))
            : std::nullopt;
    if (whole && actor.age == Nanos()) actor.age = age_by(*whole, deadline);
    limit_to(actor, whole.value_or(actor.age + std::max(*deadline - monotonic_now(), Nanos(1))));
  }
}

void WaitReader::describe_work_queue(Actor& actor, const Standing& standing,
                                     const PlaceFacts::Match& worker) {
  const Address queue = follow(standing, worker, &LibraryFunction::object);
  if (queue == 0) return;
  const LibraryClass* known = classes_.find(queue);
  const bool is_simple = known != nullptr && known->use == ClassUse::simple_queue;
  // A pool of processes has a pipe.
  if (!is_simple && objects_.type_name(queue) != "collections.deque") return;
  const auto key = std::max(static_cast<std::uint32_t>(queue >> 4U), 1U);
  auto found = snapshot_.work_queues.find(key);
  if (found == snapshot_.work_queues.end()) {
    const std::uint64_t backlog =
        is_simple ? objects_.jobs_in_simple_queue(queue) : objects_.length_of(queue);
    found = snapshot_.work_queues.emplace(key, WorkQueue{std::string(worker.function->title), backlog}).first;
  }
  actor.work_queue = key;
  if (const Address completed = follow(standing, worker, &LibraryFunction::completed); completed != 0)
    found->second.completed = found->second.completed.value_or(0) + objects_.number_of(completed);
}

void WaitReader::finish() {
  if (limits_.empty()) return;
  for (Actor& actor : snapshot_.actors) {
    if (const auto limit = limits_.find(actor.key); limit != limits_.end() && actor.is_task)
      limit_to(actor, limit->second);
  }
}

bool is_loop_idle(const Interpreter& python, const Memory& memory, Address thread, const Read<OsWait>& wait,
                  const asyncio_layout& loop) {
  constexpr Address kClockFromDescriptor = 480;
  const python_layout& layout = python.layout;
  if (wait && wait->futex - layout.gil < PY_GIL_SIZE) return false;
  Copier reader(memory);
  const bool is_idle =
      is_python_select(&reader, &layout, python_frame_of(&reader, &layout, thread)) ||
      (wait && wait->is_epoll &&
       (!is_in_python_context(&reader, &layout, thread) ||
        (loop.round_time != 0 && memory.require<int>(loop.round_time - kClockFromDescriptor) == wait->fd)));
  // The frames of one that runs change as they are read.
  if (wait && reader.has_failed()) throw ReadError();
  return is_idle;
}

}  // namespace pintrace::python
