#include "system/symbols/module.hpp"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "system/process/elf_limits.hpp"
#include "system/symbols/call_frame_check.hpp"
#include "system/symbols/debug_file.hpp"
#include "system/symbols/function_name.hpp"

namespace pintrace {
namespace {

// Debug information is read into memory, so a larger amount is left out and frames have no lines.
constexpr std::uint64_t kLargestDebugInfo = std::uint64_t{2} << 30;

bool is_system_library(std::string_view name) {
  constexpr std::array<std::string_view, 12> kPrefixes{
      "libjvm.so",  "libc.so",      "libc-2.",   "ld-linux",    "ld-musl",   "libm.so",
      "libpthread", "libstdc++.so", "libc++.so", "libgcc_s.so", "libresolv", "libnss_"};
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool is_standard_library(std::string_view function) {
  return function.starts_with("std::") || function.starts_with("__gnu_cxx::") ||
         function.starts_with("__gthread_") || function == "_start";
}

// Where package managers and build tools put other people's code.
bool is_installed(std::string_view path) {
  constexpr std::array<std::string_view, 5> kFolders{"/lib/", "/lib64/", "/usr/lib", "/usr/local/lib",
                                                     "/usr/include/"};
  constexpr std::array<std::string_view, 5> kParts{"/usr/local/include/", "/_deps/", "/vcpkg_installed/",
                                                   "/.conan", "/third_party/"};
  return std::ranges::any_of(kFolders, [&](std::string_view folder) { return path.starts_with(folder); }) ||
         std::ranges::any_of(kParts, [&](std::string_view part) { return path.find(part) != path.npos; });
}

FrameOrigin origin_of_module(std::string_view path) {
  if (is_system_library(base_name(path))) return FrameOrigin::runtime;
  const bool is_shared = base_name(path).find(".so") != std::string_view::npos;
  return is_shared && is_installed(path) ? FrameOrigin::library : FrameOrigin::own;
}

// Returns nothing if it is too much to read.
std::optional<std::uint64_t> readable_debug_size(const Fd& file, const ElfFile& elf) {
  if (elf.get() == nullptr) return std::nullopt;
  const std::uint64_t size = debug_info_size(file, elf.get());
  return size < kLargestDebugInfo && is_in_proportion(file, size) ? std::optional(size) : std::nullopt;
}

}  // namespace

Module::Module(std::shared_ptr<const MappedFile> file)
    : file_(std::move(file)),
      name_(base_name(file_->path)),
      origin_(origin_of_module(file_->path)),
      elf_(file_->fd),
      call_frames_(elf_.get() != nullptr ? open_checked_eh_frame(file_->fd, elf_) : nullptr) {
  if (!elf_.section(".debug_info")) {
    if (Fd fd = find_debug_file(*file_, elf_)) debug_file_.emplace(std::move(fd));
  }
  load_symbols();
  // Lines inside libc explain no pin, and would cost more time and memory than all the rest.
  if (origin_ != FrameOrigin::runtime)
    load_dwarf(debug_file_ ? debug_file_->fd : file_->fd, debug_file_ ? debug_file_->elf : elf_);
}

BuildId Module::build_id() const {
  const std::span<const std::byte> id = build_id_of(elf_);
  return {name_, {reinterpret_cast<const char*>(id.data()), id.size()}};
}

void Module::load_symbols() {
  const ElfFile& fullest = debug_file_ && debug_file_->elf.section(".symtab") ? debug_file_->elf : elf_;
  if (const auto all = fullest.section(".symtab")) {
    symbols_ = SymbolTable(fullest, *all);
  } else if (const auto exported = elf_.section(".dynsym")) {
    symbols_ = SymbolTable(elf_, *exported);
  }
}

void Module::load_dwarf(const Fd& file, const ElfFile& elf) {
  auto debug_size = readable_debug_size(file, elf);
  if (!debug_size) return;
  dwarf_.reset(dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr));
  if (!dwarf_) return;
  debug_frames_ = checked_debug_frame(dwarf_.get());
  // Unless we hand it the file that dwz split off, libdw looks for that in our root instead of the process's.
  const char* path = nullptr;
  const void* id = nullptr;
  if (const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf_.get(), &path, &id); size > 0) {
    const SideFile& shared = shared_debug_file_.emplace(find_shared_debug_file(
        *file_, path, {static_cast<const std::byte*>(id), static_cast<std::size_t>(size)}));
    const auto shared_size = readable_debug_size(shared.fd, shared.elf);
    if (!shared_size) return;
    *debug_size += *shared_size;
    shared_dwarf_.reset(dwarf_begin_elf(shared.elf.get(), DWARF_C_READ, nullptr));
    // libdw would follow a further link in the shared file by itself, so such a file is not used.
    if (!shared_dwarf_ || dwelf_dwarf_gnu_debugaltlink(shared_dwarf_.get(), &path, &id) > 0) return;
    dwarf_setalt(dwarf_.get(), shared_dwarf_.get());
  }
  sources_.emplace(dwarf_.get(), *debug_size);
}

const UnwindRule* Module::rule_at(Address address) {
  const auto [entry, added] = rules_.try_emplace(address);
  std::optional<UnwindRule>& rule = entry->second;
  if (added) rule = UnwindRule::find(call_frames_.get(), address);
  if (added && !rule) rule = UnwindRule::find(debug_frames_, address);
  return rule ? &*rule : nullptr;
}

const std::vector<Frame>& Module::frames_at(Address address) {
  std::vector<Frame>& frames = frames_[address];
  if (!frames.empty()) return frames;
  std::vector<SourceFrame> sources = sources_ ? sources_->find(address) : std::vector<SourceFrame>();
  if (sources.empty()) sources.emplace_back();
  SourceFrame& outermost = sources.back();
  if (const char* symbol = outermost.has_linkage_name ? nullptr : symbols_.find(address)) {
    outermost.function = function_name(symbol);
  }
  if (outermost.function.empty()) outermost.function = fmt::format("{}+{:#x}", name_, address);
  for (SourceFrame& source : sources) {
    FrameOrigin origin = is_standard_library(source.function) ? FrameOrigin::runtime : origin_;
    if (origin == FrameOrigin::own && is_installed(source.file)) origin = FrameOrigin::library;
    frames.push_back(
        {std::move(source.function), std::move(source.file), source.line, name_, address, origin});
  }
  return frames;
}

}  // namespace pintrace
