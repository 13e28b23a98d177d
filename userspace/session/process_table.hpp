#pragma once

#include <array>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "session/report.hpp"
#include "system/process/control_group.hpp"
#include "system/process/process_watcher.hpp"

namespace pintrace {

struct Process {
  std::string name;
  std::shared_ptr<const AddressSpace> space = std::make_shared<const AddressSpace>();
  std::array<std::shared_ptr<Decoder>, RUNTIME_COUNT> decoders;
  Nanos known_since{};  // older changes are already reflected
  bool counted = false;
  bool leader_exited = false;
  bool mapped_lately = false;
  std::optional<Pid> namespace_pid{};
  std::optional<bool> in_cgroup{};  // asked once it matters
};

// What /proc showed at `time`. It takes its turn among the events, like a ProcessChange.
struct ProcessCheck {
  Pid pid = 0;
  Nanos time{};
  std::optional<std::vector<MapEntry>> maps;  // none: the process is gone
};

struct Scope {
  enum Kind { listed, descendants, everything };

  Kind kind = listed;
  std::optional<ControlGroup> cgroup;  // narrows `everything`
};

// The processes in scope, as of the point that the timeline has reached. It attaches each runtime that it
// finds in them.
class ProcessTable {
 public:
  // The runtimes are in the order of their kinds.
  ProcessTable(const Scope& scope, std::span<const std::unique_ptr<Runtime>> runtimes)
      : scope_(scope), runtimes_(runtimes) {}

  // Reads a process from /proc. Throws unless it has a runtime that could be attached.
  void require(Pid pid);
  // The same, for a process that need not have one.
  void load(Pid pid);

  void apply(const ProcessChange& change);
  void apply(const ProcessCheck& check);
  // Looks up processes that may be gone, and with `maps_too` those that may have unloaded code.
  std::vector<ProcessCheck> make_checks(bool maps_too);

  // Tries again to attach the runtimes that were still starting.
  void retry_starting(bool strict = false);
  // Whether one was mapped so lately that every millisecond counts.
  [[nodiscard]] bool has_fresh_start() const;
  void stop_attaching() { attaching_ = false; }

  // Null if it is not in scope.
  [[nodiscard]] const Process* find(Pid pid) const;
  // For a process that has had an event.
  Context context_of(const capture_header& header);
  // For a dump: of the runtime whose schedulers have the most carriers.
  std::pair<RuntimeKind, Context> main_context_of(Pid pid);
  void look_again(Pid pid);
  std::vector<Load> read_loads(Pid pid);
  // Those that are alive, with their names alone.
  [[nodiscard]] std::vector<ProcessStatus> list_traced() const;

  [[nodiscard]] std::uint64_t traced() const { return traced_; }
  // Launched processes that we came to too late.
  [[nodiscard]] std::uint64_t missed() const { return missed_; }
  // Runtimes that were found but could not be traced.
  [[nodiscard]] std::uint64_t skipped() const { return skipped_; }

 private:
  bool read(Pid pid, bool strict);
  void add_mapping(Pid pid, Process& process, const MapEntry& entry, Nanos time, bool strict);
  void attach(Pid pid, Process& process, const Mapping& mapping, bool strict);
  void count(Process& process);
  void note_missed(Pid pid, const Process& process);
  bool is_in_scope(Pid pid, Process& process) const;

  const Scope& scope_;
  std::span<const std::unique_ptr<Runtime>> runtimes_;
  FileRegistry files_;
  std::unordered_map<Pid, Process> processes_;
  std::vector<std::pair<Pid, Mapping>> starting_;
  std::set<FileId> refused_;
  std::uint64_t traced_ = 0;
  std::uint64_t skipped_ = 0;
  std::uint64_t missed_ = 0;
  bool attaching_ = true;
};

}  // namespace pintrace
