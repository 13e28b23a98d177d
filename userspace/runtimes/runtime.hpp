// What the tracer needs from each kind of runtime that it can trace.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "model/runtime_build.hpp"
#include "runtimes/decoder.hpp"
#include "runtimes/thread_reader.hpp"
#include "system/kernel/kernel.hpp"

namespace pintrace {

// A process as of one moment.
struct ProcessView {
  Pid pid = 0;
  std::shared_ptr<const AddressSpace> space;
  std::shared_ptr<const Memory> live;
};

struct FoundCarriers {
  std::vector<CarrierSeed> seeds;
  bool complete = true;  // otherwise, register these and ask again
};

// One runtime in one process. For the capture thread. Its destructor detaches what is for that process alone.
class Attachment {
 public:
  virtual ~Attachment() = default;

  // Comes after the attach, and whenever the process has mapped more code. Returns whether that may have
  // brought carriers. Throws if some of it has this runtime and cannot be traced.
  virtual bool add_code(const ProcessView& /*process*/) { return false; }
  // Whether events may have ended before the kernel watched for them.
  [[nodiscard]] virtual bool is_late() const = 0;
  // What this runtime's tracing has to do without, each as the end of a sentence.
  [[nodiscard]] virtual std::vector<std::string> limits() const { return {}; }
  [[nodiscard]] virtual std::optional<RuntimeBuild> build() const { return std::nullopt; }
  // The main class or the script, without its arguments. Empty if there is none, or it cannot be read.
  [[nodiscard]] virtual std::string program() const { return {}; }

  // The carriers as they are now, for the kernel, which sees only what happens after the attach.
  virtual FoundCarriers find_carriers() = 0;
  // Whether there may be new ones that the kernel cannot tell by itself. It is asked at every turn.
  virtual bool has_news() { return false; }
  // Whether it has had nothing to schedule so far, like most Python programs. It then counts as not traced.
  [[nodiscard]] virtual bool is_dormant() const { return false; }
  // Whether a forked child needs an attachment of its own.
  [[nodiscard]] virtual bool survives_fork() const { return false; }
  // Of each scheduler.
  virtual Read<std::vector<Load>> read_loads() = 0;
  // Copies from the live process what the kernel would copy at the event's end. Returns false if the event is
  // no longer open.
  [[nodiscard]] virtual bool copy_open_event(Capture& capture) = 0;
  // Of an open pin that has just been copied: the descriptor that it waits on.
  [[nodiscard]] virtual std::optional<int> awaited_descriptor(const Capture& capture) = 0;
  // The copy that find_carriers() made of a wait that ends with CAPTURE_NO_COPY, or null.
  [[nodiscard]] virtual const Capture* first_copy_of(const capture_header& /*header*/) const {
    return nullptr;
  }

  [[nodiscard]] virtual std::shared_ptr<Decoder> decoder() = 0;
  // It shares nothing that changes with the attachment, and may outlive it.
  [[nodiscard]] virtual std::unique_ptr<ThreadReader> thread_reader(const ProcessView& process) const = 0;
};

enum class Match { no, starting, yes };

// The refusal of a runtime that has nothing to trace, so that skipping it hides nothing.
class NothingToTrace : public Error {
 public:
  using Error::Error;
};

// One kind of runtime. For the capture thread.
class Runtime {
 public:
  virtual ~Runtime() = default;

  // It has no effect on the process or the kernel. `yes` does not promise that attach() will succeed.
  [[nodiscard]] virtual Match recognize(const ProcessView& process) const = 0;
  // Throws if the process has this runtime, but it cannot be traced.
  virtual std::unique_ptr<Attachment> attach(const ProcessView& process, Kernel& kernel) = 0;

  // The main class or the script, if the command line is that of its launcher.
  [[nodiscard]] virtual std::string program_in(std::span<const std::string> /*command*/) const { return {}; }
  [[nodiscard]] virtual bool has_only_loops() const { return false; }
  // Whether a file of that name means that the process has, or is about to have, a layout to store.
  [[nodiscard]] virtual bool foretells_layout(const MapEntry& /*entry*/) const { return false; }
  // Whether a process that has exited with that file may have had events.
  [[nodiscard]] virtual bool foretells_events(const MapEntry& entry) const { return foretells_layout(entry); }
  // For an event from a process that we know nothing of; null if that cannot be decoded.
  [[nodiscard]] virtual std::shared_ptr<Decoder> fallback_decoder() const { return nullptr; }
  // For native frames that have got their names afterwards: marks those that are its own. Returns how many of
  // the innermost to drop.
  virtual std::size_t polish(std::span<Frame> /*frames*/, const Event& /*event*/) const { return 0; }

  // Probes belong to files, and outlive attachments, so a program that is run again has no gap. These drop
  // the probes that are for one process alone, that no process has used for a while, and all of them.
  virtual void forget(Pid /*pid*/) {}
  virtual void release_unused() {}
  virtual void detach() {}
};

// In the order of `enum capture_runtime`.
using Runtimes = std::vector<std::unique_ptr<Runtime>>;

}  // namespace pintrace
