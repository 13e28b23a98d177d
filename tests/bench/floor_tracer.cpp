// floor_tracer OBJECT [PID]: attaches the empty programs of floor.bpf.c, until it is killed. Given a green
// program, it puts one on the probe pin_end too.
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <string>

int main(int argc, char** argv) {
  bpf_object* object = argc >= 2 ? bpf_object__open(argv[1]) : nullptr;
  if (object == nullptr) return 2;
  const auto program = [&](const char* name) { return bpf_object__find_program_by_name(object, name); };
  bpf_program__set_autoload(program("on_resumed"),
                            libbpf_find_vmlinux_btf_id("sched_exit_tp", BPF_TRACE_RAW_TP) > 0);
  if (bpf_object__load(object) != 0) return 1;
  for (const char* name : {"on_switch", "on_waking", "on_resumed", "on_page_fault"}) {
    if (bpf_program__autoload(program(name)) && bpf_program__attach(program(name)) == nullptr) return 1;
  }
  perf_event_attr timer{};
  timer.size = sizeof timer;
  timer.type = PERF_TYPE_SOFTWARE;
  timer.config = PERF_COUNT_SW_CPU_CLOCK;
  timer.sample_period = 5'000'000;  // as for the default busy threshold
  timer.exclude_idle = 1;
  for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); ++cpu) {
    const auto fd = static_cast<int>(syscall(SYS_perf_event_open, &timer, -1, cpu, -1, 0));
    if (bpf_program__attach_perf_event(program("on_tick"), fd) == nullptr) return 1;
  }
  if (argc > 2) {
    const std::string file = std::string("/proc/") + argv[2] + "/exe";
    if (bpf_program__attach_usdt(program("on_probe"), std::stoi(argv[2]), file.c_str(), "pintrace", "pin_end",
                                 nullptr) == nullptr)
      return 1;
  }
  std::fputs("tracing\n", stderr);
  pause();
}
