#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/summary.hpp"
#include "session/monitor/dump_request.hpp"
#include "session/processes/attacher.hpp"
#include "session/processes/context.hpp"
#include "system/kernel/capture_source.hpp"
#include "system/process/control_group.hpp"

namespace pintrace {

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

// The processes in scope, as of the point that the timeline has reached, with their code and their runtimes.
// Only a traced process keeps its files open. Any other keeps at most the file of its runtime.
class ProcessTable {
 public:
  // With `gives_verdicts`, processes are accounted for as on a whole host, whatever the scope.
  ProcessTable(Scope scope, const Runtimes& runtimes, CaptureSource& kernel, bool gives_verdicts = false)
      : scope_(std::move(scope)),
        runtimes_(runtimes),
        kernel_(kernel),
        attacher_(runtimes, kernel, gives_verdicts || scope_.kind == Scope::everything) {}

  // Reads a process from /proc. Throws unless it has a runtime that could be attached.
  void require(Pid pid);
  // The same, for a process that need not have one.
  void load(Pid pid);
  // For when news of processes has been lost.
  void reload();

  void apply(const ProcessChange& change);
  void apply(const ProcessCheck& check);
  // Looks up processes that may be gone, and with `maps_too` those that may have unloaded code.
  std::vector<ProcessCheck> make_checks(bool maps_too);

  // Goes on with the runtimes that were starting, whose attach has failed or is not complete, or that have
  // news.
  void retry();
  // Whether one was mapped so lately that every millisecond counts.
  [[nodiscard]] bool has_fresh_start() const;
  void stop_attaching() { attaching_ = false; }

  [[nodiscard]] bool is_traced(Pid pid) const;
  // These two are for a process that has had an event.
  Context context_of(const capture_header& header);
  Attachment* attachment_of(const capture_header& header);
  // Of the runtime whose schedulers have the most carriers, without what the kernel has seen. Nothing if the
  // process has none.
  std::optional<DumpRequest> begin_dump(Pid pid);
  // Tells the kernel of the announced pins that are open now. For a dump, which attaches no probes.
  void read_pins_again(Pid pid);
  // It fails too while some carriers have yet to be found.
  Read<std::vector<Load>> read_loads(Pid pid);
  // Those that are alive, with only who they are.
  [[nodiscard]] std::vector<ProcessStatus> list_traced() const;
  // Those that have a runtime and cannot be traced, with the verdict `unknown`.
  [[nodiscard]] std::vector<ProcessStatus> list_untraceable() const;

  void count(Summary& summary) const;

 private:
  struct Process {
    std::string name;
    std::shared_ptr<const AddressSpace> space = std::make_shared<const AddressSpace>();
    Attachments attachments{};
    Nanos known_since{};  // older changes are already reflected
    bool counted = false;
    bool has_begun = false;  // its present program is traced
    bool leader_exited = false;
    bool mapped_lately = false;
    bool lacks_mappings = false;   // they were not kept while it was outside the control group
    bool lacks_files = false;      // for want of descriptors
    bool is_untried_fork = false;  // of a process that cannot be traced
    std::optional<Pid> namespace_pid{};
    std::shared_ptr<const Identity> identity = nullptr;
    std::optional<bool> in_cgroup{};  // asked once it matters
  };

  static ProcessView view_of(Pid pid, const Process& process);
  bool read(Pid pid, bool strict);
  void read_mappings(Pid pid, Process& process);
  void set_mappings(Pid pid, Process& process, const std::vector<MapEntry>& maps, Nanos time);
  // These two return false if the file cannot be found.
  bool add_mapping(Pid pid, Process& process, const MapEntry& entry, Nanos time);
  bool open_file(Pid pid, Process& process, Mapping& mapping);
  void open_files(Pid pid, Process& process);
  void note_shortage(Pid pid, Process& process, std::optional<std::size_t> runtime);
  void note_if_leaderless(Pid pid, Process& process);
  void identify(Pid pid, Process& process) const;
  void apply_fork(const ProcessChange& fork);
  void apply_mapping(const ProcessChange& change, Process& process);
  void catch_up(Pid pid, Process& process);
  void attach(Pid pid, Process& process, Attacher::Occasion occasion, bool strict = false);
  void ask_for_news();
  void begin_tracing(Pid pid, Process& process);
  bool is_in_scope(Pid pid, Process& process) const;
  bool forget_if_outside(Pid pid, Process& process) const;
  void replace(Pid pid, std::optional<Process> with);
  void leave_old_program(const ProcessChange& exec, Process& process);

  Scope scope_;
  const Runtimes& runtimes_;
  CaptureSource& kernel_;
  Attacher attacher_;
  FileRegistry files_;
  std::unordered_map<Pid, Process> processes_;
  std::set<Pid> attached_;
  std::set<Pid> unfinished_;  // those whose attachments have work left
  std::uint64_t traced_ = 0;
  std::uint64_t epochs_ = 0;
  bool attaching_ = true;
};

}  // namespace pintrace
