// Where one CPython process keeps what we read. Every offset is resolved here.
#pragma once

#include <optional>
#include <vector>

#include "bpf/abi/python.h"
#include "system/process/mapped_file.hpp"
#include "system/process/memory.hpp"

namespace pintrace::python {

// The addresses of the interpreter's variables, which it exports even when stripped.
struct Symbols {
  Address runtime = 0, version = 0, int_type = 0, float_type = 0, coroutine_type = 0;

  // Nothing if the file has no interpreter. `version` is 0 before 3.11.
  static std::optional<Symbols> find(const MappedFile& file);
  [[nodiscard]] Symbols moved_by(Address bias) const;
};

// Those that only userspace needs. 0 stands for a member that this release lacks.
struct Offsets {
  std::uint32_t first_thread = 0, modules = 0, is_finalizing = 0;             // in the interpreter
  std::uint32_t pthread = 0, variables = 0, running_loop = 0, task_list = 0;  // in a thread
  std::uint32_t first_line = 0, stack_size = 0, local_count = 0, bytecodes = 0;
  std::uint32_t generator_frame = 0, shared_keys = 0;
};

// What has been discovered about a running interpreter. It does not change.
struct Interpreter {
  // Nothing while it is still starting. Throws ReadError, or Error if it cannot be read with confidence.
  static std::optional<Interpreter> discover(const Symbols& symbols, const Memory& memory);

  // The PyThreadStates of the main interpreter, the newest first. Throws ReadError.
  [[nodiscard]] std::vector<Address> threads(const Memory& memory) const;
  // Fills in the pthread key under which each thread keeps its state. Throws if it is not found.
  void find_state_key(const Memory& memory, std::span<const Address> thread_pointers);

  std::uint32_t minor = 0;  // as in 3.12
  python_layout layout{};
  Offsets offsets;
};

}  // namespace pintrace::python
