#include "session/process_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "runtimes/nothing_to_trace.hpp"
#include "system/process/proc.hpp"
#include "system/process/vdso.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kLongestStart = 5s;

// Its memory goes first, and then reads as zeros.
bool is_dying(Pid pid) { return read_executable_maps(pid).value_or(std::vector<MapEntry>()).empty(); }

}  // namespace

void ProcessTable::count(Process& process) {
  if (!std::exchange(process.counted, true)) ++traced_;
}

void ProcessTable::add_mapping(Pid pid, Process& process, const MapEntry& entry, Nanos time, bool strict) {
  Mapping mapping{entry.start, entry.end, 0, files_.open(pid, entry), time};
  const auto bias = mapping.file ? mapping.file->load_bias(entry) : std::nullopt;
  mapping.bias = bias.value_or(0);
  if (!bias) mapping.file = nullptr;
  process.space = process.space->with(mapping);
  if (mapping.file) attach(pid, process, mapping, strict);
}

void ProcessTable::note_missed(Pid pid, const Process& process) {
  if (scope_.kind != Scope::descendants) return;
  ++missed_;
  notice(
      fmt::format("attached too late to pid {} ({}), so its first events may be missing", pid, process.name));
}

bool ProcessTable::is_in_scope(Pid pid, Process& process) const {
  if (scope_.cgroup && !process.in_cgroup) process.in_cgroup = scope_.cgroup->contains(pid);
  return process.in_cgroup.value_or(true);
}

void ProcessTable::attach(Pid pid, Process& process, const Mapping& mapping, bool strict) {
  if (!attaching_ || !is_in_scope(pid, process)) return;
  for (std::size_t kind = 0; kind < runtimes_.size(); ++kind) {
    try {
      Attachment attachment = runtimes_[kind]->attach(pid, *process.space, mapping);
      if (attachment.starting && has_exited(try_open_process(pid))) {
        note_missed(pid, process);
      } else if (attachment.starting) {
        starting_.emplace_back(pid, mapping);
      }
      if (!attachment.decoder) continue;
      if (attachment.late) note_missed(pid, process);
      process.decoders.at(kind) = std::move(attachment.decoder);
      process.namespace_pid = find_namespace_pid(pid);
      if (const auto vdso = find_vdso(pid)) process.space = process.space->with(*vdso);
      count(process);
    } catch (const Error& error) {
      if (strict) throw;
      const bool hides_events = dynamic_cast<const NothingToTrace*>(&error) == nullptr;
      if (is_dying(pid)) {
        if (hides_events) note_missed(pid, process);
      } else if (refused_.insert(mapping.file->id).second) {
        skipped_ += hides_events ? 1 : 0;
        notice(fmt::format("skipping pid {} ({}): {}", pid, process.name, error.what()));
      }
    }
  }
}

void ProcessTable::retry_starting(bool strict) {
  for (const auto& [pid, mapping] : std::exchange(starting_, {})) {
    const auto found = processes_.find(pid);
    if (found == processes_.end()) {
      note_missed(pid, Process{.name = "java", .decoders = {}});
    } else if (const Mapping* still = found->second.space->find(mapping.start);
               still != nullptr && still->mapped_at == mapping.mapped_at) {
      attach(pid, found->second, mapping, strict);
    }
  }
}

bool ProcessTable::has_fresh_start() const {
  return std::ranges::any_of(
      starting_, [](const auto& entry) { return monotonic_now() - entry.second.mapped_at < kLongestStart; });
}

bool ProcessTable::read(Pid pid, bool strict) {
  const Nanos now = monotonic_now();
  const auto maps = read_executable_maps(pid);
  if (!maps) return false;
  Process& process = processes_[pid];
  process.name = process_name(pid);
  process.known_since = now;
  process.in_cgroup.reset();
  process.space = std::make_shared<const AddressSpace>();
  for (const MapEntry& entry : *maps) add_mapping(pid, process, entry, now, strict);
  return true;
}

void ProcessTable::require(Pid pid) {
  if (!read(pid, /*strict=*/true)) throw system_error(fmt::format("read the mappings of process {}", pid));
  while (!processes_[pid].counted && has_fresh_start()) {
    std::this_thread::sleep_for(1ms);
    retry_starting(/*strict=*/true);
  }
  if (processes_[pid].counted) return;
  throw Error(fmt::format(
      "process {} ({}) has no pintrace probes and no running JVM; check the pid, or use -a to find the "
      "processes that can be traced",
      pid, processes_[pid].name));
}

