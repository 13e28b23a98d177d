#pragma once

#include "runtimes/descriptor/descriptor.hpp"

namespace pintrace::hotspot {

extern const RuntimeDescriptor kDescriptor;
extern const SchedulerDescriptor kVirtualThreads;
extern const SchedulerDescriptor kNetty;

std::string advice_on_virtual_thread(const Event& event);
std::string advice_on_netty(const Event& event);

}  // namespace pintrace::hotspot
