#pragma once

#include <cstdint>
#include <vector>

#include "bpf/hotspot_layout.h"
#include "runtimes/hotspot/release.hpp"
#include "runtimes/hotspot/vm_tables.hpp"

namespace pintrace::hotspot {

// What has been discovered about one running JVM. It does not change.
struct Vm {
  // Throws unless every offset is found and passes its cross-check.
  Vm(VmTables its_tables, const Memory& memory);

  [[nodiscard]] bool has_used_virtual_threads(const Memory& memory) const;
  // The JavaThreads.
  [[nodiscard]] std::vector<Address> threads(const Memory& memory) const;

  VmTables tables;
  const Release& release;
  jvm_layout layout{};

  bool compact_headers = false;
  bool compressed_classes = false;
  Address class_base = 0;
  std::uint32_t class_shift = 0;
  Address string_class = 0;
  Address bytes_class = 0;
  Address virtual_thread_class = 0;
  Address chunk_class = 0;
  std::uint32_t string_coder = 0;

  Address interpreter_start = 0;
  Address interpreter_end = 0;
  Address call_stub_return = 0;  // where Java code returns to when the JVM or native code has called it
};

// Whether the JVM is far enough into its start-up to be discovered. Throws if it is of a release that we do
// not know.
bool has_started(const VmTables& tables, const Memory& memory);

}  // namespace pintrace::hotspot
