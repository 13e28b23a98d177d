#include "system/process/elf_file.hpp"

#include <cstring>

#include "system/process/elf_limits.hpp"

namespace pintrace {

ElfFile::ElfFile(const Fd& fd, Elf_Cmd access) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  if (has_sound_elf_header(fd)) elf_.reset(elf_begin(fd.get(), access, nullptr));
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

std::span<const char> ElfFile::string_table(std::size_t index) const {
  Section table{elf_getscn(get(), index)};
  if (gelf_getshdr(table.handle, &table.header) == nullptr || table.header.sh_type != SHT_STRTAB) return {};
  if ((table.header.sh_flags & SHF_COMPRESSED) != 0 && elf_compress(table.handle, 0, 0) < 0) return {};
  const auto bytes = contents(table);
  if (bytes.empty() || bytes.back() != std::byte{0}) return {};
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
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
  constexpr std::size_t kMostWanted = 4096, kLongestName = 256;
  std::map<std::string, std::uint64_t, std::less<>> symbols;
  const auto table = section(".dynsym");
  if (!table) return symbols;
  Elf_Data* data = elf_getdata(table->handle, nullptr);
  const std::span<const char> names = string_table(table->header.sh_link);
  GElf_Sym symbol{};
  for (int index = 0; symbols.size() < kMostWanted && gelf_getsym(data, index, &symbol) != nullptr; ++index) {
    if (symbol.st_name >= names.size() || symbol.st_shndx == SHN_UNDEF) continue;
    const std::string_view name(&names[symbol.st_name], strnlen(&names[symbol.st_name], kLongestName));
    if (is_wanted(name)) symbols[std::string(name)] = symbol.st_value;
  }
  return symbols;
}

}  // namespace pintrace
