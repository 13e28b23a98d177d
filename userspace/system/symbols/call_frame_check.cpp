#include "system/symbols/call_frame_check.hpp"

#include <dwarf.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "system/process/elf_limits.hpp"

namespace pintrace {
namespace {

using Octets = std::span<const std::uint8_t>;

constexpr std::uint64_t kMostRegisters = 256;
constexpr int kMostRememberedStates = 64;
constexpr std::uint64_t kLongestExpression = 256;
constexpr std::size_t kLongestEntry = std::size_t{1} << 20;

// Past the end of the bytes, every read gives 0.
class OperandReader {
 public:
  explicit OperandReader(Octets bytes) : rest_(bytes) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  void skip(std::uint64_t count) { rest_ = rest_.subspan(std::min<std::uint64_t>(count, rest_.size())); }

  std::uint8_t byte() {
    const std::uint8_t value = at_end() ? 0 : rest_.front();
    skip(1);
    return value;
  }

  // A LEB128 number. Like libdw, it stops after ten bytes.
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint8_t part = byte();
      value |= std::uint64_t{part & 0x7fU} << shift;
      if ((part & 0x80) == 0) return value;
    }
    return UINT64_MAX;
  }

 private:
  Octets rest_;
};

// A letter for each operand: r is a register that gets a rule, n another number, e an expression, a an
// address, and a digit that many bytes. Returns nothing for an instruction that is not one of our
// processors'.
std::optional<std::string_view> operands_of(std::uint8_t opcode) {
  if (opcode >= DW_CFA_advance_loc) return (opcode & 0xc0) == DW_CFA_offset ? "n" : "";
  switch (opcode) {
    case DW_CFA_nop:
    case DW_CFA_remember_state:
    case DW_CFA_restore_state:
    case DW_CFA_AARCH64_negate_ra_state:
      return "";
    case DW_CFA_set_loc:
      return "a";
    case DW_CFA_advance_loc1:
      return "1";
    case DW_CFA_advance_loc2:
      return "2";
    case DW_CFA_advance_loc4:
      return "4";
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
    case DW_CFA_GNU_args_size:
      return "n";
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
      return "nn";
    case DW_CFA_def_cfa_expression:
      return "e";
    case DW_CFA_undefined:
    case DW_CFA_same_value:
    case DW_CFA_restore_extended:
      return "r";
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
    case DW_CFA_GNU_negative_offset_extended:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
    case DW_CFA_register:
      return "rn";
    case DW_CFA_expression:
    case DW_CFA_val_expression:
      return "re";
    default:
      return std::nullopt;
  }
}

bool are_modest_instructions(OperandReader reader, std::size_t address_size) {
  for (int remembered = 0; !reader.at_end();) {
    const std::uint8_t opcode = reader.byte();
    const auto operands = operands_of(opcode);
    if (opcode == DW_CFA_remember_state) ++remembered;
    if (opcode == DW_CFA_restore_state) --remembered;
    if (!operands || remembered > kMostRememberedStates) return false;
    for (const char operand : *operands) {
      if (operand == 'n' || operand == 'r' || operand == 'e') {
        const std::uint64_t number = reader.number();
        if (operand == 'r' && number >= kMostRegisters) return false;
        if (operand == 'e' && number > kLongestExpression) return false;
        if (operand == 'e') reader.skip(number);
      } else {
        reader.skip(operand == 'a' ? address_size : static_cast<std::size_t>(operand - '0'));
      }
    }
  }
  return true;
}

// Of a pointer in a DW_EH_PE encoding; 0 if the size varies.
std::size_t pointer_size(std::uint8_t encoding) {
  if ((encoding & 0x70) == DW_EH_PE_aligned) return 0;
  const unsigned format = encoding & 0x07U;
  if (format == DW_EH_PE_absptr || format == DW_EH_PE_udata8) return 8;
  if (format == DW_EH_PE_udata4) return 4;
  return format == DW_EH_PE_udata2 ? 2 : 0;
}

// What an FDE (the entry of one function) has before its instructions, as its CIE (a shared entry) says.
struct FdeLayout {
  std::size_t address_size = 8;
  bool has_augmentation = false;
};

