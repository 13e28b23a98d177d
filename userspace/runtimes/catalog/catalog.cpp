#include "runtimes/catalog/catalog.hpp"

#include "runtimes/green/descriptor/green_descriptor.hpp"
#include "runtimes/hotspot/descriptor/hotspot_descriptor.hpp"
#include "runtimes/python/descriptor/python_descriptor.hpp"

namespace pintrace {

const RuntimeDescriptor& descriptor_of(RuntimeKind runtime) {
  static constexpr std::array kAll{&green::kDescriptor, &hotspot::kDescriptor, &python::kDescriptor};
  static_assert(kAll.size() == kRuntimeNames.size());
  return *kAll.at(static_cast<std::size_t>(runtime));
}

const SchedulerDescriptor& descriptor_of(SchedulerKind scheduler) {
  static constexpr std::array kAll{&green::kScheduler, &hotspot::kVirtualThreads, &hotspot::kNetty,
                                   &python::kAsyncio};
  static_assert(kAll.size() == kSchedulerNames.size());
  return *kAll.at(static_cast<std::size_t>(scheduler));
}

}  // namespace pintrace
