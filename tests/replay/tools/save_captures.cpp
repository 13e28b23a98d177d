// save_captures FILE PROGRAM [ARGUMENT...], as root: saves the kernel's captures of a program that prints
// "ready", goes on after a line of input, and then prints "done". saved/pins.captures is of `scenarios many
// 3`.
#include <iostream>

#include "e2e/harness/child.hpp"
#include "runtimes/list/all_runtimes.hpp"
#include "session/processes/process_table.hpp"
#include "support/saved.hpp"
#include "system/kernel/bpf_kernel.hpp"

int main(int count, char** arguments) try {
  using namespace pintrace;
  if (count < 3) throw Error("usage: save_captures FILE PROGRAM [ARGUMENT...]");
  Child target(Words(arguments + 2, arguments + count));
  target.await_out("ready");
  const auto pid = static_cast<Pid>(target.pid());
  BpfKernel kernel(
      {.busy_threshold = std::chrono::hours(1), .kinds = 1U << KIND_PINNED, .probes_per_process = true});
  const Runtimes runtimes = all_runtimes();
  ProcessTable processes({}, runtimes, kernel);
  kernel.follow(open_process(pid));
  processes.require(pid);
  target.send_line();
  target.await_out("done");
  save_captures(arguments[1], kernel.drain().captures);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
