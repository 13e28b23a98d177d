// What the tracer needs from each kind of runtime that it can trace.
#pragma once

#include <memory>
#include <optional>

#include "capture/capture.hpp"
#include "capture/links.hpp"
#include "model/event.hpp"
#include "symbols/symbolizer.hpp"
#include "target/address_space.hpp"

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
};

struct Attachment {
  std::shared_ptr<Decoder> decoder;  // null if the file does not hold the runtime
  bool starting = false;             // ...or if it does, but is not ready: ask again soon
};

// Recognizes a runtime in the files that processes map, and attaches to it.
class Runtime {
 public:
  virtual ~Runtime() = default;

  [[nodiscard]] virtual capture_runtime kind() const = 0;
  [[nodiscard]] virtual bool reports(EventType type) const = 0;
  // Throws if the file holds this runtime, but it cannot be traced.
  virtual Attachment attach(Pid pid, const Mapping& mapping) = 0;
  // For an event from a process that we know nothing of; null if that cannot be decoded.
  [[nodiscard]] virtual std::shared_ptr<Decoder> decoder_for_strangers() const = 0;
  // Gives up the attachments.
  virtual Links take_links() = 0;
};

// An event with all that the kernel knows of it.
Event event_from_header(const capture_header& header);

}  // namespace pintrace
