#pragma once

#include <array>
#include <set>

#include "model/summary.hpp"
#include "runtimes/runtime.hpp"

namespace pintrace {

// How one runtime stands in one process.
struct RuntimeState {
  enum class Stage {
    settled,   // attached, or not there
    starting,  // to be asked again at every turn
    failed,    // to be tried again at `retry_at`
    refused    // it has nothing to trace
  };

  std::unique_ptr<Attachment> attachment;
  Stage stage = Stage::settled;
  bool has_carriers_to_find = false;
  int searches = 0;  // for carriers, in a row, that were not complete
  Nanos next_search{};
  int failures = 0;
  Nanos retry_at{};
  Nanos starting_since{};
  std::string problem;  // why it cannot be traced now
};

// The runtimes of one process, by `enum capture_runtime`.
struct Attachments {
  std::array<RuntimeState, RUNTIME_COUNT> runtimes;
  bool is_new = false;  // it started while we traced, so every event of its is owed
  bool counted_missed = false;
  bool counted_skipped = false;

  [[nodiscard]] std::size_t count() const;
  [[nodiscard]] bool has_any() const { return count() > 0; }
  [[nodiscard]] bool has_any_awake() const;
  [[nodiscard]] bool is_inherited() const;
  [[nodiscard]] bool has_work_left() const;
  // The first runtime that has a problem.
  [[nodiscard]] std::optional<std::size_t> untraceable() const;
  // The oldest runtime that is starting has been since then.
  [[nodiscard]] std::optional<Nanos> starting_since() const;
};

// Attaches the runtimes that processes have, tries again where that fails, and counts each gap that it
// leaves.
class Attacher {
 public:
  // What has changed since the last call for a process.
  enum class Occasion { time_passed, code_changed };

  // A runtime that takes longer to start is not about to.
  static constexpr std::chrono::seconds kLongestStart{5};

  // One who watches a host must hear of each process that is not traced, such as a JVM that is too old to
  // have virtual threads. A build that runs such a JVM hides no pin by that.
  Attacher(const Runtimes& runtimes, Kernel& kernel, bool watches_host)
      : runtimes_(runtimes), kernel_(kernel), watches_host_(watches_host) {}

  // The first runtime that the view's open files have.
  [[nodiscard]] std::optional<std::size_t> runtime_in(const ProcessView& process) const;

  // With `strict`, it throws instead of trying again later.
  void attach(const ProcessView& process, const std::string& name, Attachments& attachments,
              Occasion occasion, bool strict);
  // For a process that has had an event, and whose carriers the kernel therefore knows. Never throws.
  void attach_for_event(const ProcessView& process, RuntimeState& state, std::size_t runtime);
  void find_carriers(Pid pid, RuntimeState& state);
  void note_missed(Pid pid, const std::string& name, Attachments& attachments);
  void note_skipped(Pid pid, const std::string& name, Attachments& attachments, const std::string& why);
  // For a mapped file that cannot be opened, and that may be a runtime's.
  void note_unreadable(Pid pid, const std::string& name, Attachments& attachments, const MapEntry& entry);

  void count(Summary& summary) const;

 private:
  // Returns whether events may have been missed.
  bool advance(const ProcessView& process, RuntimeState& state, Runtime& runtime, Occasion occasion);
  [[nodiscard]] bool is_wanted(const Runtime& runtime) const;
  void note_build(const Attachment& attachment);
  void note_failure(Pid pid, const std::string& name, Attachments& attachments, RuntimeState& state,
                    const Error& error);
  // The same words are not said for every process.
  void say_once(const std::string& about, const std::string& text);

  const Runtimes& runtimes_;
  Kernel& kernel_;
  bool watches_host_;
  std::set<std::string> said_;
  std::vector<RuntimeBuild> builds_;
  std::uint64_t skipped_ = 0;
  std::uint64_t missed_ = 0;
};

}  // namespace pintrace
