#include "runtimes/python/python_decoder.hpp"

#include "runtimes/event_basics.hpp"
#include "runtimes/python/descriptor/python_descriptor.hpp"

namespace pintrace::python {
namespace {

// The kernel cannot copy a page that the process has yet to touch, such as one with the names in a module
// that is built in. Those never change, so they are read afterwards.
class CaptureThenLive final : public Memory {
 public:
  CaptureThenLive(const Memory& capture, const Memory& live) : capture_(capture), live_(live) {}

  [[nodiscard]] std::size_t read_some(Address address, std::span<std::byte> into) const override {
    const std::size_t size = capture_.read_some(address, into);
    return size == into.size() ? size : std::max(size, live_.read_some(address, into));
  }

 private:
  const Memory& capture_;
  const Memory& live_;
};

// The collector runs in whichever line happens to allocate, so that line is not to blame.
void blame_collector(Stack& stack) {
  for (Frame& frame : stack.frames) frame.origin = FrameOrigin::runtime;
  stack.frames.insert(stack.frames.begin(),
                      {std::string(kCollectorFrame), {}, 0, {}, 0, FrameOrigin::runtime, Language::python});
}

void name_operation(const capture_header& header, Event& event) {
  if (header.operation == OPERATION_GLOBAL_LOCK) {
    event.operation = Operation::gil;
  } else if (event.system_call.ends_with("nanosleep")) {
    event.operation = Operation::sleep;
  } else if (event.system_call == "futex") {
    event.operation = Operation::park;
  }
  event.reason = reason_of(event);
}

}  // namespace

ThreadName PythonDecoder::name_thread(const Interpreter& python, const Memory& capture, Address thread) {
  constexpr std::size_t kMostRemembered = 4096;
  const auto tid = capture.read<std::uint64_t>(thread + python.layout.own_tid);
  if (!tid) return {0, std::string(kUnreadable)};
  if (const auto known = thread_names_.find(*tid); known != thread_names_.end()) return {*tid, known->second};
  const PagedMemory paged(*live_);
  Objects objects(python, paged);
  const auto name = try_read([&] {
    const auto names = read_thread_names(objects);
    const auto found = names.find(capture.require(thread + python.offsets.pthread));
    // Its pthread id may have gone to a newer thread.
    return found != names.end() && paged.require(thread + python.layout.own_tid) == *tid ? found->second : "";
  });
  if (!name) return {*tid, ""};
  if (thread_names_.size() == kMostRemembered) thread_names_.clear();
  return {*tid, thread_names_[*tid] = *name};
}

void PythonDecoder::decode(const Capture& capture, const AddressSpace& /*space*/, Symbolizer& /*symbolizer*/,
                           Event& event) {
  const capture_header& header = capture.header;
  name_operation(header, event);
  event.stack = std::make_shared<const Stack>(Stack{{}, true});
  const std::optional<Interpreter> python = findings_->read();
  if (!python) return;
  const python_layout& layout = python->layout;
  const bool awaits_gil = event.operation == Operation::gil;
  const Address thread = awaits_gil ? header.thread : header.subject;
  Objects copied(*python, capture.memory);
  const Calls calls = read_calls(copied, thread);

  event.release = python->minor;
  event.thread = {header.thread_id, name_thread(*python, capture.memory, header.subject).name};
  if (!event.thread.name.empty() && event.thread.name != kUnreadable)
    event.os_thread.name = event.thread.name;
  if (awaits_gil) {
    event.lock = {"GIL", layout.gil, {}};
    if (thread != 0 && thread != header.subject)
      event.lock->owner = name_thread(*python, capture.memory, thread);
    // Nobody else has had it, so the loop has only waited for the mutex around it.
    if (!event.lock->owner) return;
  } else if (const auto task = try_read([&] { return find_running_task(copied, thread, calls); });
             task && *task) {
    event.thread = {(*task)->address,
                    try_read([&] { return name_of(copied, **task); }).value_or(std::string(kUnreadable))};
  }

  const CaptureThenLive names(capture.memory, *live_);
  Objects objects(*python, names);
  Stack stack = FrameNamer(objects).name(calls);
  if (capture.memory.read_or_zero<std::uint32_t>(layout.is_collecting) != 0 &&
      capture.memory.read<Address>(layout.gil + PY_GIL_OWNER) == thread && (awaits_gil || is_run(event.type)))
    blame_collector(stack);
  if (!last_stack_ || *last_stack_ != stack) last_stack_ = std::make_shared<const Stack>(std::move(stack));
  event.stack = last_stack_;
}

}  // namespace pintrace::python
