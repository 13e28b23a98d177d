#include "runtimes/hotspot/vm/settings.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace pintrace::hotspot {

Flags::Flags(const Offsets& offsets, const Memory& memory) : memory_(memory) {
  constexpr std::uint64_t kMostFlags = 4096;
  Address flag = memory.require(offsets.flags);
  for (auto left = std::min(memory.require(offsets.flag_count), kMostFlags); left > 0; --left) {
    const std::string name = memory.read_text(memory.require(flag + offsets.flag_name)).or_if_absent("");
    addresses_[name] = memory.require(flag + offsets.flag_value);
    flag += offsets.flag_size;
  }
}

Address Flags::address_of(std::string_view name) const {
  const auto found = addresses_.find(name);
  return found != addresses_.end() ? found->second : 0;
}

bool Flags::is_on(std::string_view name, bool if_absent) const {
  return memory_.read<std::uint8_t>(address_of(name)).or_if_absent(if_absent ? 1 : 0) != 0;
}

std::optional<std::int32_t> Flags::number(std::string_view name) const {
  const Address address = address_of(name);
  return address != 0 ? std::optional(memory_.require<std::int32_t>(address)) : std::nullopt;
}

std::string Flags::collector() const {
  if (is_on("UseZGC")) return is_on("ZGenerational", true) ? "generational ZGC" : "ZGC";
  if (is_on("UseShenandoahGC")) {
    const Address mode = memory_.read<Address>(address_of("ShenandoahGCMode")).or_if_absent(0);
    return memory_.read_text(mode) == "generational" ? "generational Shenandoah" : "Shenandoah";
  }
  for (const std::string name : {"G1", "Parallel", "Serial", "Epsilon"}) {
    if (is_on("Use" + name + "GC")) return name;
  }
  return "an unknown collector";
}

std::vector<std::string> read_agents(const Offsets& offsets, const Memory& memory) {
  constexpr std::uint32_t kMostArguments = 4096;
  constexpr std::size_t kMostAgents = 16;
  std::vector<std::string> agents;
  const Address arguments = memory.read<Address>(offsets.arguments).or_if_absent(0);
  const auto count =
      std::min(memory.read<std::uint32_t>(offsets.argument_count).or_if_absent(0), kMostArguments);
  for (std::uint32_t index = 0; index < count && agents.size() < kMostAgents; ++index) {
    const std::string text =
        memory.read_text(memory.require(arguments + index * sizeof(Address))).or_if_absent("");
    for (const std::string_view prefix : {"-javaagent:", "-agentpath:", "-agentlib:", "-Xrun"}) {
      if (!text.starts_with(prefix)) continue;
      const std::string_view rest = std::string_view(text).substr(prefix.size());
      agents.emplace_back(base_name(rest.substr(0, rest.find(prefix == "-Xrun" ? ':' : '='))));
    }
  }
  return agents;
}

Read<Address> find_counter(const Offsets& offsets, const Memory& memory, std::string_view name) {
  constexpr std::uint32_t kMostCounters = 4096;
  const auto number = [&](Address at) { return memory.require<std::uint32_t>(at); };
  const Address prologue = memory.read<Address>(offsets.counters).or_if_absent(0);
  if (prologue == 0) return Absent();
  Address entry = prologue + number(prologue + offsets.first_counter);
  for (auto left = std::min(number(prologue + offsets.counter_count), kMostCounters); left > 0; --left) {
    if (memory.read_text(entry + number(entry + offsets.counter_name)).require() == name)
      return entry + number(entry + offsets.counter_value);
    entry += number(entry + offsets.counter_size);
  }
  return Absent();
}

std::string program_in_java_command(std::string_view command) {
  if (command.starts_with("jdk.compiler/com.sun.tools.javac.launcher."))
    command.remove_prefix(std::min(command.find(' '), command.size() - 1) + 1);
  // Only a path can have a space in it.
  const std::string_view first = command.substr(0, command.find(' '));
  const std::size_t jar = command.find(".jar");
  const bool is_cut_path = first.starts_with('/') && base_name(first).find('.') == std::string::npos;
  return std::string(base_name(is_cut_path && jar != std::string::npos ? command.substr(0, jar + 4) : first));
}

}  // namespace pintrace::hotspot
