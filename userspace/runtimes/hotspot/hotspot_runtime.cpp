#include "runtimes/hotspot/hotspot_runtime.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"
#include "runtimes/hotspot/hotspot_attachment.hpp"
#include "runtimes/hotspot/vm/hidden_members.hpp"

namespace pintrace::hotspot {
namespace {

const Mapping* find_library(const AddressSpace& space, std::string_view name) {
  const auto found = std::ranges::find_if(
      space.mappings(), [&](const Mapping& mapping) { return base_name(mapping.path()) == name; });
  return found != space.mappings().end() ? &*found : nullptr;
}

const Mapping* find_jvm(const AddressSpace& space) {
  const Mapping* mapping = find_library(space, "libjvm.so");
  return mapping != nullptr && mapping->file ? mapping : nullptr;
}

// The kernel has the JVM's layout for as long as this lives.
class WatchedJvm final : public HotspotAttachment {
 public:
  WatchedJvm(const ProcessView& process, Library library, Kernel& kernel)
      : HotspotAttachment(process.pid, std::move(library), process.live, kernel.settings().loops),
        kernel_(kernel),
        process_(open_process(process.pid)) {
    layout_.runtime = RUNTIME_HOTSPOT;
    layout_.jvm = vm().layout;
    const auto key = find_java_thread_key(vm(), *process.live, kernel.thread_pointers_of(process.pid));
    if (!key)
      throw unknown_layout(
          "its threads cannot be found from the kernel's; it may use neither glibc nor musl");
    layout_.jvm.thread_key = *key;
    find_thin_natives(*process.space);
    kernel.store_layout(process_, layout_);
  }
  ~WatchedJvm() override { kernel_.drop_layout(process_); }

  bool add_code(const ProcessView& process) override {
    if (find_thin_natives(*process.space) && !has_exited(process_)) kernel_.store_layout(process_, layout_);
    return false;
  }

 private:
  // Returns whether there is a new one.
  bool find_thin_natives(const AddressSpace& space) {
    constexpr std::array<std::string_view, JVM_THIN_LIBRARIES> kNames{"libjava.so", "libnio.so"};
    bool is_new = false;
    for (std::size_t index = 0; auto& code : layout_.jvm.thin_natives) {
      const Mapping* mapping = find_library(space, kNames.at(index++));
      if (mapping == nullptr || mapping->start == code.start) continue;
      code = {mapping->start, mapping->end};
      is_new = true;
    }
    return is_new;
  }

  Kernel& kernel_;
  Fd process_;
  process_layout layout_{};
};

}  // namespace

std::string HotspotRuntime::program_in(std::span<const std::string> command) const {
  // Their values are words of their own.
  const std::set<std::string_view> with_value{"-cp",
                                              "-classpath",
                                              "--class-path",
                                              "-p",
                                              "--module-path",
                                              "--upgrade-module-path",
                                              "--add-modules",
                                              "--limit-modules",
                                              "--add-exports",
                                              "--add-opens",
                                              "--add-reads",
                                              "--patch-module",
                                              "--enable-native-access",
                                              "--source"};
  for (std::size_t index = 1; base_name(command.front()) == "java" && index < command.size(); ++index) {
    const std::string& word = command[index];
    if (word.starts_with("--module=") || (!word.starts_with('-') && !word.starts_with('@')))
      return std::string(base_name(word));
    if (with_value.contains(word)) ++index;
  }
  return {};
}

// The launcher loads the JVM a moment after it starts, and a mapping's name may end in " (deleted)".
bool HotspotRuntime::foretells_layout(const MapEntry& entry) const {
  return base_name(entry.path).starts_with("libjvm.so") || base_name(entry.path).starts_with("libjli.so");
}

HotspotRuntime::KnownFile& HotspotRuntime::known(const MappedFile& file) const {
  constexpr std::size_t kMostRemembered = 256;
  if (files_.size() == kMostRemembered) files_.clear();
  const auto [entry, added] = files_.try_emplace(file.id);
  if (added) entry->second.symbols = find_table_symbols(file);
  return entry->second;
}

Match HotspotRuntime::recognize(const ProcessView& process) const {
  // The main thread starts the reference handler and the finalizer once the core classes are there.
  constexpr std::uint32_t kFirstThreads = 3;
  const Mapping* mapping = find_jvm(*process.space);
  if (mapping == nullptr) return Match::no;
  KnownFile& file = known(*mapping->file);
  if (file.symbols.empty()) return Match::yes;
  const Memory& live = *process.live;
  const auto has_started = try_read([&] {
    const auto find_start = [&] {
      return StartOffsets::find(VmTables(PagedMemory(live), file.symbols, mapping->bias), live,
                                mapping->bias);
    };
    // The tables may have been filled in while they were read, so the answer comes from a second reading.
    if (!file.start && find_start()) file.start = find_start();
    if (!file.start || file.start->thread_list == 0) return file.start.has_value();
    const Address list = live.require(mapping->bias + file.start->thread_list);
    return live.require<std::uint32_t>(list + file.start->list_length) >= kFirstThreads;
  });
  return has_started == true ? Match::yes : Match::starting;
}

std::unique_ptr<Attachment> HotspotRuntime::attach(const ProcessView& process, Kernel& kernel) {
  const Mapping* mapping = find_jvm(*process.space);
  if (mapping == nullptr) throw Error("it has no JVM");
  const NameTable& symbols = known(*mapping->file).symbols;
  if (symbols.empty())
    throw Error(fmt::format("{} is not HotSpot; run the service on HotSpot", mapping->file->path));
  return std::make_unique<WatchedJvm>(process, Library{symbols, mapping->bias}, kernel);
}

}  // namespace pintrace::hotspot
