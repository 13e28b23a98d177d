#include "runtimes/python/descriptor/python_descriptor.hpp"

#include "runtimes/descriptor/advising.hpp"

namespace pintrace::python {
namespace {

std::string advice_on_asyncio(const Event& event) {
  if (event.stack->frames.empty()) return {};
  if (event.stack->frames.front().function == kCollectorFrame)
    return "No one line is to blame: call gc.freeze() after start-up, or keep fewer objects alive.";
  if (event.operation == Operation::gil)
    return "No task is to blame: this thread keeps the GIL from the loop, so do its work in another process.";
  if (calls_into(event, "_find_and_load")) return "Import this module at start-up.";
  if (event.type == EventType::busy)
    return "Compute in another process, with run_in_executor and a ProcessPoolExecutor, or await "
           "asyncio.sleep(0) now and then.";
  if (event.operation == Operation::sleep && event.stack->frames.front().origin == FrameOrigin::own)
    return "Use await asyncio.sleep in place of time.sleep.";
  if (calls_into(event, "Future.result"))
    return "Await asyncio.wrap_future in place of result(): if the result needs this loop, it never comes.";
  if (event.operation == Operation::park && waits_in_own_code(event))
    return "Use asyncio's own locks and queues, or wait inside asyncio.to_thread.";
  return "Make this call inside asyncio.to_thread, or use a library that can be awaited.";
}

}  // namespace

const SchedulerDescriptor kAsyncio{
    .is_loop = true,
    .advise = &advice_on_asyncio,
    .way_to_scale = "run more processes",
    .advice_on_suspended_holder =
        "This task awaits while it holds a thread's lock, so the next to want that lock stops the loop: use "
        "asyncio.Lock."};

const RuntimeDescriptor kDescriptor{.noun = "the interpreter",
                                    .short_name = "Python",
                                    .pool = std::nullopt,
                                    .loop = SchedulerKind::asyncio,
                                    .has_tasks = true,
                                    .park_reason = "Waited for another thread",
                                    .yield_function = {},
                                    .advice_on_full_heap = {},
                                    .monitor_recheck = {}};

}  // namespace pintrace::python
