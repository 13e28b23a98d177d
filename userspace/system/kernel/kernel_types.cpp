#include "system/kernel/kernel_types.hpp"

#include <bpf/btf.h>

#include <algorithm>
#include <map>
#include <unordered_set>
#include <vector>

namespace pintrace {
namespace {

class Excerpt {
 public:
  Excerpt(const btf* kernel, const btf* object, std::span<const KernelTypes::NamedType> named)
      : kernel_(kernel), out_(btf__new_empty()) {
    if (!out_) throw system_error("copy the kernel's types");
    for (__u32 id = 1; id < btf__type_cnt(object); ++id) {
      const btf_type* type = btf__type_by_id(object, id);
      if (btf_is_struct(type) && type->name_off != 0)
        structures_.insert(btf__name_by_offset(object, type->name_off));
      if (!btf_is_composite(type)) continue;
      for (const btf_member& member : std::span(btf_members(type), btf_vlen(type)))
        members_.insert(btf__name_by_offset(object, member.name_off));
    }
    for (const auto& [name, id] : named) {
      if (structures_.contains(name) && btf_is_struct(btf__type_by_id(kernel, id))) copy(id);
    }
  }

  [[nodiscard]] std::span<const std::byte> bytes() const {
    __u32 size = 0;
    const void* data = btf__raw_data(out_.get(), &size);
    return {static_cast<const std::byte*>(data), size};
  }

 private:
  [[nodiscard]] const char* name_at(__u32 offset) const { return btf__name_by_offset(kernel_, offset); }

  static int checked(int result) {
    if (result < 0) throw system_error("copy the kernel's types", -result);
    return result;
  }

  int copy_composite(__u32 id, const btf_type* type) {
    // A type's members must be added right after it, so their own types come first.
    std::vector<std::pair<__u32, int>> kept;
    for (__u32 index = 0; index < btf_vlen(type); ++index) {
      const btf_member& member = btf_members(type)[index];
      if (member.name_off == 0 || members_.contains(name_at(member.name_off)))
        kept.emplace_back(index, copy(member.type));
    }
    const int added = checked((btf_is_struct(type) ? btf__add_struct : btf__add_union)(
        out_.get(), name_at(type->name_off), type->size));
    for (const auto& [index, member_type] : kept) {
      checked(btf__add_field(out_.get(), name_at(btf_members(type)[index].name_off), member_type,
                             btf_member_bit_offset(type, index), btf_member_bitfield_size(type, index)));
    }
    return copies_[id] = added;
  }

  int copy(__u32 given) {
    const auto id = static_cast<__u32>(checked(btf__resolve_type(kernel_, given)));
    if (const auto known = copies_.find(id); known != copies_.end()) return known->second;
    const btf_type* type = btf__type_by_id(kernel_, id);
    if (btf_is_composite(type)) return copy_composite(id, type);
    // Any two pointers are compatible, so what they point to is left out.
    if (btf_is_ptr(type)) return copies_[id] = checked(btf__add_ptr(out_.get(), 0));
    if (!btf_is_array(type)) return copies_[id] = checked(btf__add_type(out_.get(), kernel_, type));
    const struct btf_array* array = btf_array(type);
    const int index = copy(array->index_type);
    const int element = copy(array->type);
    return copies_[id] = checked(btf__add_array(out_.get(), index, element, array->nelems));
  }

  const btf* kernel_;
  std::unique_ptr<btf, KernelTypes::Free> out_;
  std::unordered_set<std::string_view> structures_, members_;
  std::map<__u32, int> copies_;
};

}  // namespace

void KernelTypes::Free::operator()(btf* types) const { btf__free(types); }

KernelTypes::KernelTypes() : KernelTypes(btf__load_vmlinux_btf()) {}

KernelTypes::KernelTypes(btf* types) : types_(types) {
  if (!types_) throw system_error("read the kernel's BTF");
  for (__u32 id = 1, count = btf__type_cnt(types); id < count; ++id) {
    const btf_type* type = btf__type_by_id(types, id);
    if (btf_is_enum(type) || btf_is_composite(type) || btf_is_typedef(type))
      named_.push_back({btf__name_by_offset(types, type->name_off), id});
  }
}

const btf_type* KernelTypes::find(std::string_view name) const {
  const auto found = std::ranges::find(named_, name, &NamedType::name);
  return found != named_.end() ? btf__type_by_id(types_.get(), found->id) : nullptr;
}

// Its type is a pointer to a function, whose first parameter is not the tracepoint's own.
int KernelTypes::arguments_of_tracepoint(const std::string& name) const {
  const btf* types = types_.get();
  const btf_type* found = find("btf_trace_" + name);
  if (found == nullptr) return 0;
  const btf_type* pointer = btf__type_by_id(types, found->type);
  return btf_vlen(btf__type_by_id(types, pointer->type)) - 1;
}

bool KernelTypes::has_member(const std::string& type, std::string_view member) const {
  const btf* types = types_.get();
  const auto has_it = [&](const auto& members) {
    return std::ranges::any_of(
        members, [&](const auto& one) { return btf__name_by_offset(types, one.name_off) == member; });
  };
  const btf_type* found = find(type);
  if (found == nullptr || btf_is_typedef(found)) return false;
  return btf_is_enum(found) ? has_it(std::span(btf_enum(found), btf_vlen(found)))
                            : has_it(std::span(btf_members(found), btf_vlen(found)));
}

void KernelTypes::write_excerpt(const btf* object, const Fd& file) const {
  const Excerpt excerpt(types_.get(), object, named_);
  if (write(file.get(), excerpt.bytes().data(), excerpt.bytes().size()) < 0)
    throw system_error("copy the kernel's types");
}

}  // namespace pintrace
