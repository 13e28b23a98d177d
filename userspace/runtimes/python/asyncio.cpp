#include "runtimes/python/asyncio.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pintrace::python {
namespace {

// The object that a weak reference, or a wrapper around a generator or a loop, leads to.
constexpr Address kWrapped = 16;

std::vector<Address> running_tasks_for(const Objects& objects, Address thread) {
  const python_layout& layout = objects.python().layout;
  const Memory& memory = objects.memory();
  if (layout.running_task != 0) return {memory.require(thread + layout.running_task)};
  if (layout.running_tasks == 0) return {};
  const Address keys = memory.require(layout.running_tasks + PY_DICT_KEYS);
  const Address entries =
      keys + PY_KEYS_INDEX + (Address{1} << memory.require<std::uint8_t>(keys + PY_KEYS_INDEX_BITS) % 32);
  std::vector<Address> tasks(
      std::min<std::uint64_t>(memory.require(keys + PY_KEYS_COUNT), PY_MOST_RUNNING_TASKS));
  for (std::size_t index = 0; index < tasks.size(); ++index)
    tasks[index] = memory.require(entries + (3 * index + 2) * sizeof(Address));
  return tasks;
}

// From 3.14 on, each thread has a ring of them, whose links are a task's last member.
void add_listed_tasks(Objects& objects, Address module, Address thread, std::vector<Address>& tasks,
                      std::size_t most) {
  constexpr Address kSizeOfTask = 32, kLinks = 16;
  const Memory& memory = objects.memory();
  const Address links = memory.require(objects.variable_of(module, "Task") + kSizeOfTask) - kLinks;
  const Address head = thread + objects.python().offsets.task_list;
  for (Address last = head, next = memory.require(head); next != head && tasks.size() < most;
       last = std::exchange(next, memory.require(next))) {
    if (memory.require(next + sizeof(Address)) != last) throw ReadError();
    tasks.push_back(next - links);
  }
}

// 0 unless what is awaited is written in Python. A plain `yield` may leave any operand on top, or none.
Address generator_behind(Objects& objects, Address awaited) {
  if (awaited < kPageSize) return 0;
  const std::string& type = objects.type_name(awaited);
  const bool wraps = type.starts_with("async_generator_a") || type == "coroutine_wrapper";
  if (!wraps && type != "coroutine" && type != "generator") return 0;
  const Address generator = wraps ? objects.memory().require(awaited + kWrapped) : awaited;
  return objects.has_frame(generator) ? generator : 0;
}

}  // namespace

// No header describes a task. Its coroutine is between the future that it awaits and its name.
Task read_task(const Objects& objects, Address address) {
  constexpr Address kFirstPlace = 112;
  const Memory& memory = objects.memory();
  Task task{.address = address, .loop = memory.require(address + PY_TASK_LOOP)};
  for (Address at = address + kFirstPlace; at < address + PY_TASK_SIZE; at += sizeof(Address)) {
    const Address member = memory.require(at);
    if (member < kPageSize ||
        memory.read<Address>(member + PY_TYPE) != objects.python().layout.coroutine_type)
      continue;
    task.awaited = memory.require(at - sizeof(Address));
    task.coroutine = member;
    task.name = memory.require(at + sizeof(Address));
    break;
  }
  return task;
}

TaskStage stage_of(const Objects& objects, const Task& task) {
  constexpr Address kStageBeforeFrame = 5;
  const auto stage = objects.memory().require<std::int8_t>(
      task.coroutine + objects.python().offsets.generator_frame - kStageBeforeFrame);
  return stage < 0 ? TaskStage::suspended : stage == 0 ? TaskStage::running : TaskStage::done;
}

// From 3.12 on, a task has only its number until its name is asked for.
std::string name_of(Objects& objects, const Task& task) {
  return objects.type_of(task.name) == objects.python().layout.int_type
             ? fmt::format("Task-{}", objects.number_of(task.name))
             : objects.text_of(task.name);
}

// What a coroutine awaits is on top of its stack.
Calls read_awaits(Objects& objects, const Task& task) {
  // Far beyond the interpreter's usual limit on recursion.
  constexpr std::size_t kDeepest = 16'384;
  Calls calls;
  calls.are_suspended = true;
  for (Address next = task.coroutine;;) {
    if (calls.innermost_first.size() == kDeepest) throw ReadError();
    const Address generator = generator_behind(objects, next);
    calls.is_whole = generator == 0;
    if (calls.is_whole) break;
    const Call& call = calls.innermost_first.emplace_back(
        read_call(objects, generator + objects.python().offsets.generator_frame));
    const std::vector<Address> operands = read_operands(objects, call);
    next = operands.empty() ? 0 : operands.back();
  }
  std::ranges::reverse(calls.innermost_first);
  return calls;
}

