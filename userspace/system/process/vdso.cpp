#include "system/process/vdso.hpp"

#include <elf.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <fstream>

namespace pintrace {
namespace {

// It is in no file, but every process has the same one as we do.
std::shared_ptr<const MappedFile> copy_own_vdso() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  const std::size_t size = header->e_shoff + std::size_t{header->e_shnum} * header->e_shentsize;
  Fd fd = Fd::checked(memfd_create("vdso", MFD_CLOEXEC), "copy the vDSO");
  if (write(fd.get(), header, size) < 0) throw system_error("copy the vDSO");
  auto segments = ElfFile(fd).loaded_segments();
  auto file = std::make_shared<MappedFile>();
  file->id.size = static_cast<std::int64_t>(size);
  file->fd = std::move(fd);
  file->path = kVdsoName;
  file->segments = std::move(segments);
  return file;
}

}  // namespace

std::optional<Mapping> find_vdso(Pid pid) {
  std::ifstream vector(proc_path(pid, "auxv"), std::ios::binary);
  for (Elf64_auxv_t entry{}; vector.read(reinterpret_cast<char*>(&entry), sizeof entry);) {
    if (entry.a_type != AT_SYSINFO_EHDR || getauxval(AT_SYSINFO_EHDR) == 0) continue;
    static const std::shared_ptr<const MappedFile> file = copy_own_vdso();
    const Address start = entry.a_un.a_val;
    // The time keeps it from being taken for a file that has been unmapped.
    return Mapping{start, start + static_cast<Address>(file->id.size), start, file, Nanos::max()};
  }
  return std::nullopt;
}

}  // namespace pintrace
