#include "session/processes/process_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/host_name.hpp"
#include "system/process/cpu_supply.hpp"
#include "system/process/descriptor_budget.hpp"
#include "system/process/identity.hpp"
#include "system/process/proc.hpp"
#include "system/process/vdso.hpp"

namespace pintrace {

using namespace std::chrono_literals;
using Occasion = Attacher::Occasion;

namespace {

// Each exec places the program anew.
bool has_same_program(Pid pid, const AddressSpace& space) {
  const auto maps = read_executable_maps(pid).value_or(std::vector<MapEntry>());
  if (maps.empty()) return true;  // it is exiting, and may still have events
  const Mapping* first = space.find(maps.front().start);
  return first != nullptr && first->start == maps.front().start &&
         (first->path() == without_deleted_mark(maps.front().path) ||
          (first->file && first->file->id.inode == maps.front().inode));
}

// A lack of descriptors must not pass for an exit.
bool is_gone(Pid pid) {
  const Fd process = try_open_process(pid);
  return process ? has_exited(process) : errno != EMFILE && errno != ENFILE;
}

}  // namespace

ProcessView ProcessTable::view_of(Pid pid, const Process& process) {
  return {pid, process.space, std::make_shared<const LiveMemory>(pid)};
}

void ProcessTable::note_shortage(Pid pid, Process& process, std::optional<std::size_t> runtime) {
  process.lacks_files = true;
  const std::string why = OutOfDescriptors().what();
  if (runtime) process.attachments.runtimes.at(*runtime).problem = why;
  if (runtime || process.has_begun) attacher_.note_skipped(pid, process.name, process.attachments, why);
}

bool ProcessTable::open_file(Pid pid, Process& process, Mapping& mapping) try {
  const auto file = files_.open(pid, *mapping.unopened);
  if (!file && !process.has_begun && is_in_scope(pid, process))
    attacher_.note_unreadable(pid, process.name, process.attachments, *mapping.unopened);
  const auto bias = file ? file->load_bias(*mapping.unopened) : std::nullopt;
  if (!bias) return false;
  const Mapping opened{mapping.start, mapping.end, *bias, file, mapping.mapped_at};
  std::optional<std::size_t> runtime;
  if (!process.has_begun) {
    ProcessView alone = view_of(pid, process);
    alone.space = std::make_shared<const AddressSpace>(std::vector{opened});
    runtime = attacher_.runtime_in(alone);
    if (!runtime) return true;
  }
  if (may_keep(file->fd) && may_keep(file->root)) {
    mapping = opened;
  } else {
    note_shortage(pid, process, runtime);
  }
  return true;
} catch (const OutOfDescriptors&) {
  note_shortage(pid, process, std::nullopt);
  return true;
}

void ProcessTable::open_files(Pid pid, Process& process) {
  process.lacks_files = false;
  std::vector<Mapping> mappings = process.space->mappings();
  for (Mapping& mapping : mappings) {
    // One shortage is enough to know that the rest of a traced process's files must wait too.
    if (mapping.unopened && !(process.has_begun && process.lacks_files)) open_file(pid, process, mapping);
  }
  process.space = std::make_shared<const AddressSpace>(std::move(mappings));
}

bool ProcessTable::add_mapping(Pid pid, Process& process, const MapEntry& entry, Nanos time) {
  Mapping mapping{entry.start, entry.end, 0, nullptr, time, std::make_shared<const MapEntry>(entry)};
  const bool is_found = open_file(pid, process, mapping);
  process.space = process.space->with(mapping);
  return is_found;
}

void ProcessTable::set_mappings(Pid pid, Process& process, const std::vector<MapEntry>& maps, Nanos time) {
  process.known_since = time;
  if (forget_if_outside(pid, process)) return;
  process.lacks_mappings = process.lacks_files = false;
  process.space = std::make_shared<const AddressSpace>();
  for (const MapEntry& entry : maps) add_mapping(pid, process, entry, time);
}

void ProcessTable::read_mappings(Pid pid, Process& process) {
  const Nanos now = monotonic_now();
  if (const auto maps = read_executable_maps(pid)) set_mappings(pid, process, *maps, now);
}

bool ProcessTable::is_in_scope(Pid pid, Process& process) const {
  if (!scope_.cgroup) return true;
  if (const auto inside = process.in_cgroup ? Absent() : scope_.cgroup->contains(pid))
    process.in_cgroup = *inside;
  return process.in_cgroup.value_or(false);
}

// A process that has ended cannot be asked. It may have been inside, with events that are yet to be named.
bool ProcessTable::forget_if_outside(Pid pid, Process& process) const {
  if (process.has_begun || is_in_scope(pid, process) || !process.in_cgroup) return false;
  process.lacks_files = false;
  if (!std::exchange(process.lacks_mappings, true)) process.space = std::make_shared<const AddressSpace>();
  return true;
}

void ProcessTable::identify(Pid pid, Process& process) const {
  Identity identity = read_identity(pid);
  const std::vector<std::string> command =
      process.has_begun ? std::vector<std::string>() : read_command_line(pid);
  for (std::size_t kind = 0; kind < runtimes_.size(); ++kind) {
    const auto& attachment = process.attachments.runtimes.at(kind).attachment;
    std::string program = !command.empty() ? runtimes_[kind]->program_in(command)
                          : attachment     ? attachment->program()
                                           : "";
    if (!program.empty()) identity.program = std::move(program);
  }
  process.identity = std::make_shared<const Identity>(std::move(identity));
}

void ProcessTable::begin_tracing(Pid pid, Process& process) {
  process.has_begun = true;
  open_files(pid, process);
  process.namespace_pid = find_namespace_pid(pid);
  identify(pid, process);
  if (const auto vdso = find_vdso(pid)) process.space = process.space->with(*vdso);
  if (!std::exchange(process.counted, true)) ++traced_;
}

void ProcessTable::attach(Pid pid, Process& process, Occasion occasion, bool strict) {
  if (!attaching_ || !is_in_scope(pid, process)) return;
  const Attachments& attachments = process.attachments;
  const std::size_t before = attachments.count();
  attacher_.attach(view_of(pid, process), process.name, process.attachments, occasion, strict);
  // A second runtime, such as a JVM that native code has started, may know the program's name.
  if ((!process.has_begun || attachments.count() != before) &&
      (strict ? attachments.has_any() : attachments.has_any_awake()))
    begin_tracing(pid, process);
  if (!process.identity && attachments.untraceable()) identify(pid, process);
  if (attachments.has_any()) attached_.insert(pid);
  if (attachments.has_work_left()) unfinished_.insert(pid);
}

void ProcessTable::ask_for_news() {
  std::erase_if(attached_, [&](Pid pid) { return !processes_.contains(pid); });
  for (const Pid pid : attached_) {
    for (RuntimeState& state : processes_[pid].attachments.runtimes) {
      if (!state.attachment || state.has_carriers_to_find || !state.attachment->has_news()) continue;
      state.has_carriers_to_find = true;
      unfinished_.insert(pid);
    }
  }
}

void ProcessTable::retry() {
  if (attaching_) ask_for_news();
  for (const Pid pid : std::exchange(unfinished_, {})) {
    if (const auto found = processes_.find(pid); found != processes_.end())
      attach(pid, found->second, Occasion::time_passed);
  }
}

bool ProcessTable::has_fresh_start() const {
  return std::ranges::any_of(unfinished_, [&](Pid pid) {
    const auto found = processes_.find(pid);
    const auto since = found != processes_.end() ? found->second.attachments.starting_since() : std::nullopt;
    return since && monotonic_now() - *since < Attacher::kLongestStart;
  });
}

// Once its main thread has ended, only the other threads show a process's mappings, and it cannot be attached
// to.
void ProcessTable::note_if_leaderless(Pid pid, Process& process) {
  const std::vector<Pid> threads = list_threads(pid);
  if (threads.size() < 2 || process.has_begun || !is_in_scope(pid, process)) return;
  const Pid tid = threads.back();
  Process through_thread{.name = process.name, .in_cgroup = true};
  read_mappings(tid, through_thread);
  const auto runtime = attacher_.runtime_in(view_of(tid, through_thread));
  if (!runtime || is_ending(tid)) return;
  std::string& problem = process.attachments.runtimes.at(*runtime).problem;
  problem = "its main thread has ended";
  attacher_.note_skipped(pid, process.name, process.attachments, problem);
}

bool ProcessTable::read(Pid pid, bool strict) {
  const Nanos now = monotonic_now();
  const auto maps = read_executable_maps(pid);
  if (!maps) return false;
  Process& process = processes_[pid];
  process.name = process_name(pid);
  process.in_cgroup.reset();
  set_mappings(pid, process, *maps, now);
  if (maps->empty() && !strict) note_if_leaderless(pid, process);
  if (process.has_begun) begin_tracing(pid, process);
  attach(pid, process, Occasion::code_changed, strict);
  return true;
}

void ProcessTable::require(Pid pid) {
  if (!read(pid, /*strict=*/true)) throw system_error(fmt::format("read the mappings of process {}", pid));
  Process& process = processes_[pid];
  while (!process.counted && process.attachments.starting_since() && has_fresh_start()) {
    std::this_thread::sleep_for(1ms);
    attach(pid, process, Occasion::time_passed, /*strict=*/true);
  }
  if (process.counted) return;
  if (process.lacks_files) throw OutOfDescriptors();
  throw Error(fmt::format(
      "process {} ({}) has no pintrace probes and no running JVM{}; check the pid, or use -a to find the "
      "processes that can be traced{}",
      pid, process.name,
      kernel_.settings().loops ? ", and is not Python" : ", and --no-loops leaves Python out",
      hint_for_container_pid(pid)));
}

void ProcessTable::load(Pid pid) {
  if (pid != static_cast<Pid>(getpid())) read(pid, /*strict=*/false);
}

void ProcessTable::reload() {
  for (const Pid pid : list_processes()) {
    if (scope_.kind != Scope::everything && !kernel_.is_followed(try_open_process(pid))) continue;
    // The lost news may have been of an exec, or of another process that has taken the pid.
    const auto known = processes_.find(pid);
    if (known == processes_.end() || !has_same_program(pid, *known->second.space))
      replace(pid, Process{.name = {}, .counted = is_traced(pid)});
    load(pid);
  }
}

// A runtime that was still starting, or that we had no descriptor to look for, will never be attached now.
void ProcessTable::replace(Pid pid, std::optional<Process> with) {
  if (const auto old = processes_.find(pid); old != processes_.end()) {
    const bool is_unexamined = old->second.lacks_files && !old->second.attachments.counted_skipped;
    if (old->second.attachments.starting_since() || is_unexamined)
      attacher_.note_missed(pid, old->second.name, old->second.attachments);
    processes_.erase(old);
  }
  if (with) processes_.emplace(pid, std::move(*with)).first->second.attachments.is_new = true;
}

void ProcessTable::leave_old_program(const ProcessChange& exec, Process& process) {
  // If another thread called exec, it has replaced the leader, to which our mark and our probes were tied.
  if (scope_.kind == Scope::listed && process.counted && process.leader_exited) {
    kernel_.follow(try_open_process(exec.pid));
    for (const auto& runtime : runtimes_) runtime->forget(exec.pid);
  }
  replace(exec.pid, Process{.name = exec.name, .known_since = exec.time, .counted = process.counted});
}

void ProcessTable::apply_fork(const ProcessChange& fork) {
  const auto found = processes_.find(fork.parent);
  if (scope_.kind == Scope::listed || found == processes_.end()) {
    // If the child is out of scope, the pid is someone else's now.
    const bool is_wanted = scope_.kind == Scope::everything;
    return replace(fork.pid,
                   is_wanted ? std::optional(Process{.name = {}, .known_since = fork.time}) : std::nullopt);
  }
  // A server's workers go on with their parent's runtime, and map nothing. The child of a parent that cannot
  // be traced is given the time to become another program first.
  const Process& parent = found->second;
  const bool is_untraceable = !parent.has_begun && parent.attachments.untraceable();
  const bool inherits = parent.attachments.is_inherited() && !is_untraceable;
  replace(fork.pid,
          Process{.name = parent.name,
                  .space = parent.space,
                  .known_since = fork.time,
                  .lacks_mappings = parent.lacks_mappings,
                  .is_untried_fork = is_untraceable || parent.is_untried_fork || parent.lacks_files});
  if (inherits) attach(fork.pid, processes_[fork.pid], Occasion::code_changed);
}

void ProcessTable::apply_mapping(const ProcessChange& change, Process& process) {
  if (forget_if_outside(change.pid, process)) return;
  if (process.lacks_mappings) read_mappings(change.pid, process);
  process.mapped_lately = true;
  const auto foretells = [&](const auto& runtime) { return runtime->foretells_events(change.entry); };
  if (add_mapping(change.pid, process, change.entry, change.time)) {
    attach(change.pid, process, Occasion::code_changed);
  } else if (std::ranges::any_of(runtimes_, foretells) && is_in_scope(change.pid, process)) {
    attacher_.note_missed(change.pid, process.name, process.attachments);
  }
}

void ProcessTable::apply(const ProcessChange& change) {
  using Kind = ProcessChange::Kind;
  const auto found = processes_.find(change.pid);
  Process* process = found != processes_.end() ? &found->second : nullptr;
  if (process != nullptr && change.kind == Kind::leader_exited) process->leader_exited = true;
  if (change.pid == 0 || (process != nullptr && change.time < process->known_since)) return;

  if (change.kind == Kind::forked) {
    apply_fork(change);
  } else if (process != nullptr && change.kind == Kind::executed) {
    leave_old_program(change, *process);
  } else if (process != nullptr && change.kind == Kind::mapped) {
    apply_mapping(change, *process);
  }
}

// Does what no news of the process would call for.
void ProcessTable::catch_up(Pid pid, Process& process) {
  if (process.lacks_mappings && scope_.cgroup && scope_.cgroup->contains(pid) == true) {
    process.attachments.is_new = false;  // what it did outside the group is not owed
    read(pid, /*strict=*/false);
  } else if (process.lacks_files || process.is_untried_fork) {
    process.is_untried_fork = false;
    open_files(pid, process);
    attach(pid, process, Occasion::code_changed);
  }
}

std::vector<ProcessCheck> ProcessTable::make_checks(bool maps_too) {
  constexpr int kEpochsPerRollCall = 8;
  const bool is_roll_call = maps_too && ++epochs_ % kEpochsPerRollCall == 0;
  std::vector<ProcessCheck> checks;
  for (auto& [pid, process] : processes_) {
    if (maps_too) catch_up(pid, process);
    if ((process.leader_exited || is_roll_call) && is_gone(pid)) {
      checks.push_back({pid, monotonic_now(), std::nullopt});
    } else if (maps_too && process.mapped_lately) {
      // perf does not report unmapping. An exiting process shows no mappings, but may still have events.
      const Nanos now = monotonic_now();
      auto maps = read_executable_maps(pid);
      if (maps && !maps->empty()) checks.push_back({pid, now, std::move(maps)});
    }
  }
  files_.forget_unused();
  return checks;
}

void ProcessTable::apply(const ProcessCheck& check) {
  const auto found = processes_.find(check.pid);
  if (found == processes_.end() || check.time < found->second.known_since) return;
  if (!check.maps) return replace(check.pid, std::nullopt);
  Process& process = found->second;
  const std::size_t before = process.space->mappings().size();
  process.space = process.space->pruned(*check.maps, check.time);
  // Code that was loaded on the way may be unloaded at any time.
  process.mapped_lately = process.counted;
  if (process.attachments.has_any() && process.space->mappings().size() != before)
    attach(check.pid, process, Occasion::code_changed);
}

bool ProcessTable::is_traced(Pid pid) const {
  const auto found = processes_.find(pid);
  return found != processes_.end() && found->second.counted;
}

// A forked child runs its parent's probes without having mapped anything.
Attachment* ProcessTable::attachment_of(const capture_header& header) {
  if (!processes_.contains(header.pid)) load(header.pid);
  Process& process = processes_[header.pid];
  if (process.lacks_mappings) {
    process.in_cgroup = true;  // or the kernel would not have sent the event
    read_mappings(header.pid, process);
  }
  RuntimeState& state = process.attachments.runtimes.at(header.runtime);
  if (!state.attachment && attaching_)
    attacher_.attach_for_event(view_of(header.pid, process), state, header.runtime);
  if (state.stage == RuntimeState::Stage::failed) unfinished_.insert(header.pid);
  if (!process.has_begun) begin_tracing(header.pid, process);
  return state.attachment.get();
}

Context ProcessTable::context_of(const capture_header& header) {
  Attachment* attachment = attachment_of(header);
  const Process& process = processes_[header.pid];
  return {process.space,
          attachment != nullptr ? attachment->decoder() : runtimes_[header.runtime]->fallback_decoder(),
          process.name, process.namespace_pid};
}

std::optional<DumpRequest> ProcessTable::begin_dump(Pid pid) {
  const auto found = processes_.find(pid);
  if (found == processes_.end() || !found->second.attachments.has_any()) return std::nullopt;
  const Process& process = found->second;
  const auto& runtimes = process.attachments.runtimes;
  const auto weight_of = [&](const RuntimeState& state) {
    std::uint64_t weight = state.attachment ? 1 : 0;
    if (weight == 0 || process.attachments.count() == 1) return weight;
    for (const Load& load : state.attachment->read_loads().value_or({})) weight += load.carriers;
    return weight;
  };
  const RuntimeState* main = std::ranges::max_element(runtimes, {}, weight_of);
  DumpRequest request{.reader = main->attachment->thread_reader(view_of(pid, process))};
  ProcessEvidence& start = request.start;
  start.host = host_name();
  start.pid = pid;
  start.namespace_pid = process.namespace_pid;
  start.name = process.name;
  start.runtime = static_cast<RuntimeKind>(main - runtimes.data());
  start.threshold = kernel_.settings().threshold;
  start.busy_threshold = kernel_.settings().busy_threshold;
  for (std::size_t kind = 0; kind < runtimes.size(); ++kind) {
    const RuntimeState& state = runtimes.at(kind);
    if (state.stage == RuntimeState::Stage::failed ||
        (state.attachment && &state != main && !state.attachment->is_dormant()))
      start.gaps.push_back(fmt::format("the threads of its {} runtime", kRuntimeNames.at(kind)));
  }
  if (process.lacks_files)
    start.gaps.emplace_back("some of its libraries, since pintrace has run out of file descriptors");
  if (!can_read_control_groups(pid) && !is_ending(pid))
    start.gaps.emplace_back(
        "whether it is frozen or has a CPU quota, since its control group is out of reach");
  return request;
}

void ProcessTable::read_pins_again(Pid pid) {
  RuntimeState& state = processes_[pid].attachments.runtimes[RUNTIME_WITH_PROBES];
  if (state.attachment) attacher_.find_carriers(pid, state);
}

Read<std::vector<Load>> ProcessTable::read_loads(Pid pid) {
  std::vector<Load> all;
  const auto found = processes_.find(pid);
  if (found == processes_.end()) return all;
  for (const RuntimeState& state : found->second.attachments.runtimes) {
    if (!state.attachment) continue;
    const auto loads = state.has_carriers_to_find ? Failed() : state.attachment->read_loads();
    if (!loads) return Failed();
    std::ranges::copy(*loads, std::back_inserter(all));
  }
  return all;
}

std::vector<ProcessStatus> ProcessTable::list_traced() const {
  std::vector<ProcessStatus> traced;
  for (const auto& [pid, process] : processes_) {
    // Of several runtimes, the last in the list gives the process its label.
    std::optional<RuntimeKind> label;
    for (std::size_t kind = 0; kind < RUNTIME_COUNT; ++kind) {
      const auto& attachment = process.attachments.runtimes.at(kind).attachment;
      if (attachment && !(label && attachment->is_dormant())) label = static_cast<RuntimeKind>(kind);
    }
    if (label && process.has_begun)
      traced.push_back({.pid = pid, .name = process.name, .runtime = *label, .identity = process.identity});
  }
  return traced;
}

std::vector<ProcessStatus> ProcessTable::list_untraceable() const {
  std::vector<ProcessStatus> untraceable;
  for (const auto& [pid, process] : processes_) {
    const auto runtime = process.attachments.untraceable();
    if (!runtime || (process.has_begun && process.attachments.has_any())) continue;
    untraceable.push_back({.pid = pid,
                           .name = process.name,
                           .runtime = static_cast<RuntimeKind>(*runtime),
                           .identity = process.identity,
                           .why_untraceable = process.attachments.runtimes.at(*runtime).problem,
                           .verdict = Verdict::unknown});
  }
  return untraceable;
}

void ProcessTable::count(Summary& summary) const {
  summary.processes = traced_;
  attacher_.count(summary);
}

}  // namespace pintrace