std::optional<Task> find_running_task(const Objects& objects, Address thread, const Calls& calls) {
  for (const Address address : running_tasks_for(objects, thread)) {
    const auto task = address != 0 ? try_read([&] { return read_task(objects, address); }) : Absent();
    if (!task || task->coroutine == 0) continue;
    const Address frame = task->coroutine + objects.python().offsets.generator_frame;
    // The outermost frames of a deep stack are left out.
    if (std::ranges::count(calls.innermost_first, frame, &Call::frame) != 0 ||
        (!calls.is_whole && objects.python().layout.running_task != 0))
      return *task;
  }
  return std::nullopt;
}

std::vector<Address> list_tasks(Objects& objects, Address module, std::span<const Address> threads,
                                std::size_t most) {
  std::vector<Address> tasks;
  if (objects.python().offsets.task_list != 0) {
    for (const Address thread : threads) add_listed_tasks(objects, module, thread, tasks, most);
    return tasks;
  }
  const Address weak_set =
      objects.variable_of(module, objects.python().minor == 11 ? "_all_tasks" : "_scheduled_tasks");
  tasks = objects.members_of(objects.attribute_of(weak_set, "data"), most);
  std::ranges::sort(tasks);
  for (Address& task : tasks) task = objects.memory().require(task + kWrapped);
  std::ranges::sort(tasks);
  return tasks;
}

Address loop_of(Objects& objects, Address thread) {
  const Offsets& offsets = objects.python().offsets;
  const Memory& memory = objects.memory();
  if (offsets.running_loop != 0) return memory.require(thread + offsets.running_loop);
  const Address found =
      objects.find_item(memory.require(thread + offsets.variables), "__asyncio_running_event_loop__");
  return found != 0 && objects.python().minor == 11 ? memory.require(found + kWrapped) : found;
}

// libuv's loop starts with a pointer for its user, in which uvloop keeps its own.
asyncio_layout layout_of_loop(Objects& objects, Address loop) {
  constexpr Address kSearchedBytes = 128, kClockOfLibuv = 544;
  if (loop == 0 || objects.base_named(loop, "uvloop.loop.Loop") == 0) return {};
  for (Address at = loop + kWrapped; at < loop + kSearchedBytes; at += sizeof(Address)) {
    const Address member = objects.memory().require(at);
    if (member >= kPageSize && objects.memory().read<Address>(member) == loop)
      return {member + kClockOfLibuv};
  }
  return {};
}

int fd_of(Objects& objects, Address stream) {
  // libuv's handle starts with a pointer for its user, in which uvloop keeps the transport.
  constexpr Address kSearchedBytes = 64, kTypeOfHandle = 16, kDescriptorOfHandle = 184;
  constexpr int kPipe = 7, kTcp = 12;
  const Memory& memory = objects.memory();
  if (objects.base_named(stream, "_socket.socket") != 0) return memory.require<int>(stream + kWrapped);
  if (objects.base_named(stream, "uvloop.loop.UVStream") == 0) {
    const double number = objects.real_of(stream).value_or(-1);
    return number >= 0 && number <= INT32_MAX ? static_cast<int>(number) : -1;
  }
  for (Address at = stream + kWrapped; at < stream + kSearchedBytes; at += sizeof(Address)) {
    const Address handle = memory.require(at);
    if (handle < kPageSize || memory.read<Address>(handle) != stream) continue;
    const int type = memory.require<int>(handle + kTypeOfHandle);
    if (type == kPipe || type == kTcp) return memory.require<int>(handle + kDescriptorOfHandle);
  }
  return -1;
}

std::optional<double> deadline_of(Objects& objects, Address timer) {
  constexpr Address kSizeOfInstance = 32;
  if (timer == 0 || objects.type_name(timer) != "uvloop.loop.TimerHandle") return objects.real_of(timer);
  // It is the last member.
  const Address size = objects.memory().require(objects.type_of(timer) + kSizeOfInstance);
  return objects.real_of(objects.memory().require(timer + size - sizeof(Address)));
}

bool has_timer(Objects& objects, Address future) {
  constexpr Address kFirstCallback = PY_TASK_LOOP + sizeof(Address), kClosureOfFunction = 72;
  constexpr std::uint64_t kMostCells = 8;
  const Memory& memory = objects.memory();
  const Address callback = memory.require(future + kFirstCallback);
  const Address cells = callback != 0 && objects.type_name(callback) == "function"
                            ? memory.require(callback + kClosureOfFunction)
                            : 0;
  for (std::size_t index = 0; cells != 0 && index < std::min(memory.require(cells + PY_SIZE), kMostCells);
       ++index) {
    const Address value = memory.require(objects.item_of_tuple(cells, index) + kWrapped);
    if (value != 0 && objects.type_name(value).ends_with("TimerHandle")) return true;
  }
  return false;
}

std::map<std::uint64_t, std::string> read_thread_names(Objects& objects) {
  std::map<std::uint64_t, std::string> names;
  const Address threading = objects.find_item(objects.modules(), "threading");
  for (const auto [id, thread] : objects.items_of(objects.variable_of(threading, "_active"))) {
    // It may have ended since.
    const auto name =
        try_read([&, of = thread] { return objects.text_of(objects.attribute_of(of, "_name")); });
    if (name) names.emplace(objects.number_of(id), *name);
  }
  return names;
}

}  // namespace pintrace::python
