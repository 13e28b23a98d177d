#include "system/process/elf_file.hpp"

#include "system/process/elf_limits.hpp"

namespace pintrace {

ElfFile::ElfFile(const Fd& fd) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  if (has_sound_elf_header(fd)) elf_.reset(elf_begin(fd.get(), ELF_C_READ, nullptr));
  if (elf_ && !has_sound_elf_tables(fd, get())) elf_.reset();
}

std::optional<ElfFile::Section> ElfFile::section(std::string_view name) const {
  std::size_t names = 0;
  if (elf_getshdrstrndx(get(), &names) != 0) return std::nullopt;
  for (Section found; (found.handle = elf_nextscn(get(), found.handle)) != nullptr;) {
    if (gelf_getshdr(found.handle, &found.header) == nullptr || found.header.sh_type == SHT_NOBITS) continue;
    const char* its_name = elf_strptr(get(), names, found.header.sh_name);
    if (its_name != nullptr && name == its_name) return found;
  }
  return std::nullopt;
}

std::span<const std::byte> ElfFile::contents(const Section& section) {
  const Elf_Data* data = elf_getdata(section.handle, nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const std::byte*>(data->d_buf), data->d_size};
}

std::vector<GElf_Phdr> ElfFile::loaded_segments() const {
  std::vector<GElf_Phdr> segments;
  GElf_Phdr segment{};
  for (int index = 0; gelf_getphdr(get(), index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_LOAD) segments.push_back(segment);
  }
  return segments;
}

std::map<std::string, std::uint64_t, std::less<>> ElfFile::exported_symbols(
    const std::function<bool(std::string_view)>& is_wanted) const {
  std::map<std::string, std::uint64_t, std::less<>> symbols;
  const auto table = section(".dynsym");
  Elf_Data* data = table ? elf_getdata(table->handle, nullptr) : nullptr;
  GElf_Sym symbol{};
  for (int index = 0; table && gelf_getsym(data, index, &symbol) != nullptr; ++index) {
    const char* name = elf_strptr(get(), table->header.sh_link, symbol.st_name);
    if (name != nullptr && symbol.st_shndx != SHN_UNDEF && is_wanted(name)) symbols[name] = symbol.st_value;
  }
  return symbols;
}

}  // namespace pintrace
