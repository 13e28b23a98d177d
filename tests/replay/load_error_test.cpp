#include <bpf/btf.h>
#include <gmock/gmock.h>

#include "system/kernel/kernel_features.hpp"
#include "system/kernel/load_log.hpp"

namespace pintrace {
namespace {

TEST(LoadErrors, NameTheirCause) {
  const auto text = [](int error, std::string_view log, const std::string& release) {
    return std::string(load_error(error, log, release).what());
  };
  constexpr std::string_view kRefusal =
      "libbpf: prog 'on_tick': BPF program load failed: Permission denied\n"
      "libbpf: prog 'on_tick': -- BEGIN PROG LOAD LOG --\n"
      "7: (79) r1 = *(u64 *)(r0 +8)\n"
      "R0 invalid mem access 'scalar'\n"
      "processed 8 insns (limit 1000000)\n"
      "-- END PROG LOAD LOG --\n"
      "libbpf: failed to load object 'tracer_bpf'\n";
  constexpr std::string_view kNoMap =
      "libbpf: map 'carriers': failed to create: Invalid argument(-22)\n"
      "libbpf: failed to load object 'tracer_bpf'\n";
  EXPECT_EQ(
      text(EACCES, kRefusal, "6.12.9"),
      "cannot load the BPF programs on Linux 6.12.9: the kernel's verifier refused on_tick: R0 invalid mem "
      "access 'scalar'; --verbose shows the details");
  EXPECT_EQ(text(EINVAL, kNoMap, "5.10.0-33"),
            "cannot load the BPF programs on Linux 5.10.0-33: map 'carriers': failed to create: Invalid "
            "argument(-22); --verbose shows the details");
  EXPECT_THAT(text(EMFILE, kNoMap, "6.1.0"), testing::HasSubstr("ulimit -n"));
  EXPECT_THAT(text(EPERM, "", "6.1.0"), testing::HasSubstr("run pintrace as root"));
}

// A kernel's description, with these helpers and so many arguments to sched_switch.
KernelTypes kernel_with(const std::vector<std::string>& helpers, int switch_arguments) {
  btf* types = btf__new_empty();
  btf__add_enum(types, "bpf_map_type", sizeof(int));
  for (const char* map : {"BPF_MAP_TYPE_RINGBUF", "BPF_MAP_TYPE_TASK_STORAGE"})
    btf__add_enum_value(types, map, 1);
  const int number = btf__add_enum(types, "bpf_func_id", sizeof(int));
  for (const std::string& helper : helpers) btf__add_enum_value(types, ("BPF_FUNC_" + helper).c_str(), 1);
  const int function = btf__add_func_proto(types, 0);
  for (int count = 0; count <= switch_arguments; ++count) btf__add_func_param(types, nullptr, number);
  btf__add_typedef(types, "btf_trace_sched_switch", btf__add_ptr(types, function));
  return KernelTypes(types);
}

TEST(KernelFeatures, AreThoseThatItDescribes) {
  const KernelTypes backported =
      kernel_with({"snprintf", "task_pt_regs", "get_attach_cookie", "for_each_map_elem", "find_vma"}, 3);
  EXPECT_NO_THROW(require_features(backported));
  EXPECT_FALSE(KernelFeatures::of(backported).switch_has_state);
  EXPECT_FALSE(KernelFeatures::of(backported).has_loop_helper);
  EXPECT_TRUE(KernelFeatures::of(backported).can_find_mappings);
  EXPECT_TRUE(KernelFeatures::of(kernel_with({}, 4)).switch_has_state);
  EXPECT_THAT(
      [] { require_features(kernel_with({"snprintf", "get_attach_cookie"}, 3)); },
      testing::ThrowsMessage<Error>(testing::HasSubstr("lacks bpf_task_pt_regs, bpf_for_each_map_elem;")));
}

}  // namespace
}  // namespace pintrace
