#pragma once

#include <gelf.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/fd.hpp"

namespace pintrace {

// One thread's view of an ELF file. It is read, not mapped, so truncating the file cannot crash us.
class ElfFile {
 public:
  struct Section {
    Elf_Scn* handle = nullptr;
    GElf_Shdr header{};
  };

  // The descriptor must outlive the view. A file that fails the checks of elf_limits.hpp looks empty.
  explicit ElfFile(const Fd& fd);

  [[nodiscard]] Elf* get() const { return elf_.get(); }
  [[nodiscard]] std::optional<Section> section(std::string_view name) const;
  [[nodiscard]] static std::span<const std::byte> contents(const Section& section);
  [[nodiscard]] std::vector<GElf_Phdr> loaded_segments() const;

 private:
  struct Release {
    void operator()(Elf* elf) const { elf_end(elf); }
  };
  std::unique_ptr<Elf, Release> elf_;
};

}  // namespace pintrace
