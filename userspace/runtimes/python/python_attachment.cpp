#include "runtimes/python/python_attachment.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "bpf/runtimes/python_copy.h"
#include "runtimes/python/python_threads.hpp"
#include "runtimes/python/python_waits.hpp"
#include "system/process/copier.hpp"

namespace pintrace::python {
namespace {

using namespace std::chrono_literals;

Pid tid_in_our_namespace(Pid pid, Pid own_tid) {
  return find_namespace_pid(pid) ? tids_by_own_tid(pid)[own_tid] : own_tid;
}

// uvloop's wheels have libuv inside.
std::pair<Address, Address> find_libuv(const AddressSpace& space) {
  std::pair<Address, Address> found;
  for (const Mapping& mapping : space.mappings()) {
    const std::string_view path = mapping.path();
    if (base_name(path).starts_with("libuv.so")) return {mapping.start, mapping.end};
    if (path.find("/uvloop/loop.") != std::string_view::npos) found = {mapping.start, mapping.end};
  }
  return found;
}

}  // namespace

PythonAttachment::PythonAttachment(const ProcessView& process, const Symbols& symbols, Kernel& kernel)
    : pid_(process.pid),
      symbols_(symbols),
      live_(process.live),
      kernel_(kernel),
      process_(try_open_process(process.pid)),
      libuv_(find_libuv(*process.space)) {}

void PythonAttachment::publish() {
  if (!python_) return;
  std::tie(python_->layout.libuv_start, python_->layout.libuv_end) = libuv_;
  findings_->set(*python_);
  try {
    if (python_->layout.thread_key.values == 0)
      python_->find_state_key(*live_, kernel_.thread_pointers_of(pid_));
    process_layout layout{};
    layout.runtime = RUNTIME_PYTHON;
    layout.python = python_->layout;
    kernel_.store_layout(process_, layout);
  } catch (const Error&) {
    // Most Python programs are short, and have no loop.
    if (!is_ending(pid_)) throw;
  }
}

bool PythonAttachment::add_code(const ProcessView& process) {
  const auto found = find_libuv(*process.space);
  if (std::exchange(libuv_, found) != found) publish();
  return false;
}

// A child that calls exec while we read it seems to have an unknown layout. A second try finds it gone.
void PythonAttachment::find_interpreter() {
  const auto look = [&] {
    if (!python_) python_ = Interpreter::discover(symbols_, PagedMemory(*live_));
    if (python_ && python_->layout.thread_key.values == 0) publish();
  };
  try {
    look();
  } catch (const Error&) {
    look();
  }
}

// Modules come by the hundred, so each name is read only once.
void PythonAttachment::look_for_asyncio() {
  constexpr std::size_t kMostRemembered = 65'536;
  const PagedMemory paged(*live_);
  Objects objects(*python_, paged);
  const Address modules = objects.modules();
  const std::uint64_t count = modules != 0 ? paged.require(modules + PY_SIZE) : 0;
  if (count == modules_seen_) return;
  if (other_modules_.size() > kMostRemembered) other_modules_.clear();
  for (const auto [name, module] : objects.items_of(modules)) {
    if (other_modules_.contains(name)) continue;
    if (objects.type_name(name) != "str" || objects.text_of(name) != "_asyncio") {
      other_modules_.insert(name);
      continue;
    }
    const bool needs_dict = python_->layout.running_task == 0;
    python_->layout.running_tasks = needs_dict ? objects.variable_of(module, "_current_tasks") : 0;
    if (needs_dict && python_->layout.running_tasks == 0) return;
    asyncio_ = module;
    other_modules_.clear();
    return publish();
  }
  modules_seen_ = count;
}

// The kernel needs no word of a wait for the GIL, which begins anew every few milliseconds.
CarrierSeed PythonAttachment::seed_of(Address thread, Loop& loop, Objects& objects) {
  const python_layout& layout = python_->layout;
  CarrierSeed seed{loop.own_tid, {}};
  seed.state.subject = thread;
  seed.state.runtime = RUNTIME_PYTHON;
  seed.state.role = ROLE_LOOP;
  seed.state.loop.asyncio = layout_of_loop(objects, loop.object);
  const Pid tid = tid_in_our_namespace(pid_, loop.own_tid);
  // Read first: if the kernel later finds the same count, all that follows was read during this one sleep.
  const auto sleeps = count_of_sleeps(pid_, tid);
  const Read<OsWait> wait = read_os_wait(pid_, tid);
  if (sleeps.has_failed() || wait.has_failed()) throw ReadError();
  if (is_loop_idle(*python_, *live_, thread, wait, seed.state.loop.asyncio)) return seed;
  seed.state.thread_id = loop.own_tid;
  if (!sleeps || !wait || wait->futex - layout.gil < PY_GIL_SIZE) return seed;
  seed.state.sleeps = *sleeps;
  seed.state.operation = loop.first_copy.header.operation = OPERATION_NATIVE;
  loop.first_copy.header.subject = thread;
  copy(loop.first_copy);
  return seed;
}

void PythonAttachment::add_loops(FoundCarriers& found) {
  const PagedMemory paged(*live_);
  Objects objects(*python_, paged);
  std::map<Address, Loop> loops;
  for (const Address thread : python_->threads(paged)) {
    if (paged.require(thread + python_->layout.loop_hook) == 0) continue;
    const Loop now{paged.require<Pid>(thread + python_->layout.own_tid), loop_of(objects, thread)};
    const auto known = loops_.find(thread);
    const bool is_known =
        known != loops_.end() && known->second.own_tid == now.own_tid && known->second.object == now.object;
    Loop& loop = loops[thread] = is_known ? known->second : now;
    if (!std::exchange(loop.is_seeded, true)) found.seeds.push_back(seed_of(thread, loop, objects));
  }
  loops_ = std::move(loops);
  knows_loops_ = true;
}

FoundCarriers PythonAttachment::find_carriers() {
  // Looking may take this share of our time.
  constexpr int kLookTimeDivisor = 100;
  const Nanos start = monotonic_now();
  FoundCarriers found;
  try {
    find_interpreter();
    if (python_ && asyncio_ == 0) look_for_asyncio();
    if (python_ && asyncio_ != 0) add_loops(found);
  } catch (const ReadError&) {
    found = {.seeds = {}, .complete = knows_loops_ || asyncio_ == 0};
  }
  // A program mostly starts its loop soon, and keeps it.
  const bool is_young = start - attached_at_ < 5s && loops_.empty();
  next_look_ =
      is_young ? start : start + std::clamp<Nanos>(kLookTimeDivisor * (monotonic_now() - start), 200ms, 2s);
  return found;
}

Read<std::vector<Load>> PythonAttachment::read_loads() {
  std::vector<Load> loads;
  loads.reserve(loops_.size());
  for (const auto& [thread, loop] : loops_)
    loads.push_back(Load::of_loop(SchedulerKind::asyncio, thread, /*is_idle=*/false));
  return loads;
}

void PythonAttachment::copy(Capture& capture) const {
  const PagedMemory paged(*live_);
  Copier copier(paged, capture.memory);
  copy_python_event(&copier, &python_->layout, &capture.header);
}

bool PythonAttachment::copy_open_event(Capture& capture) {
  if (!python_) return false;
  Capture filled = capture;
  copy(filled);
  const bool is_open = capture.header.operation == OPERATION_GLOBAL_LOCK
                           ? filled.header.thread != filled.header.subject
                           : count_of_sleeps(pid_, capture.header.tid) == capture.header.sequence;
  if (is_open) capture = std::move(filled);
  return is_open;
}

const Capture* PythonAttachment::first_copy_of(const capture_header& header) const {
  const auto found = loops_.find(header.subject);
  return found != loops_.end() ? &found->second.first_copy : nullptr;
}

std::unique_ptr<ThreadReader> PythonAttachment::thread_reader(const ProcessView& /*process*/) const {
  const bool has_own_namespace = find_namespace_pid(pid_).has_value();
  return make_thread_reader(
      symbols_, live_, [pid = pid_, has_own_namespace, tids = std::map<Pid, Pid>()](Pid own_tid) mutable {
        if (has_own_namespace && !tids.contains(own_tid)) tids = tids_by_own_tid(pid);
        return read_os_wait(pid, has_own_namespace ? tids[own_tid] : own_tid);
      });
}

}  // namespace pintrace::python
