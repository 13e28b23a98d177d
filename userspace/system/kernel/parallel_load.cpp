#include "system/kernel/parallel_load.hpp"

#include <bpf/libbpf.h>
#include <sys/utsname.h>

#include <future>
#include <span>

#include "system/kernel/load_log.hpp"

namespace pintrace {
namespace {

// On the thread that has called libbpf.
void check_load(int result) {
  const std::string warnings = take_libbpf_warnings();
  if (result == 0) return;
  utsname names{};
  uname(&names);
  throw load_error(-result, warnings, std::data(names.release));
}

void load_copy(bpf_object* copy, const bpf_object* original) {
  const bpf_map* shared = nullptr;
  for (bpf_map* map = nullptr; (map = bpf_object__next_map(copy, map)) != nullptr;) {
    shared = bpf_object__next_map(original, shared);
    if (bpf_map__autocreate(shared)) check_load(bpf_map__reuse_fd(map, bpf_map__fd(shared)));
  }
  check_load(bpf_object__load(copy));
}

}  // namespace

void ParallelLoad::Close::operator()(bpf_object* object) const { bpf_object__close(object); }

ParallelLoad::ParallelLoad(bpf_object_skeleton& skeleton, const std::function<bpf_object*()>& open_copy)
    : typed_(open_copy()), others_(open_copy()) {
  if (!typed_ || !others_) throw system_error("open the BPF programs");
  for (const bpf_prog_skeleton& entry :
       std::span(skeleton.progs, static_cast<std::size_t>(skeleton.prog_cnt))) {
    bpf_program* original = *entry.prog;
    const bpf_object* home = (bpf_program__type(original) == BPF_PROG_TYPE_TRACING ? typed_ : others_).get();
    for (const bpf_object* object : {typed_.get(), others_.get()}) {
      bpf_program__set_autoload(bpf_object__find_program_by_name(object, entry.name),
                                object == home && bpf_program__autoload(original));
    }
    bpf_program__set_autoload(original, false);
    *entry.prog = bpf_object__find_program_by_name(home, entry.name);
  }
  take_libbpf_warnings();
  check_load(bpf_object__load_skeleton(&skeleton));
  std::future<void> others = std::async(std::launch::async, load_copy, others_.get(), *skeleton.obj);
  load_copy(typed_.get(), *skeleton.obj);
  others.get();
}

}  // namespace pintrace
