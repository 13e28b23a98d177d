#include "commands/doctor/checks.hpp"
#include "commands/subcommands.hpp"
#include "commands/targets.hpp"
#include "commands/unless_closed.hpp"
#include "commands/values.hpp"

namespace pintrace {
namespace {

constexpr Flags::Help kDoctorHelp{
    "pintrace doctor",
    "Checks the kernel, the privileges and a target, and says how to mend what is missing.",
    "Usage: pintrace doctor [-p PID[,PID...]] [OPTIONS]",
    R"(Examples:
  sudo pintrace doctor           whether this machine or container can trace
  sudo pintrace doctor -p 4242   and whether it can trace that process)"};

}  // namespace

int run_doctor(Arguments arguments) {
  std::vector<Pid> pids;
  bool verbose = false;
  Flags flags(kDoctorHelp);
  flags.add_list("-p,--pid", "PID,...", "Also attach to these processes, for a moment",
                 [&](const std::string& list) { pids = find_targets(list); });
  flags.add_switch("-v,--verbose", "Show libbpf's messages and the verifier's log", verbose);
  if (!flags.parse(arguments)) return 0;

  Findings findings;
  const bool can_trace = check_machine(findings, verbose);
  for (const Pid pid : pids) can_trace ? check_process(findings, pid) : findings.skip("process");
  unless_closed([&] {
    FileOutput output("-");
    output.write(findings.describe(Style(output.wants_colour())));
    output.flush();
  });
  return static_cast<int>(findings.count(Health::failed) == 0 ? ExitStatus::ok : ExitStatus::cannot_observe);
}

}  // namespace pintrace