void ProcessTable::load(Pid pid) {
  if (pid != static_cast<Pid>(getpid())) read(pid, /*strict=*/false);
}

void ProcessTable::apply(const ProcessChange& change) {
  using Kind = ProcessChange::Kind;
  const auto found = processes_.find(change.pid);
  Process* process = found != processes_.end() ? &found->second : nullptr;
  if (process != nullptr && change.kind == Kind::leader_exited) process->leader_exited = true;
  if (change.pid == 0 || (process != nullptr && change.time < process->known_since)) return;

  if (change.kind == Kind::forked) {
    const auto parent = processes_.find(change.parent);
    if (scope_.kind != Scope::listed && parent != processes_.end()) {
      const Process& from = parent->second;
      processes_[change.pid] = Process{from.name, from.space, from.decoders, change.time};
    } else if (scope_.kind == Scope::everything) {
      processes_[change.pid] = Process{.name = {}, .decoders = {}, .known_since = change.time};
    } else {
      processes_.erase(change.pid);  // the pid is someone else's now
    }
  } else if (process != nullptr && change.kind == Kind::executed) {
    *process =
        Process{.name = change.name, .decoders = {}, .known_since = change.time, .counted = process->counted};
  } else if (process != nullptr && change.kind == Kind::mapped) {
    process->mapped_lately = true;
    add_mapping(change.pid, *process, change.entry, change.time, /*strict=*/false);
  }
}

std::vector<ProcessCheck> ProcessTable::make_checks(bool maps_too) {
  std::vector<ProcessCheck> checks;
  for (auto& [pid, process] : processes_) {
    if (maps_too && process.in_cgroup == false && scope_.cgroup->contains(pid)) read(pid, /*strict=*/false);
    if ((process.leader_exited || maps_too) && has_exited(try_open_process(pid))) {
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
  if (check.maps) {
    Process& process = found->second;
    process.space = process.space->pruned(*check.maps, check.time);
    // Code that was loaded on the way may be unloaded at any time.
    process.mapped_lately = process.counted;
  } else {
    processes_.erase(found);
  }
}

const Process* ProcessTable::find(Pid pid) const {
  const auto found = processes_.find(pid);
  return found != processes_.end() ? &found->second : nullptr;
}

Context ProcessTable::context_of(const capture_header& header) {
  if (!processes_.contains(header.pid)) load(header.pid);
  Process& process = processes_[header.pid];
  if (!process.counted) process.namespace_pid = find_namespace_pid(header.pid);
  count(process);
  auto& decoder = process.decoders.at(header.runtime);
  if (!decoder) decoder = runtimes_[header.runtime]->decoder_for_strangers();
  return {process.space, decoder, process.name, process.namespace_pid};
}

std::pair<RuntimeKind, Context> ProcessTable::main_context_of(Pid pid) {
  const Process& process = processes_[pid];
  const auto carriers_of = [&](const std::shared_ptr<Decoder>& decoder) {
    std::uint64_t carriers = decoder ? 1 : 0;
    for (const Load& load : decoder ? decoder->read_loads(LiveMemory(pid)) : std::vector<Load>())
      carriers += load.carriers;
    return carriers;
  };
  const auto* main = std::ranges::max_element(process.decoders, {}, carriers_of);
  return {static_cast<RuntimeKind>(main - process.decoders.data()),
          {process.space, *main, process.name, process.namespace_pid}};
}

void ProcessTable::look_again(Pid pid) {
  for (const auto& runtime : runtimes_) runtime->look_again(pid, *processes_[pid].space);
}

std::vector<Load> ProcessTable::read_loads(Pid pid) {
  std::vector<Load> loads;
  const auto found = processes_.find(pid);
  if (found == processes_.end()) return loads;
  for (const auto& decoder : found->second.decoders) {
    if (decoder) std::ranges::copy(decoder->read_loads(LiveMemory(pid)), std::back_inserter(loads));
  }
  return loads;
}

std::vector<ProcessStatus> ProcessTable::list_traced() const {
  std::vector<ProcessStatus> traced;
  for (const auto& [pid, process] : processes_) {
    const auto& [green, hotspot] = process.decoders;
    if (process.counted && (green || hotspot))
      traced.push_back(
          {.pid = pid, .name = process.name, .runtime = hotspot ? RuntimeKind::hotspot : RuntimeKind::green});
  }
  return traced;
}

}  // namespace pintrace
