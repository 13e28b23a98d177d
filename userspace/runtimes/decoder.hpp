// What the tracer needs from each kind of runtime that it can trace.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "model/event.hpp"
#include "runtimes/thread_reader.hpp"
#include "system/kernel/capture.hpp"
#include "system/kernel/links.hpp"
#include "system/process/address_space.hpp"
#include "system/symbols/symbolizer.hpp"

namespace pintrace {

// Reads one runtime's state in one process.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Copies from the live process what the kernel would copy at the event's end. Returns false if the event is
  // no longer open. Called by the capturing thread.
  [[nodiscard]] virtual bool copy_open_event(Capture& capture, const Memory& live) const = 0;

  // Adds the runtime's side to an event that has its times. Called by the decoding thread.
  virtual void decode(const Capture& capture, const AddressSpace& space, Symbolizer& symbolizer,
                      Event& event) = 0;
  // Of each scheduler. Called by the capturing thread.
  [[nodiscard]] virtual std::vector<Load> read_loads(const Memory& live) = 0;
  // For one dump. Called by the decoding thread; the arguments outlive the result.
  [[nodiscard]] virtual std::unique_ptr<ThreadReader> read_threads(const Memory& live,
                                                                   const AddressSpace& space,
                                                                   Symbolizer& symbolizer) = 0;
};

struct Attachment {
  std::shared_ptr<Decoder> decoder;  // null if the file does not hold the runtime
  bool starting = false;             // ...or if it does, but is not ready: ask again soon
  bool late = false;                 // it may have had events already
};

// Recognizes a runtime in the files that processes map, and attaches to it.
class Runtime {
 public:
  virtual ~Runtime() = default;

  // Throws if the file holds this runtime, but it cannot be traced.
  virtual Attachment attach(Pid pid, const AddressSpace& space, const Mapping& mapping) = 0;
  // For an event from a process that we know nothing of; null if that cannot be decoded.
  [[nodiscard]] virtual std::shared_ptr<Decoder> decoder_for_strangers() const = 0;
  // Whether names can be read only from the live process, so that an event is best decoded before it ends.
  [[nodiscard]] virtual bool needs_previews() const { return false; }
  // Takes the monitor events that are open at `until` in the processes that `of` accepts, and that no scan
  // lists.
  virtual std::vector<Capture> take_open_waits(const std::function<bool(Pid)>& /*of*/, Nanos /*until*/) {
    return {};
  }
  // Tells the kernel of the pins that are open now. For a dump, which attaches no probes.
  virtual void look_again(Pid /*pid*/, const AddressSpace& /*space*/) {}
  // Drops what is attached to that process alone, so that it can be attached anew.
  virtual void forget(Pid /*pid*/) {}
  // Detaches from what no process has mapped for a while.
  virtual void release_unused() {}
  // Gives up the attachments.
  virtual Links take_links() { return {}; }
};

// An event with all that the kernel knows of it.
Event event_from_header(const capture_header& header);
// For an event that has its operation and its classes.
std::string reason_of(const Event& event);

}  // namespace pintrace
