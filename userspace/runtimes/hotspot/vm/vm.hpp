#pragma once

#include <cstdint>
#include <vector>

#include "model/runtime_build.hpp"
#include "runtimes/hotspot/vm/offsets.hpp"

namespace pintrace::hotspot {

// Where libjvm.so is in one process.
struct Library {
  NameTable symbols;
  Address bias = 0;
};

// What has been discovered about one running JVM. It does not change. Discovery reads no Java object, so a
// collection cannot disturb it.
struct Vm {
  // Throws UnknownLayout if something is missing that nothing can do without, and ReadError if a read fails.
  Vm(const Library& library, const Memory& memory);

  [[nodiscard]] bool has_virtual_threads() const { return layout.vthread != layout.thread_object; }
  // 0 unless the JavaThread runs a continuation, or if that cannot be read.
  [[nodiscard]] Address entry_or_zero(const Memory& memory, Address java_thread) const {
    return has_virtual_threads() ? memory.read_or_zero(java_thread + layout.continuation_entry) : 0;
  }
  [[nodiscard]] bool is_initialized(const Memory& memory, Address klass) const;
  // The JavaThreads. Throws ReadError.
  [[nodiscard]] std::vector<Address> threads(const Memory& memory) const;

  jvm_layout layout{};
  Offsets offsets;
  RuntimeBuild build;
  int major = 0;  // for messages alone
  // Owning, entering or waiting on a monitor keeps a thread from unmounting.
  bool monitors_pin = false;
  // What a missing name or a failed check has turned off, and those of them that can hide a wait.
  std::vector<std::string> limits, blind_spots;

  Address pause_time = 0;                 // the counter of nanoseconds spent at safepoints, if it keeps one
  std::vector<Address> collection_times;  // the same, for each kind of the collector's pauses
  bool compact_headers = false;
  bool compressed_classes = false;
  Address class_base = 0;
  std::uint32_t class_shift = 0;

  Address string_class = 0;
  Address bytes_class = 0;
  Address virtual_thread_class = 0;
  Address continuation_class = 0;
  Address chunk_class = 0;
  // These two are 0 if they were not loaded yet.
  Address containers_class = 0;
  Address root_container_class = 0;

  Address interpreter_start = 0;
  Address interpreter_end = 0;
  Address call_stub_return = 0;  // where Java code returns to when the JVM or native code has called it
};

}  // namespace pintrace::hotspot
