#include "system/process/elf_limits.hpp"

#include <endian.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <string_view>

namespace pintrace {
namespace {

// Larger claims count as this much, so that their sum cannot overflow.
constexpr std::uint64_t kLargestClaim = std::uint64_t{1} << 40;

// Zeros if the file is too short.
template <class T>
T read_from_file(const Fd& file, std::uint64_t offset) {
  T value{};
  return pread(file.get(), &value, sizeof value, static_cast<off_t>(offset)) == sizeof value ? value : T{};
}

// The size without holes. A count of blocks would be too low on file systems that compress.
std::uint64_t stored_size(const Fd& file) {
  std::uint64_t total = 0;
  for (off_t start = 0, end = 0; (start = lseek(file.get(), end, SEEK_DATA)) >= 0;) {
    end = lseek(file.get(), start, SEEK_HOLE);
    if (end <= start) break;
    total += static_cast<std::uint64_t>(end - start);
  }
  return total;
}

// Nothing if the range is outside the file, since libelf refuses that before it allocates.
std::uint64_t claim_of_range(const Fd& file, std::uint64_t size) {
  struct stat status{};
  const bool outside = fstat(file.get(), &status) == 0 && size > static_cast<std::uint64_t>(status.st_size);
  return outside ? 0 : std::min(size, kLargestClaim);
}

// gelf_getchdr() would read the whole section to give its size.
std::uint64_t claim_of_section(const Fd& file, const GElf_Shdr& header, std::string_view name) {
  if (header.sh_type == SHT_NOBITS) return 0;
  std::uint64_t expanded = 0;
  if ((header.sh_flags & SHF_COMPRESSED) != 0) {
    expanded = read_from_file<Elf64_Chdr>(file, header.sh_offset).ch_size;
  } else if (name.starts_with(".zdebug")) {
    expanded = be64toh(read_from_file<std::uint64_t>(file, header.sh_offset + std::strlen("ZLIB")));
  }
  return std::max(claim_of_range(file, header.sh_size), std::min(expanded, kLargestClaim));
}

enum class SectionUse { none, table, debug };

SectionUse use_of_section(const GElf_Shdr& header, std::string_view name) {
  if (header.sh_type == SHT_STRTAB || header.sh_type == SHT_NOTE) return SectionUse::table;
  for (const std::string_view prefix : {".debug_", ".zdebug_", ".gnu.debuglto_"}) {
    if (name.starts_with(prefix)) return SectionUse::debug;
  }
  // A program's own data is never read, and may well be a hole.
  const bool data = name == ".data" || name == ".rodata" || name == ".ldata" || name == ".lrodata";
  return data && header.sh_type == SHT_PROGBITS ? SectionUse::none : SectionUse::table;
}

struct Claims {
  std::uint64_t tables = 0, debug = 0;
  std::uint64_t for_attaching = 0;  // those of the tables that say what kind of program it is
};

std::uint64_t claim_of_section_at(const Fd& file, Elf* elf, std::size_t index) {
  GElf_Shdr header{};
  return gelf_getshdr(elf_getscn(elf, index), &header) != nullptr ? claim_of_section(file, header, "") : 0;
}

Claims claims_of_sections(const Fd& file, Elf* elf) {
  constexpr std::size_t kLongestName = 64;
  std::size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  Claims claims;
  GElf_Shdr header{};
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    if (gelf_getshdr(section, &header) == nullptr) continue;
    const char* text = elf_strptr(elf, names, header.sh_name);
    const std::string_view name(text, text != nullptr ? strnlen(text, kLongestName) : 0);
    const std::uint64_t claim = claim_of_section(file, header, name);
    const SectionUse use = use_of_section(header, name);
    if (use != SectionUse::none) (use == SectionUse::debug ? claims.debug : claims.tables) += claim;
    if (header.sh_type == SHT_NOTE || name == ".dynsym" || name == ".gnu_debuglink")
      claims.for_attaching += claim;
    if (name == ".dynsym") claims.for_attaching += claim_of_section_at(file, elf, header.sh_link);
  }
  return claims;
}

// Whether the file stores enough to justify reading `bytes` of it into memory.
bool is_in_proportion(const Fd& file, std::uint64_t bytes) {
  constexpr std::uint64_t kAlwaysAllowed = std::uint64_t{4} << 20;
  constexpr std::uint64_t kMostExpansion = 16;
  return bytes <= kAlwaysAllowed || (bytes - kAlwaysAllowed) / kMostExpansion <= stored_size(file);
}

// They must be read before the sections can be told apart. Without a last zero, each name takes a search.
bool has_sound_section_names(const Fd& file, Elf* elf) {
  constexpr std::uint64_t kMostBytes = std::uint64_t{4} << 20;
  std::size_t names = 0;
  GElf_Shdr header{};
  if (elf_getshdrstrndx(elf, &names) != 0 || names == SHN_UNDEF ||
      gelf_getshdr(elf_getscn(elf, names), &header) == nullptr)
    return true;
  return (header.sh_flags & SHF_COMPRESSED) == 0 && header.sh_size <= kMostBytes &&
         read_from_file<char>(file, header.sh_offset + header.sh_size - 1) == 0;
}

}  // namespace

bool has_sound_elf_header(const Fd& file) {
  const auto header = read_from_file<Elf64_Ehdr>(file, 0);
  const bool extended_counts = (header.e_shnum == 0 && header.e_shoff != 0) || header.e_phnum == PN_XNUM;
  return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64 &&
         header.e_ident[EI_DATA] == ELFDATA2LSB && !extended_counts;
}

bool has_sound_elf_tables(const Fd& file, Elf* elf) {
  constexpr std::uint64_t kMostForAttaching = std::uint64_t{64} << 20;
  if (!has_sound_section_names(file, elf)) return false;
  Claims claims = claims_of_sections(file, elf);
  GElf_Phdr segment{};
  for (int index = 0; gelf_getphdr(elf, index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_GNU_EH_FRAME) claims.tables += claim_of_range(file, segment.p_filesz);
    if (segment.p_type == PT_NOTE) claims.for_attaching += claim_of_range(file, segment.p_filesz);
  }
  return claims.for_attaching <= kMostForAttaching && is_in_proportion(file, claims.tables);
}

bool has_sound_debug_sections(const Fd& file, Elf* elf) {
  return is_in_proportion(file, claims_of_sections(file, elf).debug);
}

}  // namespace pintrace
