#include "green/green_runtime.hpp"

#include <bcc/bcc_elf.h>
#include <fmt/core.h>

#include <cstring>

#include "green/records.hpp"

namespace pintrace::green {
namespace {

bool has_probes(const MappedFile& file) {
  bool found = false;
  const auto look = [](const char* /*path*/, const bcc_elf_usdt* probe, void* result) {
    if (std::string_view(probe->provider) == "pintrace") *static_cast<bool*>(result) = true;
  };
  bcc_elf_foreach_usdt(file.fd.path().c_str(), look, &found);
  return found;
}

std::optional<Address> find_root(const MappedFile& file) {
  const ElfFile elf(file.fd);
  const auto section = elf.section(PINTRACE_ROOT_SECTION);
  if (!section || section->header.sh_size > kPageSize) return std::nullopt;
  const auto bytes = ElfFile::contents(*section);
  pintrace_root root{};
  std::memcpy(&root, bytes.data(), std::min(bytes.size(), sizeof root));
  if (root.magic != PINTRACE_MAGIC) return std::nullopt;
  if (root.version != PINTRACE_VERSION) {
    throw Error(
        fmt::format("{} has probes of version {}, and this pintrace knows only version {}; upgrade pintrace",
                    file.path, root.version, PINTRACE_VERSION));
  }
  if (!has_probes(file)) {
    throw Error(fmt::format(
        "{} has no probes; build it without PINTRACE_NO_PROBES, and keep its .note.stapsdt section",
        file.path));
  }
  return section->header.sh_addr;
}

}  // namespace

std::optional<Address> GreenRuntime::root_in(const MappedFile& file) {
  constexpr std::size_t kMostRemembered = 16'384;
  if (const auto known = roots_.find(file.id); known != roots_.end()) return known->second;
  if (roots_.size() == kMostRemembered) roots_.clear();
  return roots_.emplace(file.id, find_root(file)).first->second;
}

Attachment GreenRuntime::attach(Pid pid, const Mapping& mapping) {
  const MappedFile& file = *mapping.file;
  const auto root = root_in(file);
  if (!root) return {};
  const std::pair key(file.id, per_process_ ? std::optional(pid) : std::nullopt);
  if (!attached_.contains(key)) attached_.emplace(key, kernel_.attach_probes(file, key.second));
  // Read after attaching: a pin that is open now is sure to fire its end probe.
  for (const auto& [address, carrier] : read_carriers(LiveMemory(pid), mapping.bias + *root)) {
    kernel_.offer_carrier({pid, carrier.tid},
                          {address, carrier.pin_sequence, carrier.pin_start_ns, 0, 0, RUNTIME_GREEN});
  }
  return {.decoder = decoder_};
}

Links GreenRuntime::take_links() {
  Links all;
  for (auto& [key, links] : attached_) all.take_over(std::move(links));
  attached_.clear();
  return all;
}

}  // namespace pintrace::green
