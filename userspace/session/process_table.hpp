#pragma once

#include <array>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "decode/decoder.hpp"
#include "target/address_space.hpp"
#include "target/process_watcher.hpp"

namespace pintrace {

struct Process {
  std::string name;
  std::shared_ptr<const AddressSpace> space = std::make_shared<const AddressSpace>();
  std::array<std::shared_ptr<Decoder>, RUNTIME_COUNT> decoders;
  Nanos known_since{};  // older changes are already reflected
  bool counted = false;
  bool leader_exited = false;
  bool mapped_lately = false;
};

// What /proc showed at `time`. It takes its turn among the events, like a ProcessChange.
struct ProcessCheck {
  Pid pid = 0;
  Nanos time{};
  std::optional<std::vector<MapEntry>> maps;  // none: the process is gone
};

enum class Scope { listed, descendants, everything };

// The processes in scope, as of the point that the timeline has reached. It attaches each runtime that it
// finds in them.
class ProcessTable {
 public:
  ProcessTable(Scope scope, std::span<const std::unique_ptr<Runtime>> runtimes)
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

  // For a process that has had an event. The decoder is null if its events cannot be decoded.
  std::pair<std::shared_ptr<const AddressSpace>, std::shared_ptr<Decoder>> context_of(
      const capture_header& header);

  [[nodiscard]] std::uint64_t traced() const { return traced_; }
  // Whether any runtime that was traced has such events.
  [[nodiscard]] bool can_report(EventType type) const;
  // Runtimes that were found but could not be traced.
  [[nodiscard]] std::uint64_t skipped() const { return refused_.size(); }

 private:
  bool read(Pid pid, bool strict);
  void add_mapping(Pid pid, Process& process, const MapEntry& entry, Nanos time, bool strict);
  void attach(Pid pid, Process& process, const Mapping& mapping, bool strict);
  void count(Process& process);

  Scope scope_;
  std::span<const std::unique_ptr<Runtime>> runtimes_;
  FileRegistry files_;
  std::unordered_map<Pid, Process> processes_;
  std::vector<std::pair<Pid, Mapping>> starting_;
  std::set<const Runtime*> seen_;
  std::set<FileId> refused_;
  std::uint64_t traced_ = 0;
  bool attaching_ = true;
};

}  // namespace pintrace
