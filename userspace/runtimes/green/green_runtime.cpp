#include "runtimes/green/green_runtime.hpp"

#include <bcc/bcc_elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "runtimes/green/frames.hpp"
#include "runtimes/green/green_attachment.hpp"
#include "runtimes/green/records.hpp"

namespace pintrace::green {
namespace {

std::set<std::string> probes_in(const MappedFile& file) {
  std::set<std::string> names;
  const auto note = [](const char* /*path*/, const bcc_elf_usdt* probe, void* result) {
    if (std::string_view(probe->provider) == "pintrace")
      static_cast<std::set<std::string>*>(result)->insert(probe->name);
  };
  bcc_elf_foreach_usdt(file.fd.path().c_str(), note, &names);
  return names;
}

std::optional<Address> find_root(const MappedFile& file) {
  const ElfFile elf(file.fd);
  const auto section = elf.section(PINTRACE_ROOT_SECTION);
  if (!section || section->header.sh_size > kPageSize) return std::nullopt;
  const auto bytes = ElfFile::contents(*section);
  pintrace_root root{};
  std::memcpy(&root, bytes.data(), std::min(bytes.size(), sizeof root));
  if (root.magic != PINTRACE_MAGIC) return std::nullopt;
  if (root.version > PINTRACE_VERSION) {
    throw Error(
        fmt::format("{} has probes of version {}, and this pintrace knows only version {}; upgrade pintrace",
                    file.path, root.version, PINTRACE_VERSION));
  }
  const std::set<std::string> probes = probes_in(file);
  if (probes.empty()) {
    throw Error(fmt::format(
        "{} has no probes; build it without PINTRACE_NO_PROBES, and keep its .note.stapsdt section",
        file.path));
  }
  // The first headers had this version too, but shorter records. This probe came with the last of the fields.
  if (root.version < PINTRACE_VERSION || !probes.contains("notable_pin_end"))
    throw Error(fmt::format("{} was built with an older pintrace/probes.h; rebuild it with this release's",
                            file.path));
  return section->header.sh_addr;
}

// Ends come before starts, so that no event is seen to begin and then never end.
std::vector<Probe> probes_for(const KernelSettings& settings) {
  using Meaning = Probe::Meaning;
  std::vector<Probe> probes;
  if (!settings.probes) return probes;
  const auto add = [&](const char* name, Meaning meaning, capture_kind kind = KIND_PINNED) {
    probes.push_back({"pintrace", name, meaning, kind});
  };
  if (settings.wants(KIND_PINNED))
    add(settings.leaves_short_pins() ? "notable_pin_end" : "pin_end", Meaning::pin_end);
  if (settings.wants(KIND_MONITOR_ENTER)) {
    add("monitor_enter_end", Meaning::wait_end);
    add("monitor_enter_start", Meaning::wait_start, KIND_MONITOR_ENTER);
  }
  if (settings.wants(KIND_MONITOR_WAIT)) {
    add("monitor_wait_end", Meaning::wait_end);
    add("monitor_wait_start", Meaning::wait_start, KIND_MONITOR_WAIT);
  }
  add("carrier_start", Meaning::carrier_start);
  add("class_unload", Meaning::class_unload);
  return probes;
}

}  // namespace

// Attaches the probes of each library as the process maps it.
class GreenRuntime::InProcess final : public GreenAttachment {
 public:
  InProcess(GreenRuntime& runtime, Kernel& kernel, const ProcessView& process)
      : GreenAttachment(process.live), runtime_(runtime), kernel_(kernel) {
    attach_libraries(process);
  }

  bool add_code(const ProcessView& process) override {
    const bool added = attach_libraries(process);
    if (refusal_) throw Error(*refusal_);
    return added;
  }

  [[nodiscard]] bool is_late() const override { return late_; }

 private:
  // One library that cannot be traced does not keep the others from it. Returns whether any is new.
  bool attach_libraries(const ProcessView& process) {
    std::set<Address> roots;
    refusal_.reset();
    for (const Mapping& mapping : process.space->mappings()) {
      const Library* library = runtime_.library_in(mapping);
      if (library != nullptr && library->refusal) refusal_ = library->refusal;
      if (library == nullptr || library->refusal) continue;
      const Address root = mapping.bias + library->root;
      if (runtime_.attach_probes(mapping, process.pid, kernel_)) {
        // A carrier's record stays in the list after it has stopped.
        const auto record = process.live->read<pintrace_root>(root);
        const bool is_mapped = record && record->magic == PINTRACE_MAGIC;
        late_ |= is_mapped ? record->carriers != nullptr : is_ending(process.pid);
      }
      roots.insert(root);
    }
    return set_roots(roots);
  }

  GreenRuntime& runtime_;
  Kernel& kernel_;
  std::optional<Error> refusal_;
  bool late_ = false;
};

const GreenRuntime::Library* GreenRuntime::library_in(const Mapping& mapping) const {
  constexpr std::size_t kMostRemembered = 16'384;
  if (!mapping.file) return nullptr;
  if (libraries_.size() == kMostRemembered) libraries_.clear();
  const auto [entry, added] = libraries_.try_emplace(mapping.file->id);
  std::optional<Library>& library = entry->second;
  try {
    if (const auto root = added ? find_root(*mapping.file) : std::nullopt) library = {*root, {}};
  } catch (const Error& refusal) {
    library = {0, refusal};
  }
  return library ? &*library : nullptr;
}

bool GreenRuntime::attach_probes(const Mapping& mapping, Pid pid, Kernel& kernel) {
  const std::pair key(mapping.file->id,
                      kernel.settings().probes_per_process ? std::optional(pid) : std::nullopt);
  const bool is_new = !attached_.contains(key);
  if (is_new) {
    Links links;
    for (const Probe& probe : probes_for(kernel.settings()))
      kernel.attach_probe(probe, *mapping.file, key.second, links);
    attached_.emplace(key, Probes{std::move(links), {}, {}});
  }
  Probes& probes = attached_.at(key);
  probes.file = mapping.file;
  probes.last_mapped = monotonic_now();
  return is_new;
}

Match GreenRuntime::recognize(const ProcessView& process) const {
  const auto has_root = [&](const Mapping& mapping) { return library_in(mapping) != nullptr; };
  return std::ranges::any_of(process.space->mappings(), has_root) ? Match::yes : Match::no;
}

std::unique_ptr<Attachment> GreenRuntime::attach(const ProcessView& process, Kernel& kernel) {
  std::optional<Error> refusal;
  for (const Mapping& mapping : process.space->mappings()) {
    const Library* library = library_in(mapping);
    if (library == nullptr) continue;
    if (!library->refusal) return std::make_unique<InProcess>(*this, kernel, process);
    refusal = library->refusal;
  }
  throw refusal.value_or(Error("it has no pintrace probes"));
}

std::shared_ptr<Decoder> GreenRuntime::fallback_decoder() const { return std::make_shared<GreenDecoder>(); }

std::size_t GreenRuntime::polish(std::span<Frame> frames, const Event& event) const {
  return waits_in_runtime(event) ? polish_frames(frames) : mark_frames(frames);
}

void GreenRuntime::forget(Pid pid) {
  std::erase_if(attached_, [&](const auto& entry) { return entry.first.second == pid; });
}

// Detaching is slow, so it does one file at a time.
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

}  // namespace pintrace::green
