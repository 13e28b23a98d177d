#include "commands/targets.hpp"

#include <fmt/format.h>
#include <strings.h>

#include "base/text.hpp"
#include "base/top_of.hpp"
#include "commands/values.hpp"
#include "runtimes/list/all_runtimes.hpp"
#include "system/process/identity.hpp"
#include "system/process/proc.hpp"

namespace pintrace {
namespace {

struct NamedProcess {
  Pid pid = 0;
  std::string name;
  Identity identity;

  // A class also goes by its last part, and a file by its name without the extension.
  [[nodiscard]] bool is_called(const std::string& wanted) const {
    const std::string& program = identity.program;
    const std::size_t dot = program.rfind('.');
    const std::string last = program.substr(dot + 1);
    const bool is_file = last == "jar" || last == "war" || last == "py" || last == "java";
    return std::ranges::any_of(
        std::array{name, program, is_file ? program.substr(0, dot) : last},
        [&](const std::string& known) { return strcasecmp(known.c_str(), wanted.c_str()) == 0; });
  }

  [[nodiscard]] std::string describe() const {
    std::string text = fmt::format("{} ({}", pid, identity.program.empty() ? name : identity.program);
    for (const std::string& place : {identity.unit, identity.pod, identity.container})
      text += place.empty() ? "" : ", " + place;
    return text + ")";
  }
};

std::vector<NamedProcess> name_all_processes() {
  const Runtimes runtimes = all_runtimes();
  std::vector<NamedProcess> all;
  for (const Pid pid : list_processes()) {
    const std::vector<std::string> command = read_command_line(pid);
    // The kernel's threads have none, and neither do processes that have exited.
    if (command.empty() || pid == static_cast<Pid>(getpid())) continue;
    NamedProcess& process = all.emplace_back(NamedProcess{pid, process_name(pid), read_identity(pid)});
    for (const auto& runtime : runtimes) {
      if (std::string program = runtime->program_in(command); !program.empty())
        process.identity.program = std::move(program);
    }
  }
  return all;
}

Pid find_named(const std::string& name, const std::vector<NamedProcess>& all) {
  constexpr std::size_t kMostListed = 20;
  std::vector<NamedProcess> found;
  std::ranges::copy_if(all, std::back_inserter(found),
                       [&](const NamedProcess& one) { return one.is_called(std::string(base_name(name))); });
  if (found.size() == 1) return found.front().pid;
  if (found.empty()) {
    throw Error(fmt::format("'{}' is not a process id, and no process has that name; pintrace top lists "
                            "those that can be traced",
                            name),
                ExitStatus::usage);
  }
  std::vector<std::string> listed;
  std::ranges::transform(top_of(found, kMostListed), std::back_inserter(listed), &NamedProcess::describe);
  throw Error(fmt::format("{} processes are called '{}': {}{}; give the pid of one", found.size(), name,
                          fmt::join(listed, ", "), found.size() > listed.size() ? " and more" : ""),
              ExitStatus::usage);
}

}  // namespace

std::vector<Pid> find_targets(std::string_view list) {
  std::optional<std::vector<NamedProcess>> all;
  std::string pids;
  for (const std::string& value : values_in(std::string(list), ", \t\r")) {
    const bool is_name = value.find_first_not_of("+-0123456789") != std::string::npos;
    if (is_name && !all) all = name_all_processes();
    pids += (is_name && all ? std::to_string(find_named(value, *all)) : value) + " ";
  }
  return parse_pids(pids);
}

}  // namespace pintrace
