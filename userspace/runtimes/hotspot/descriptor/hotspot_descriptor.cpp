#include "runtimes/hotspot/descriptor/hotspot_descriptor.hpp"

namespace pintrace::hotspot {

const SchedulerDescriptor kVirtualThreads{.is_loop = false,
                                          .advise = &advice_on_virtual_thread,
                                          .way_to_scale = "add carriers",
                                          .advice_on_suspended_holder = {}};

const SchedulerDescriptor kNetty{.is_loop = true,
                                 .advise = &advice_on_netty,
                                 .way_to_scale = "spread the connections over more loops",
                                 .advice_on_suspended_holder = {}};

const RuntimeDescriptor kDescriptor{
    .noun = "the JVM",
    .short_name = "JDK",
    .pool = SchedulerKind::virtual_threads,
    .loop = SchedulerKind::netty,
    .has_tasks = false,
    .park_reason = "Parked",
    .yield_function = "java.lang.Thread.yield",
    .advice_on_full_heap = "The heap is too full for the work: see what fills it, or give it more with -Xmx.",
    .monitor_recheck = std::chrono::milliseconds(1200)};  // a second, and time to get a CPU

}  // namespace pintrace::hotspot
