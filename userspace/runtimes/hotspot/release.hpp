// All that differs between the JDK releases that we can read.
#pragma once

#include <cstdint>

#include "runtimes/hotspot/vm_tables.hpp"

namespace pintrace::hotspot {

// Where the parts of one compiled method are.
struct CompiledParts {
  Address method = 0;
  Address code = 0;
  Address descriptors = 0;
  Address descriptors_end = 0;
  Address scopes = 0;
  Address metadata = 0;
  Address constants = 0;  // the objects that the code refers to
  Address deopt_handler = 0;
  Address deopt_method_handle_handler = 0;
};

struct Release {
  int major = 0;
  // Holding, entering or waiting on a monitor keeps a thread from unmounting. JEP 491 ended that in JDK 24.
  bool monitors_pin = false;
  // How far before a JavaThread's lock stack its Parker is.
  std::uint32_t parker_before_lock_stack = 0;
  CompiledParts (*compiled_parts)(const VmTables&, const Memory&, Address blob) = nullptr;
  // Where in an upcall stub's frame the Java frames below it are recorded.
  Address (*upcall_anchor_offset)(const VmTables&, const Memory&, Address blob) = nullptr;
};

// Throws for any other release; NothingToTrace if it has no virtual threads.
const Release& release_of(int major);

}  // namespace pintrace::hotspot
