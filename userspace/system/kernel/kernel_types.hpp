#pragma once

#include <memory>
#include <span>

#include "base/fd.hpp"

struct btf;

namespace pintrace {

// The running kernel's description of its own types.
class KernelTypes {
 public:
  KernelTypes();

  [[nodiscard]] bool has_tracepoint(const std::string& name) const;
  // Writes only the structures and members that a BPF object names. libbpf searches all of the kernel's types
  // for each one that it relocates, which would take a third of our start.
  void write_excerpt(const btf* object, const Fd& file) const;

  struct Free {
    void operator()(btf* types) const;
  };

 private:
  std::unique_ptr<btf, Free> types_;
};

}  // namespace pintrace
