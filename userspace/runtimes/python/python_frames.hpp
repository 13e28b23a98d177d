#pragma once

#include <map>

#include "model/event.hpp"
#include "runtimes/python/objects.hpp"

namespace pintrace::python {

// One call that is under way or suspended.
struct Call {
  Address frame = 0, code = 0, position = 0;

  bool operator==(const Call&) const = default;
};

struct Calls {
  std::vector<Call> innermost_first;
  bool is_whole = false;
  bool are_suspended = false;
};

// Of a PyThreadState, as far as they can be read.
Calls read_calls(const Objects& objects, Address thread);
// Throws ReadError.
Call read_call(const Objects& objects, Address frame);
// What a frame is working with, from the bottom of its stack up. A frame that is in the middle of a call into
// C does not say how far up that goes, so then the last ones may be stale. Throws ReadError.
std::vector<Address> read_operands(const Objects& objects, const Call& call);

// In units of two bytes from the start of its code.
std::uint32_t position_in_code(const Interpreter& python, const Call& call);

// Names calls. It remembers what it has read, so it is for one capture or one snapshot.
class FrameNamer {
 public:
  explicit FrameNamer(Objects& objects) : objects_(objects) {}

  // It is cut at the first call that cannot be read.
  Stack name(const Calls& calls);
  // The interpreter puts a frame of its own under a call to __init__, which a stack leaves out.
  bool is_hidden(const Call& call) { return code_at(call.code).frame.file == "__init__"; }

 private:
  struct Code {
    Frame frame;  // with the function's first line
    std::vector<std::uint8_t> lines;
  };

  const Code& code_at(Address address);

  Objects& objects_;
  std::map<Address, Code> codes_;
};

// The whole name of a library's or the runtime's module, as in "asyncio.locks". Empty for the program's own.
std::string module_of(const Frame& frame);
// Gives a frame the origin and the module that its file implies.
void mark_origin(Frame& frame);

}  // namespace pintrace::python
