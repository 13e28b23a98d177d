#include "runtimes/green/green_runtime.hpp"

#include <bcc/bcc_elf.h>
#include <fmt/core.h>

#include <cstring>

#include <algorithm>
#include <set>

#include "runtimes/green/records.hpp"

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

std::vector<Address> GreenRuntime::roots_in(const AddressSpace& space) const {
  std::set<Address> roots;
  for (const Mapping& mapping : space.mappings()) {
    const auto known = mapping.file ? roots_.find(mapping.file->id) : roots_.end();
    if (known != roots_.end() && known->second) roots.insert(mapping.bias + *known->second);
  }
  return {roots.begin(), roots.end()};
}

// The records are read again once the kernel watches the carriers, so that no pin or sleep can slip in
// between.
bool GreenRuntime::adopt_carriers(Pid pid, Address root) {
  const LiveMemory live(pid);
  for (const bool watched : {false, true}) {
    const auto read_ns = static_cast<std::uint64_t>(monotonic_now().count());
    const std::vector<CarrierRecord> carriers = read_carriers(live, root);
    if (carriers.empty()) return watched;
    for (const auto& [address, carrier] : carriers) {
      const bool in_pin = carrier.pin_sequence % 2 == 1;
      if (watched && carrier.mounted == nullptr && !in_pin) continue;
      kernel_.offer_carrier({pid, carrier.tid},
                            {.record = address,
                             .pool = address_of(carrier.scheduler),
                             .pin_sequence = carrier.pin_sequence,
                             .pin_start_ns = carrier.pin_start_ns,
                             .read_ns = read_ns,
                             .thread_id = live.value<pintrace_thread>(address_of(carrier.mounted)).id,
                             .sleeps = 0,
                             .identity = 0,
                             .operation = watched && !in_pin ? JVM_NATIVE : JVM_NOT_WAITING,
                             .runtime = RUNTIME_GREEN});
    }
    kernel_.adopt_offered();
  }
  return true;
}

Attachment GreenRuntime::attach(Pid pid, const AddressSpace& space, const Mapping& mapping) {
  const MappedFile& file = *mapping.file;
  const auto root = root_in(file);
  if (!root) return {};
  const std::pair key(file.id, per_process_ ? std::optional(pid) : std::nullopt);
  const bool is_new = !attached_.contains(key);
  if (is_new) attached_.emplace(key, Probes{kernel_.attach_probes(file, key.second), {}, {}});
  Probes& probes = attached_.at(key);
  probes.file = mapping.file;
  probes.last_mapped = monotonic_now();
  // After attaching: a pin that is open now is sure to fire its end probe.
  const bool has_carriers = adopt_carriers(pid, mapping.bias + *root);
  return {.decoder = std::make_shared<GreenDecoder>(roots_in(space)),
          .late = is_new && (has_carriers || has_exited(try_open_process(pid)))};
}

void GreenRuntime::look_again(Pid pid, const AddressSpace& space) {
  for (const Address root : roots_in(space)) adopt_carriers(pid, root);
}

std::vector<Capture> GreenRuntime::take_open_waits(const std::function<bool(Pid)>& of, Nanos until) {
  std::vector<Capture> captures;
  for (const auto& [key, wait] : kernel_.take_open_waits(of, until))
    captures.push_back(capture_of_open_wait(key, wait, until));
  return captures;
}

void GreenRuntime::forget(Pid pid) {
  std::erase_if(attached_, [&](const auto& entry) { return entry.first.second == pid; });
}

// A program that is run again and again keeps its probes, and so has no gap. Detaching is slow, so one file
// at a time.
void GreenRuntime::release_unused() {
  constexpr std::chrono::seconds kKeptFor(30);
  const Nanos now = monotonic_now();
  for (auto& [key, probes] : attached_) {
    if (!probes.file.expired()) probes.last_mapped = now;
  }
  const auto unused = std::ranges::find_if(
      attached_, [&](const auto& entry) { return now - entry.second.last_mapped > kKeptFor; });
  if (unused != attached_.end()) attached_.erase(unused);
}

Links GreenRuntime::take_links() {
  Links all;
  for (auto& [key, probes] : attached_) all.take_over(std::move(probes.links));
  attached_.clear();
  return all;
}

}  // namespace pintrace::green
