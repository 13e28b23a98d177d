#pragma once

#include <gelf.h>

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.hpp"

namespace pintrace {

// One thread's view of an ELF file. It is read, so truncating the file cannot crash us. Only a process that
// may crash passes ELF_C_READ_MMAP.
class ElfFile {
 public:
  struct Section {
    Elf_Scn* handle = nullptr;
    GElf_Shdr header{};
  };

  // The descriptor must outlive the view. A file that fails the checks of elf_limits.hpp looks empty.
  explicit ElfFile(const Fd& fd, Elf_Cmd access = ELF_C_READ);

  [[nodiscard]] Elf* get() const { return elf_.get(); }
  [[nodiscard]] std::optional<Section> section(std::string_view name) const;
  [[nodiscard]] static std::span<const std::byte> contents(const Section& section);
  // Empty unless it ends in a zero, so that every offset into it is a string. elf_strptr() would search for
  // that zero again at each call.
  [[nodiscard]] std::span<const char> string_table(std::size_t index) const;
  [[nodiscard]] std::vector<GElf_Phdr> loaded_segments() const;
  // The addresses of those that it defines, and that are wanted. They survive strip.
  [[nodiscard]] std::map<std::string, std::uint64_t, std::less<>> exported_symbols(
      const std::function<bool(std::string_view)>& is_wanted) const;

 private:
  struct Release {
    void operator()(Elf* elf) const { elf_end(elf); }
  };
  std::unique_ptr<Elf, Release> elf_;
};

}  // namespace pintrace
