#pragma once

#include <functional>
#include <memory>

struct bpf_object;
struct bpf_object_skeleton;

namespace pintrace {

// Loads the programs of one BPF object on two threads, since verifying them is most of our start. libbpf
// goes through an object's programs in turn, so each half is loaded from a copy that shares the maps.
class ParallelLoad {
 public:
  // Loads the skeleton's maps, and points it at the programs, which last as long as this does. `open_copy`
  // opens its object again.
  ParallelLoad(bpf_object_skeleton& skeleton, const std::function<bpf_object*()>& open_copy);

 private:
  struct Close {
    void operator()(bpf_object* object) const;
  };
  using Object = std::unique_ptr<bpf_object, Close>;

  Object typed_;  // libbpf reads the kernel's types for these, so they stay together
  Object others_;
};

}  // namespace pintrace
