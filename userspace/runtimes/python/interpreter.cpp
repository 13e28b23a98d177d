#include "runtimes/python/interpreter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "system/process/c_library.hpp"
#include "system/process/elf_file.hpp"

namespace pintrace::python {
namespace {

constexpr std::uint32_t kOldestMinor = 11, kNewestMinor = 14;

// The members of the runtime's and the interpreter's own state.
struct StateOffsets {
  std::uint64_t main_interpreter = 0, first_thread = 0, modules = 0, gil = 0, is_collecting = 0,
                thread_size = 0;
};

Error unknown_python(std::string_view detail) {
  return Error(fmt::format("this Python's layout is unknown: {}; use a release build of CPython 3.{} to 3.{}",
                           detail, kOldestMinor, kNewestMinor));
}

// From 3.13 on, the runtime starts with a table for debuggers.
StateOffsets read_state_offsets(std::uint32_t minor, Address runtime, const Memory& memory) {
  if (minor == 11) return {48, 16, 888, 360, 848, 0};
  if (minor == 12) return {48, 72, 944, 1040, 312, 0};
  const auto table = memory.require<std::array<std::uint64_t, 83>>(runtime);
  if (table[2] != 0) throw unknown_python("it is built without the GIL");
  const Address main = table[5] + sizeof(Address);
  if (minor == 13) return {main, table[9], table[11], table[15], table[10] + table[72], table[19]};
  return {main, table[9], table[12], table[16], table[11] + table[82], table[22]};
}

// No table has these. They are the same in all updates of a release.
void add_fixed_offsets(Interpreter& python, std::uint32_t thread_size) {
  const auto by_release = [&](const std::array<std::uint32_t, 4>& values) {
    return values.at(python.minor - kOldestMinor);
  };
  python_layout& layout = python.layout;
  layout.frame = by_release({56, 56, 72, 72});
  layout.frame_in_record = by_release({9, 1, 0, 0});
  layout.own_tid = by_release({160, 144, 160, 160});
  layout.loop_hook = by_release({208, 192, 192, 192});
  layout.context = by_release({224, 208, 208, 208});
  layout.context_switches = by_release({232, 216, 216, 216});
  layout.running_task = by_release({0, 0, 0, thread_size + 40});
  layout.frame_code = by_release({32, 0, 0, 0});
  layout.frame_previous = by_release({48, 8, 8, 8});
  layout.frame_owner = by_release({69, 70, 70, 74});
  layout.frame_locals = by_release({72, 72, 72, 80});
  layout.ascii_data = by_release({48, 40, 40, 40});
  layout.wide_data = by_release({72, 56, 56, 56});
  Offsets& offsets = python.offsets;
  offsets.pthread = by_release({152, 136, 152, 152});
  offsets.variables = by_release({128, 112, 128, 128});
  offsets.running_loop = by_release({0, 0, thread_size, thread_size + 32});
  offsets.task_list = by_release({0, 0, 0, thread_size + 48});
  offsets.stack_size = by_release({68, 64, 64, 64});
  offsets.first_line = by_release({72, 68, 68, 68});
  offsets.local_count = by_release({76, 72, 72, 72});
  offsets.bytecodes = by_release({184, 192, 200, 208});
  offsets.generator_frame = by_release({80, 72, 72, 72});
  offsets.shared_keys = by_release({872, 880, 880, 880});
}

void check_against_live_data(const Interpreter& python, const Memory& memory, Address thread,
                             Address modules) {
  constexpr Address kTypeName = 24;
  constexpr std::uint64_t kMostTids = std::uint64_t{4} * 1024 * 1024;
  const python_layout& layout = python.layout;
  const auto type = memory.read<Address>(modules + PY_TYPE);
  if (!type || memory.read_text(memory.read_or_zero(*type + kTypeName)) != "dict")
    throw unknown_python("its modules were not found");
  if (memory.require(thread + PY_STATE_INTERPRETER) != layout.interpreter ||
      memory.require(thread + layout.own_tid) - 1 >= kMostTids)
    throw unknown_python("its threads were not found");
  // The GIL starts with the microseconds between two switches, and the flag that says whether it is taken.
  if (memory.require(layout.gil) - 1 >= UINT32_MAX || memory.require<std::uint32_t>(layout.gil + 16) > 1 ||
      memory.require<std::uint32_t>(layout.is_collecting) > 1)
    throw unknown_python("its GIL or its collector was not found");
}

}  // namespace

std::optional<Symbols> Symbols::find(const MappedFile& file) {
  const auto exported = ElfFile(file.fd).exported_symbols([](std::string_view name) {
    return name == "_PyRuntime" || name == "Py_Version" || name == "PyLong_Type" || name == "PyFloat_Type" ||
           name == "PyCoro_Type" || name == "Py_Initialize";
  });
  if (!exported.contains("Py_Initialize")) return std::nullopt;
  const auto address_of = [&](std::string_view name) {
    const auto found = exported.find(name);
    return found != exported.end() ? found->second : 0;
  };
  return Symbols{address_of("_PyRuntime"), address_of("Py_Version"), address_of("PyLong_Type"),
                 address_of("PyFloat_Type"), address_of("PyCoro_Type")};
}

Symbols Symbols::moved_by(Address bias) const {
  return {runtime + bias, version + bias, int_type + bias, float_type + bias, coroutine_type + bias};
}

std::optional<Interpreter> Interpreter::discover(const Symbols& symbols, const Memory& memory) {
  Interpreter python;
  const auto version = memory.require<std::uint32_t>(symbols.version);
  // A child that was forked may have become another program by now.
  if (version >> 24U != 3) throw ReadError();
  python.minor = version >> 16U & 0xffU;
  if (python.minor < kOldestMinor || python.minor > kNewestMinor)
    throw unknown_python(fmt::format("it is 3.{}", python.minor));
  const StateOffsets state = read_state_offsets(python.minor, symbols.runtime, memory);
  add_fixed_offsets(python, static_cast<std::uint32_t>(state.thread_size));
  python.offsets.first_thread = static_cast<std::uint32_t>(state.first_thread);
  python.offsets.is_finalizing = python.minor == 11   ? 84
                                 : python.minor == 12 ? 44
                                                      : python.offsets.first_thread - 24;
  python.offsets.modules = static_cast<std::uint32_t>(state.modules);

  python_layout& layout = python.layout;
  layout.interpreter = state.first_thread != 0 ? memory.require(symbols.runtime + state.main_interpreter) : 0;
  const Address modules = layout.interpreter != 0 ? memory.require(layout.interpreter + state.modules) : 0;
  if (modules == 0) return std::nullopt;
  layout.gil = (python.minor == kOldestMinor ? symbols.runtime : layout.interpreter) + state.gil;
  layout.is_collecting = layout.interpreter + state.is_collecting;
  layout.int_type = symbols.int_type;
  layout.float_type = symbols.float_type;
  layout.coroutine_type = symbols.coroutine_type;
  const Address oldest = python.threads(memory).back();
  check_against_live_data(python, memory, oldest, modules);
  return python;
}

void Interpreter::find_state_key(const Memory& memory, std::span<const Address> thread_pointers) {
  // The newest come first.
  std::vector<Address> all = threads(memory);
  // A child that was just forked lists its parent's threads, and has only one of them.
  if (thread_pointers.size() == 1 && all.size() > 1) {
    std::erase_if(all, [&](Address thread) {
      return thread_pointer_of(memory.require(thread + offsets.pthread), thread_pointers) == 0;
    });
    if (all.empty()) throw ReadError();
  }
  std::vector<KeyedThread> keyed;
  for (const Address thread : {all.back(), all[all.size() / 2], all.front()})
    keyed.push_back({memory.read_or_zero(thread + offsets.pthread), thread});
  const auto key = find_thread_key(memory, keyed, thread_pointers);
  if (!key)
    throw unknown_python("its threads cannot be found from the kernel's; it may use neither glibc nor musl");
  layout.thread_key = *key;
}

std::vector<Address> Interpreter::threads(const Memory& memory) const {
  constexpr std::size_t kMostThreads = 16'384;
  std::vector<Address> found;
  for (Address thread = memory.require(layout.interpreter + offsets.first_thread); thread != 0;
       thread = memory.require(thread + PY_STATE_NEXT)) {
    if (found.size() == kMostThreads || memory.require(thread + PY_STATE_INTERPRETER) != layout.interpreter)
      throw ReadError();
    found.push_back(thread);
  }
  if (found.empty()) throw ReadError();
  return found;
}

}  // namespace pintrace::python