std::optional<FdeLayout> fde_layout_of(const Dwarf_CIE& cie) {
  const std::string_view letters = cie.augmentation;
  FdeLayout layout{.has_augmentation = letters.starts_with('z')};
  if (!layout.has_augmentation)
    return letters.empty() || letters == "S" ? std::optional(layout) : std::nullopt;
  OperandReader data({cie.augmentation_data, cie.augmentation_data_size});
  for (const char letter : letters.substr(1)) {
    if (letter == 'S') continue;
    if (data.at_end() || std::string_view("LPR").find(letter) == std::string_view::npos) return std::nullopt;
    const std::size_t size = pointer_size(data.byte());
    if (letter != 'L' && size == 0) return std::nullopt;
    if (letter == 'P') data.skip(size);
    if (letter == 'R') layout.address_size = size;
  }
  return layout;
}

// Checks the entries of one section. An entry that libdw cannot parse passes, as libdw will not run it.
class EntryChecker {
 public:
  EntryChecker(Elf* elf, const Elf_Data& data, bool is_eh_frame)
      : identity_(reinterpret_cast<const unsigned char*>(elf_getident(elf, nullptr))),
        data_(data),
        is_eh_frame_(is_eh_frame),
        checked_(data.d_size),
        bytes_left_(data.d_size) {}

  bool check_in_order() {
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next = 0; offset < data_.d_size; offset = next) {
      if (parse(offset, next, entry) == 0 && !check_fde(offset, entry)) return false;
      if (next == offset) break;
    }
    return true;
  }

  // .eh_frame_hdr can lead to any offset, even into the middle of another entry.
  bool check_at(Dwarf_Off offset) {
    Dwarf_CFI_Entry entry;
    Dwarf_Off next = 0;
    return offset >= data_.d_size || checked_[offset] || parse(offset, next, entry) != 0 ||
           check_fde(offset, entry);
  }

 private:
  int parse(Dwarf_Off offset, Dwarf_Off& next, Dwarf_CFI_Entry& entry) {
    return dwarf_next_cfi(identity_, &data_, is_eh_frame_, offset, &next, &entry);
  }

  // Sound entries do not overlap, so together they are no longer than the section.
  bool charge(Dwarf_Off offset, const std::uint8_t* end) {
    const auto size = static_cast<std::size_t>(end - static_cast<const std::uint8_t*>(data_.d_buf)) - offset;
    if (size > std::min(kLongestEntry, bytes_left_)) return false;
    bytes_left_ -= size;
    checked_[offset] = true;
    return true;
  }

  bool check_fde(Dwarf_Off offset, const Dwarf_CFI_Entry& entry) {
    if (dwarf_cfi_cie_p(&entry)) return true;  // it runs only for an FDE that refers to it
    const FdeLayout* layout = check_cie(entry.fde.CIE_pointer);
    if (layout == nullptr || !charge(offset, entry.fde.end)) return false;
    OperandReader reader({entry.fde.start, entry.fde.end});
    reader.skip(2 * layout->address_size);
    if (layout->has_augmentation) reader.skip(reader.number());
    return are_modest_instructions(reader, layout->address_size);
  }

  const FdeLayout* check_cie(Dwarf_Off offset) {
    if (const auto known = layouts_.find(offset); known != layouts_.end()) return &known->second;
    Dwarf_CFI_Entry entry;
    Dwarf_Off next = 0;
    if (offset >= data_.d_size || parse(offset, next, entry) != 0 || !dwarf_cfi_cie_p(&entry)) return nullptr;
    const Dwarf_CIE& cie = entry.cie;
    const auto layout = fde_layout_of(cie);
    const bool sound =
        layout && cie.return_address_register < kMostRegisters &&
        charge(offset, cie.initial_instructions_end) &&
        are_modest_instructions(OperandReader({cie.initial_instructions, cie.initial_instructions_end}),
                                layout->address_size);
    return sound ? &layouts_.emplace(offset, *layout).first->second : nullptr;
  }

  const unsigned char* identity_;
  Elf_Data data_;
  bool is_eh_frame_;
  std::vector<bool> checked_;  // by offset
  std::size_t bytes_left_;
  std::map<Dwarf_Off, FdeLayout> layouts_;  // by the offset of the CIE
};

// The contents of .eh_frame_hdr, in the encodings that every linker uses.
class SearchTable {
 public:
  SearchTable(const Elf_Data* data, GElf_Addr address) : address_(address) {
    if (data != nullptr && data->d_buf != nullptr)
      bytes_ = {static_cast<const std::uint8_t*>(data->d_buf), data->d_size};
  }

  [[nodiscard]] bool is_usual() const {
    return bytes_.size() >= kCountOffset && bytes_[1] == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
           (bytes_[2] == DW_EH_PE_omit ||
            (bytes_[2] == DW_EH_PE_udata4 && bytes_[3] == (DW_EH_PE_datarel | DW_EH_PE_sdata4)));
  }

