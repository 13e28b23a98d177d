#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "base/fd.hpp"

struct btf;
struct btf_type;

namespace pintrace {

// The running kernel's description of its own types.
class KernelTypes {
 public:
  KernelTypes();
  // Takes over another description.
  explicit KernelTypes(btf* types);

  // 0 if there is no such tracepoint.
  [[nodiscard]] int arguments_of_tracepoint(const std::string& name) const;
  // Of a structure, a union or an enumeration.
  [[nodiscard]] bool has_member(const std::string& type, std::string_view member) const;
  // Writes only the structures and members that a BPF object names. libbpf searches all of the kernel's types
  // for each one that it relocates, which would take a third of our start.
  void write_excerpt(const btf* object, const Fd& file) const;

  struct Free {
    void operator()(btf* types) const;
  };
  struct NamedType {
    std::string_view name;
    std::uint32_t id = 0;
  };

 private:
  [[nodiscard]] const btf_type* find(std::string_view name) const;

  std::unique_ptr<btf, Free> types_;
  std::vector<NamedType> named_;  // all but the functions and the like, which are most
};

}  // namespace pintrace
