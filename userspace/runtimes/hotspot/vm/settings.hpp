// How a JVM was started. All of these throw ReadError.
#pragma once

#include "runtimes/hotspot/vm/offsets.hpp"

namespace pintrace::hotspot {

// The -XX flags, with the values that the JVM has settled on.
class Flags {
 public:
  Flags(const Offsets& offsets, const Memory& memory);

  [[nodiscard]] bool is_on(std::string_view name, bool if_absent = false) const;
  [[nodiscard]] std::optional<std::int32_t> number(std::string_view name) const;
  [[nodiscard]] std::string collector() const;

 private:
  // 0 if there is no such flag.
  [[nodiscard]] Address address_of(std::string_view name) const;

  const Memory& memory_;
  NameTable addresses_;
};

// The files of the agents on the command line and in the environment.
std::vector<std::string> read_agents(const Offsets& offsets, const Memory& memory);
// The address of a performance counter; absent if the JVM keeps none.
Read<Address> find_counter(const Offsets& offsets, const Memory& memory, std::string_view name);

// The main class, the jar or the source file in what the launcher has told the JVM, without its arguments.
std::string program_in_java_command(std::string_view command);

}  // namespace pintrace::hotspot