  [[nodiscard]] GElf_Addr eh_frame_address() const { return address_ + 4 + word_at(4); }

  bool check_targets(EntryChecker& entries) const {
    const std::uint64_t count = bytes_[2] == DW_EH_PE_omit ? 0 : word_at(kCountOffset);
    // Each row is the address of a function and the address of its FDE.
    for (std::size_t row = 0, at = kCountOffset + 8; row < count && at < bytes_.size(); ++row, at += 8) {
      if (!entries.check_at(address_ + word_at(at) - eh_frame_address())) return false;
    }
    return true;
  }

 private:
  static constexpr std::size_t kCountOffset = 8;

  // Extended by its sign.
  [[nodiscard]] std::uint64_t word_at(std::size_t offset) const {
    std::int32_t word = 0;
    if (offset + sizeof word <= bytes_.size()) std::memcpy(&word, &bytes_[offset], sizeof word);
    return static_cast<std::uint64_t>(word);
  }

  Octets bytes_;
  GElf_Addr address_;
};

bool is_modest_eh_frame(Elf* elf, const Elf_Data* data, const std::optional<SearchTable>& table) {
  if (data == nullptr || data->d_buf == nullptr) return false;
  EntryChecker entries(elf, *data, true);
  return entries.check_in_order() && (!table || (table->is_usual() && table->check_targets(entries)));
}

// Without section headers, libdw reads the whole file and takes all that follows the start of .eh_frame.
bool is_modest_eh_frame_segment(const Fd& file, Elf* elf) {
  GElf_Phdr segment{};
  for (int index = 0; segment.p_type != PT_GNU_EH_FRAME; ++index) {
    if (gelf_getphdr(elf, index, &segment) == nullptr) return false;
  }
  const auto chunk = [&](std::uint64_t offset, std::uint64_t size) {
    return elf_getdata_rawchunk(elf, static_cast<std::int64_t>(offset), size, ELF_T_BYTE);
  };
  const SearchTable table(chunk(segment.p_offset, segment.p_filesz), segment.p_vaddr);
  std::size_t size = static_cast<std::size_t>(lseek(file.get(), 0, SEEK_END));
  if (!table.is_usual() || !is_in_proportion(file, size) || elf_rawfile(elf, &size) == nullptr) return false;
  const std::uint64_t start = table.eh_frame_address() - segment.p_vaddr + segment.p_offset;
  return start < size && is_modest_eh_frame(elf, chunk(start, size - start), table);
}

// Calls `visit` with each section's name, handle and header, until that returns true.
template <class Visit>
bool any_section(Elf* elf, Visit visit) {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0 || names == 0) return false;
  GElf_Shdr header{};
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    const char* name =
        gelf_getshdr(section, &header) != nullptr ? elf_strptr(elf, names, header.sh_name) : nullptr;
    if (name != nullptr && visit(name, section, header)) return true;
  }
  return false;
}

}  // namespace

// It picks the same sections as dwarf_getcfi_elf(): the first .eh_frame, and the last table before that.
Dwarf_CFI* open_checked_eh_frame(const Fd& file, const ElfFile& elf) {
  std::optional<SearchTable> table;
  bool modest = false;
  const bool has_section = any_section(elf.get(), [&](const char* name, Elf_Scn* section, GElf_Shdr& header) {
    if (std::strcmp(name, ".eh_frame_hdr") == 0) table.emplace(elf_rawdata(section, nullptr), header.sh_addr);
    if (std::strcmp(name, ".eh_frame") != 0) return false;
    modest = is_modest_eh_frame(elf.get(), elf_rawdata(section, nullptr), table);
    return true;
  });
  if (!has_section) modest = is_modest_eh_frame_segment(file, elf.get());
  return modest ? dwarf_getcfi_elf(elf.get()) : nullptr;
}

// libdw knows the section by several names, and has decompressed it by now.
Dwarf_CFI* checked_debug_frame(Dwarf* dwarf) {
  Elf* elf = dwarf_getelf(dwarf);
  const bool refused = any_section(elf, [&](const char* name, Elf_Scn* section, GElf_Shdr& /*header*/) {
    const Elf_Data* data =
        std::strstr(name, "debug_frame") != nullptr ? elf_getdata(section, nullptr) : nullptr;
    return data != nullptr && data->d_buf != nullptr && !EntryChecker(elf, *data, false).check_in_order();
  });
  return refused ? nullptr : dwarf_getcfi(dwarf);
}

}  // namespace pintrace
