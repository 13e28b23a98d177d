#include "runtimes/list/all_runtimes.hpp"

#include "runtimes/green/green_runtime.hpp"
#include "runtimes/hotspot/hotspot_runtime.hpp"
#include "runtimes/python/python_runtime.hpp"

namespace pintrace {

static_assert(RUNTIME_GREEN == static_cast<int>(RuntimeKind::green) &&
              RUNTIME_HOTSPOT == static_cast<int>(RuntimeKind::hotspot) &&
              RUNTIME_PYTHON == static_cast<int>(RuntimeKind::python) &&
              RUNTIME_COUNT == kRuntimeNames.size());

Runtimes all_runtimes() {
  Runtimes runtimes(RUNTIME_COUNT);
  runtimes[RUNTIME_GREEN] = std::make_unique<green::GreenRuntime>();
  runtimes[RUNTIME_HOTSPOT] = std::make_unique<hotspot::HotspotRuntime>();
  runtimes[RUNTIME_PYTHON] = std::make_unique<python::PythonRuntime>();
  return runtimes;
}

}  // namespace pintrace
