#include "session/process_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kLongestStart = 5s;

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

void ProcessTable::attach(Pid pid, Process& process, const Mapping& mapping, bool strict) {
  if (!attaching_) return;
  for (const auto& runtime : runtimes_) {
    try {
      Attachment attachment = runtime->attach(pid, mapping);
      if (attachment.starting) starting_.emplace_back(pid, mapping);
      if (!attachment.decoder) continue;
      process.decoders.at(runtime->kind()) = std::move(attachment.decoder);
      seen_.insert(runtime.get());
      count(process);
    } catch (const Error& error) {
      if (strict) throw;
      if (has_exited(try_open_process(pid)) || !refused_.insert(mapping.file->id).second) continue;
      notice(fmt::format("skipping pid {} ({}): {}", pid, process.name, error.what()));
    }
  }
}

void ProcessTable::retry_starting(bool strict) {
  for (const auto& [pid, mapping] : std::exchange(starting_, {})) {
    const auto found = processes_.find(pid);
    const Mapping* still = found != processes_.end() ? found->second.space->find(mapping.start) : nullptr;
    if (still != nullptr && still->mapped_at == mapping.mapped_at)
      attach(pid, found->second, mapping, strict);
  }
}

bool ProcessTable::has_fresh_start() const {
  return std::ranges::any_of(
      starting_, [](const auto& entry) { return monotonic_now() - entry.second.mapped_at < kLongestStart; });
}

bool ProcessTable::can_report(EventType type) const {
  return std::ranges::any_of(seen_, [&](const Runtime* runtime) { return runtime->reports(type); });
}

bool ProcessTable::read(Pid pid, bool strict) {
  const Nanos now = monotonic_now();
  const auto maps = read_executable_maps(pid);
  if (!maps) return false;
  Process& process = processes_[pid];
  process.name = process_name(pid);
  process.known_since = now;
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
    if (scope_ != Scope::listed && parent != processes_.end()) {
      const Process& from = parent->second;
      processes_[change.pid] = Process{from.name, from.space, from.decoders, change.time};
    } else if (scope_ == Scope::everything) {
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

std::pair<std::shared_ptr<const AddressSpace>, std::shared_ptr<Decoder>> ProcessTable::context_of(
    const capture_header& header) {
  if (!processes_.contains(header.pid)) load(header.pid);
  Process& process = processes_[header.pid];
  count(process);
  auto& decoder = process.decoders.at(header.runtime);
  for (const auto& runtime : runtimes_) {
    if (!decoder && runtime->kind() == header.runtime) decoder = runtime->decoder_for_strangers();
  }
  return {process.space, decoder};
}

}  // namespace pintrace
