#include "system/kernel/kernel_features.hpp"

#include <fmt/format.h>

#include <array>

namespace pintrace {

KernelFeatures KernelFeatures::of(const KernelTypes& types) {
  return {.switch_has_state = types.arguments_of_tracepoint("sched_switch") > 3,
          .has_loop_helper = types.has_member("bpf_func_id", "BPF_FUNC_loop"),
          .has_hook_after_switch = types.arguments_of_tracepoint("sched_exit_tp") > 0,
          .has_hook_in_faults = types.arguments_of_tracepoint("page_fault_user") > 0,
          .can_find_mappings = types.has_member("bpf_func_id", "BPF_FUNC_find_vma"),
          .can_scan_one_process = types.has_member("bpf_iter_link_info", "task")};
}

std::vector<std::string> KernelFeatures::limits() const {
  std::vector<std::string> lost;
  if (!has_hook_after_switch)
    lost.emplace_back("short waits cost more, for lack of the tracepoint sched_exit_tp");
  if (!has_hook_in_faults || !can_find_mappings) {
    lost.push_back(fmt::format("a page fault has no file, for lack of {}",
                               has_hook_in_faults ? "bpf_find_vma" : "the tracepoint page_fault_user"));
  }
  if (!can_scan_one_process)
    lost.emplace_back(
        "a dump passes over all threads and open files of the machine, for lack of iterators over one "
        "process");
  return lost;
}

void require_features(const KernelTypes& types) {
  struct Need {
    const char *type, *member, *name;
  };
  constexpr auto kNeeds = std::to_array<Need>({
      {"bpf_map_type", "BPF_MAP_TYPE_RINGBUF", "BPF ring buffers"},
      {"bpf_map_type", "BPF_MAP_TYPE_TASK_STORAGE", "BPF task storage"},
      {"bpf_func_id", "BPF_FUNC_snprintf", "bpf_snprintf"},
      {"bpf_func_id", "BPF_FUNC_task_pt_regs", "bpf_task_pt_regs"},
      {"bpf_func_id", "BPF_FUNC_get_attach_cookie", "bpf_get_attach_cookie"},
      {"bpf_func_id", "BPF_FUNC_for_each_map_elem", "bpf_for_each_map_elem"},
  });
  std::vector<std::string_view> missing;
  for (const Need& need : kNeeds) {
    if (!types.has_member(need.type, need.member)) missing.emplace_back(need.name);
  }
  if (types.arguments_of_tracepoint("sched_switch") == 0) missing.emplace_back("tracepoints for BPF");
  if (!missing.empty())
    throw Error(fmt::format("this kernel lacks {}; update it, or boot Linux 5.15 or later",
                            fmt::join(missing, ", ")));
}

}  // namespace pintrace
