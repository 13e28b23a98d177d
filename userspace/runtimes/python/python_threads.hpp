#pragma once

#include "runtimes/python/python_snapshot.hpp"
#include "runtimes/thread_reader.hpp"

namespace pintrace::python {

std::unique_ptr<ThreadReader> make_thread_reader(const Symbols& symbols, std::shared_ptr<const Memory> live,
                                                 ReadOsWait read_wait);

}  // namespace pintrace::python
