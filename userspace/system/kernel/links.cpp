#include "system/kernel/links.hpp"

#include <bpf/libbpf.h>

#include "base/error.hpp"

namespace pintrace {

void Links::Destroy::operator()(bpf_link* link) const noexcept { bpf_link__destroy(link); }

bpf_link* Links::add(bpf_link* link, std::string_view action) {
  if (link == nullptr) throw system_error(action);
  return links_.emplace_back(link).get();
}

void Links::detach() noexcept { links_.clear(); }

}  // namespace pintrace
