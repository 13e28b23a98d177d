#include "system/symbols/file_symbols.hpp"

#include <elfutils/libdwelf.h>

#include "system/process/elf_limits.hpp"
#include "system/symbols/debug_file.hpp"
#include "system/symbols/function_name.hpp"

namespace pintrace {
namespace {

// libdw's own handler calls exit, which would run the parent's destructors.
__attribute__((noreturn)) void end_at_once() { _exit(1); }

Dwarf* open_dwarf(const Fd& file, const ElfFile& elf) {
  const bool is_readable = elf.get() != nullptr && has_sound_debug_sections(file, elf.get());
  Dwarf* dwarf = is_readable ? dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr) : nullptr;
  if (dwarf != nullptr) dwarf_new_oom_handler(dwarf, end_at_once);
  return dwarf;
}

}  // namespace

// The files are mapped, so that even gigabytes of DWARF count for nothing against the limit on memory.
FileSymbols::FileSymbols(MappedFile file, bool with_lines)
    : file_(std::move(file)),
      elf_(file_.fd, ELF_C_READ_MMAP),
      call_frames_(elf_.get() != nullptr ? dwarf_getcfi_elf(elf_.get()) : nullptr) {
  if (!elf_.section(".debug_info")) {
    if (Fd fd = find_debug_file(file_, elf_)) debug_file_.emplace(std::move(fd));
  }
  load_symbols();
  if (with_lines) load_dwarf(debug_file_ ? debug_file_->fd : file_.fd, debug_file_ ? debug_file_->elf : elf_);
}

std::span<const std::byte> FileSymbols::build_id() const { return build_id_of(elf_); }

void FileSymbols::load_symbols() {
  const ElfFile& fullest = debug_file_ && debug_file_->elf.section(".symtab") ? debug_file_->elf : elf_;
  if (const auto all = fullest.section(".symtab")) {
    symbols_ = SymbolTable(fullest, *all);
  } else if (const auto exported = elf_.section(".dynsym")) {
    symbols_ = SymbolTable(elf_, *exported);
  }
}

void FileSymbols::load_dwarf(const Fd& file, const ElfFile& elf) {
  dwarf_.reset(open_dwarf(file, elf));
  if (!dwarf_) return;
  // Unless we hand it the file that dwz split off, libdw looks for that in our root instead of the process's.
  const char* path = nullptr;
  const void* id = nullptr;
  if (const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf_.get(), &path, &id); size > 0) {
    const SideFile& shared = shared_debug_file_.emplace(find_shared_debug_file(
        file_, path, {static_cast<const std::byte*>(id), static_cast<std::size_t>(size)}));
    shared_dwarf_.reset(open_dwarf(shared.fd, shared.elf));
    // libdw would follow a further link in the shared file by itself, so such a file is not used.
    if (!shared_dwarf_ || dwelf_dwarf_gnu_debugaltlink(shared_dwarf_.get(), &path, &id) > 0) return;
    dwarf_setalt(dwarf_.get(), shared_dwarf_.get());
  }
  sources_.emplace(dwarf_.get());
}

std::optional<UnwindRule> FileSymbols::rule_at(Address address) const {
  auto rule = UnwindRule::find(call_frames_.get(), address);
  return rule || !dwarf_ ? rule : UnwindRule::find(dwarf_getcfi(dwarf_.get()), address);
}

std::vector<SourceFrame> FileSymbols::frames_at(Address address) {
  std::vector<SourceFrame> frames = sources_ ? sources_->find(address) : std::vector<SourceFrame>();
  if (frames.empty()) frames.emplace_back();
  SourceFrame& outermost = frames.back();
  if (const char* symbol = outermost.has_linkage_name ? nullptr : symbols_.find(address))
    outermost.function = function_name(symbol);
  return frames;
}

}  // namespace pintrace
