// Small files and symbols that ask for gigabytes of memory, or for years of work.
#include <dwarf.h>
#include <endian.h>
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <zlib.h>

#include <fstream>
#include <list>

#include "system/symbols/function_name.hpp"
#include "system/symbols/module.hpp"

namespace pintrace::damaged_files {
namespace {

using namespace std::string_literals;

constexpr std::uint64_t kMebibyte = std::uint64_t{1} << 20;
// Well past what a check allows, but harmless to the machine if a guard is broken.
constexpr std::uint64_t kHuge = 160 * kMebibyte;
constexpr Address kCode = 0x1000;

// Far below those of a trace, which keeps the tests quick.
constexpr LimitedProcess::Limits kLimits{.memory = 32 * kMebibyte, .cpu_time = std::chrono::seconds(1)};

std::uint64_t peak_memory(int whose = RUSAGE_SELF) {
  rusage usage{};
  getrusage(whose, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
}

// The limit on addresses is on top of those in use, which under a sanitizer are terabytes. It only protects
// the machine: elfutils survives a refused allocation, so the peak of resident memory is what tells.
[[noreturn]] void exit_with_result(const std::function<bool()>& check) {
  std::uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t most_bytes = pages * kPageSize + 1024 * kMebibyte;
  const rlimit addresses{most_bytes, most_bytes}, seconds{20, 20};
  if (setrlimit(RLIMIT_AS, &addresses) != 0 || setrlimit(RLIMIT_CPU, &seconds) != 0) _exit(2);
  const std::uint64_t before = peak_memory();
  const bool passed = check();
  const std::uint64_t growth = std::max(peak_memory(), peak_memory(RUSAGE_CHILDREN)) - before;
  std::cerr << "passed: " << passed << ", MiB: " << growth / kMebibyte << "\n";
  _exit(passed && growth < 64 * kMebibyte ? 0 : 1);
}

// Expects that `check` returns true, in a child process with little memory and CPU time.
void expect_within_limits(const std::string& label, const std::function<bool()>& check) {
  EXPECT_EXIT(exit_with_result(check), testing::ExitedWithCode(0), "") << label;
}

template <class... T>
std::string bytes(const T&... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}

std::string octets(std::initializer_list<int> values) { return {values.begin(), values.end()}; }

std::string leb128(std::uint64_t value) {
  return value < 0x80 ? octets({static_cast<int>(value)})
                      : octets({static_cast<int>(value % 0x80 + 0x80)}) + leb128(value / 0x80);
}

std::string repeated(const std::string& part, std::size_t count) {
  std::string all;
  while (count-- > 0) all += part;
  return all;
}

std::string with_length(const std::string& body) {
  return bytes(static_cast<std::uint32_t>(body.size())) + body;
}

// `kHuge` zeros as a zlib stream.
const std::string& compressed_zeros() {
  static const std::string stream = [] {
    const std::vector<Bytef> zeros(kHuge);
    std::string result(kMebibyte, '\0');
    uLongf size = result.size();
    compress2(reinterpret_cast<Bytef*>(result.data()), &size, zeros.data(), zeros.size(), Z_BEST_SPEED);
    return result.substr(0, size);
  }();
  return stream;
}

struct Section {
  std::string name;
  std::string contents;
  Elf64_Word type = SHT_PROGBITS;
  Elf64_Xword flags = 0;
  std::uint64_t hole = 0;  // bytes that follow the contents without being stored
};

Section compressed_section(const std::string& name, Elf64_Word type = SHT_PROGBITS) {
  return {name, bytes(Elf64_Chdr{ELFCOMPRESS_ZLIB, 0, kHuge, 1}) + compressed_zeros(), type, SHF_COMPRESSED};
}

// Has the function `work` at kCode. A section's address is its offset in the file.
class Program {
 public:
  explicit Program(const std::vector<Section>& more) {
    std::vector<Section> sections{
        {".strtab", "\0work\0"s, SHT_STRTAB},
        {".symtab", bytes(Elf64_Sym{}, Elf64_Sym{1, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 1, kCode, 16}),
         SHT_SYMTAB}};
    for (const Section& section : more) {
      const auto same = std::ranges::find(sections, section.name, &Section::name);
      (same != sections.end() ? *same : sections.emplace_back()) = section;
    }
    std::string names = "\0.shstrtab\0"s;
    for (const Section& section : sections) {
      append(section, names.size());
      names += section.name + '\0';
    }
    append({"", names, SHT_STRTAB}, 1);
    header.e_shoff = size_;
    header.e_shnum = static_cast<Elf64_Half>(headers.size());
    header.e_shstrndx = header.e_shnum - 1;
  }

  Module load(std::uint64_t trailing_hole = 0) {
    return Module(write(trailing_hole), RemoteSymbols::make_reader(kLimits));
  }

  std::shared_ptr<const MappedFile> write(std::uint64_t trailing_hole = 0) {
    put(0, bytes(header, segment));
    for (std::size_t index = 0; index < headers.size(); ++index)
      put(size_ + index * sizeof(Elf64_Shdr), bytes(headers[index]));
    put(size_ + headers.size() * sizeof(Elf64_Shdr) + trailing_hole, "end");
    return std::make_shared<const MappedFile>(MappedFile{{}, std::move(file_), "app", {}, {}});
  }

  Elf64_Ehdr header{{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                    ET_DYN,
                    EM_X86_64,
                    EV_CURRENT,
                    0,
                    sizeof(Elf64_Ehdr),
                    0,
                    0,
                    sizeof(Elf64_Ehdr),
                    sizeof(Elf64_Phdr),
                    1,
                    sizeof(Elf64_Shdr),
                    0,
                    0};
  Elf64_Phdr segment{};
  std::vector<Elf64_Shdr> headers{Elf64_Shdr{}};

 private:
  void put(std::uint64_t offset, const std::string& contents) const {
    if (pwrite(file_.get(), contents.data(), contents.size(), static_cast<off_t>(offset)) < 0)
      throw system_error("write a program");
  }

  void append(const Section& section, std::size_t name) {
    const std::uint64_t size = section.contents.size() + section.hole;
    put(size_, section.contents);
    headers.push_back(
        {static_cast<Elf64_Word>(name), section.type, section.flags, size_, size_, size, 1, 0, 1, 0});
    size_ += (size + 7) / 8 * 8;
  }

  Fd file_{memfd_create("program", MFD_CLOEXEC)};
  std::uint64_t size_ = sizeof header + sizeof segment;
};

// Where libdw finds the instructions for kCode.
enum class Place { function_entry, common_entry, debug_frame, behind_search_table, without_sections };

Module module_with_instructions(Place place, const std::string& instructions) {
  const bool debug = place == Place::debug_frame;
  const std::string on_entry = octets({DW_CFA_def_cfa, 7, 8, DW_CFA_offset + 16, 1});
  const std::string common = with_length(bytes(debug ? ~0U : 0U) + octets({1, 0, 1, 0x78, 16}) + on_entry +
                                         (place == Place::common_entry ? instructions : ""));
  // A reader that goes from entry to entry stops at these zeros.
  const std::string front = common + (place == Place::behind_search_table ? bytes(0U) : "");
  const auto start = static_cast<std::uint32_t>(front.size());
  const std::string frames = front +
                             with_length(bytes(debug ? 0U : start + 4, kCode, Address{16}) +
                                         (place == Place::common_entry ? "" : instructions)) +
                             bytes(0U);
  if (debug) return Program({{".debug_frame", frames}}).load();

  constexpr std::uint32_t kTableSize = 24;
  const auto table_address = static_cast<std::uint32_t>(Program({}).headers.back().sh_addr);
  const std::string table =
      octets({1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4}) +
      bytes(kTableSize - 4, 1U, static_cast<std::uint32_t>(kCode - table_address), kTableSize + start, 0U);
  Program program({{".eh_frame_hdr", table}, {".eh_frame", frames}});
  program.segment = {PT_GNU_EH_FRAME, PF_R, table_address, table_address, 0, kTableSize, kTableSize, 4};
  if (place == Place::without_sections)
    program.header.e_shoff = program.header.e_shnum = program.header.e_shstrndx = 0;
  return program.load();
}

TEST(DamagedCallFrames, AreRefusedWhereverTheyAreAndSoundOnesAreNot) {
  const std::string huge_register = leb128(kHuge / 16);
  const std::string save_last_register = octets({DW_CFA_offset_extended}) + leb128(255) + leb128(1);
  const std::map<std::string, std::string> damaged{
      {"a huge register", octets({DW_CFA_undefined}) + huge_register},
      {"a huge register that is saved", octets({DW_CFA_offset_extended}) + huge_register + leb128(1)},
      {"a huge register that is restored", octets({DW_CFA_restore_extended}) + huge_register},
      {"endless remembered states", save_last_register + std::string(kHuge / 4096, DW_CFA_remember_state)},
      {"an endless expression",
       octets({DW_CFA_def_cfa_expression}) + leb128(1'000'000) + std::string(1'000'000, DW_OP_lit0)}};
  const std::string sound = save_last_register + octets({DW_CFA_remember_state, DW_CFA_restore_state});
  for (const Place place : {Place::function_entry, Place::common_entry, Place::debug_frame,
                            Place::behind_search_table, Place::without_sections}) {
    SCOPED_TRACE(static_cast<int>(place));
    EXPECT_NE(module_with_instructions(place, sound).rule_at(kCode), nullptr);
    for (const auto& entry : damaged) {
      expect_within_limits(entry.first, [&] {
        return module_with_instructions(place, entry.second).rule_at(kCode) == nullptr;
      });
    }
  }
}

std::string name_at_code(Module&& module) {
  module.rule_at(kCode);
  return module.frames_at(kCode).back().function;
}

TEST(HugeSections, OfDebugInformationCostOnlyTheLines) {
  for (const Section& section : {compressed_section(".debug_info"), compressed_section(".debug_frame"),
                                 Section{".zdebug_info", "ZLIB" + bytes(htobe64(kHuge)) + compressed_zeros()},
                                 Section{".debug_line", "x", SHT_PROGBITS, SHF_ALLOC, kHuge},
                                 Section{".data", "x", SHT_PROGBITS, SHF_ALLOC, kHuge}}) {
    expect_within_limits(section.name, [&] { return name_at_code(Program({section}).load()) == "work"; });
  }
}

TEST(HugeSections, OfOtherKindsCostTheNames) {
  const auto is_nameless = [](Module&& module) { return name_at_code(std::move(module)) == "app+0x1000"; };
  for (const Section& section : {compressed_section(".strtab", SHT_STRTAB),
                                 Section{".symtab", "", SHT_SYMTAB, 0, kHuge - kHuge % sizeof(Elf64_Sym)},
                                 Section{".eh_frame", "", SHT_PROGBITS, SHF_ALLOC, kHuge},
                                 Section{".note", "", SHT_NOTE, SHF_ALLOC, kHuge}}) {
    expect_within_limits(section.name, [&] { return is_nameless(Program({section}).load()); });
  }
  expect_within_limits("the names of the sections", [&] {
    Program program({compressed_section(".names", SHT_STRTAB)});
    --program.header.e_shstrndx;
    return is_nameless(program.load());
  });
  expect_within_limits("notes in a file that is large enough for them", [&] {
    return is_nameless(
        Program({{".text", std::string(kHuge / 16, 'x')}, {".note", "", SHT_NOTE, SHF_ALLOC, kHuge}}).load());
  });
  expect_within_limits("a million sections", [&] {
    Program program({});
    program.header.e_shnum = 0;
    program.headers[0].sh_size = kMebibyte;
    return is_nameless(program.load(kMebibyte * sizeof(Elf64_Shdr)));
  });
  expect_within_limits("sections that overlap", [&] {
    Program program({{".note", std::string(kMebibyte, '\0'), SHT_NOTE, SHF_ALLOC}});
    program.headers.insert(program.headers.end(), kHuge / kMebibyte, Elf64_Shdr(program.headers.at(3)));
    program.header.e_shnum = static_cast<Elf64_Half>(program.headers.size());
    return is_nameless(program.load());
  });
}

// Each namespace names its own first child as its next sibling, which doubles the paths through the tree.
TEST(DamagedDebugInformation, WhoseLinksLeadToTheSameEntriesIsNotReadForEver) {
  constexpr std::uint32_t kDepth = 100, kFirstChild = 28, kEntrySize = 5;
  const std::string abbreviations =
      octets({1, DW_TAG_compile_unit, DW_CHILDREN_yes, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc,
              DW_FORM_addr, 0, 0}) +
      octets({2, DW_TAG_namespace, DW_CHILDREN_yes, DW_AT_sibling, DW_FORM_ref4, 0, 0, 0});
  std::string unit = bytes(std::uint16_t{4}, 0U) + octets({8, 1}) + bytes(kCode, kCode + 16);
  for (std::uint32_t index = 1; index <= kDepth; ++index)
    unit += octets({2}) + bytes(kFirstChild + index * kEntrySize);
  unit += std::string(kDepth + 1, '\0');
  expect_within_limits("", [&] {
    return name_at_code(
               Program({{".debug_abbrev", abbreviations}, {".debug_info", with_length(unit)}}).load()) ==
           "work";
  });
}

// One unit for kCode, whose line table has this header's end and this program.
std::vector<Section> with_line_table(const std::string& folders_and_files, const std::string& program) {
  constexpr int kFirstSpecial = 13;
  const std::string header =
      octets({1, 1, 1, 0, 1, kFirstSpecial, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1}) + folders_and_files;
  const std::string rows = octets({0, 9, DW_LNE_set_address}) + bytes(kCode) + program +
                           octets({DW_LNS_advance_pc, 16, 0, 1, DW_LNE_end_sequence});
  return {
      {".debug_abbrev", octets({1, DW_TAG_compile_unit, DW_CHILDREN_no, DW_AT_low_pc, DW_FORM_addr,
                                DW_AT_high_pc, DW_FORM_addr, DW_AT_stmt_list, DW_FORM_sec_offset, 0, 0, 0})},
      {".debug_info",
       with_length(bytes(std::uint16_t{4}, 0U) + octets({8, 1}) + bytes(kCode, kCode + 16, 0U))},
      {".debug_line", with_length(bytes(std::uint16_t{4}) + with_length(header) + rows)}};
}

std::vector<Section> with_rows(std::size_t count) {
  return with_line_table("\0app.c\0\0\0\0\0"s,
                         octets({DW_LNS_advance_line, 6}) + std::string(count, DW_LNS_copy));
}

TEST(HugeLineTables, CostOnlyTheLinesOfTheirOwnFile) {
  const std::string in_long_folder =
      std::string(kMebibyte, 'd') + "\0\0"s + repeated("f\0\1\0\0"s, kHuge / kMebibyte) + '\0';
  for (const auto& entry : std::map<std::string, std::vector<Section>>{
           {"many rows", with_rows(2 * kMebibyte)},
           {"many files in one long folder", with_line_table(in_long_folder, octets({DW_LNS_copy}))}}) {
    expect_within_limits(entry.first, [&] {
      const auto reader = RemoteSymbols::make_reader(kLimits);
      Module sound(Program(with_rows(1)).write(), reader), huge(Program(entry.second).write(), reader);
      const bool had_line = sound.frames_at(kCode).back().line == 7;
      const Frame frame = huge.frames_at(kCode).back();
      return had_line && frame.function == "work" && frame.line == 0 && huge.lacks_lines() &&
             sound.frames_at(kCode + 1).back().line == 7;
    });
  }
}

TEST(HugeLineTables, ThatFitOneAtATimeAllKeepTheirLines) {
  expect_within_limits("", [] {
    const auto reader = RemoteSymbols::make_reader(kLimits);
    std::list<Module> modules;
    while (modules.size() < 16) modules.emplace_back(Program(with_rows(150'000)).write(), reader);
    return std::ranges::all_of(modules,
                               [](Module& module) { return module.frames_at(kCode).back().line == 7; });
  });
}

// Each unit has its own copy of the abbreviations up to the one that it uses.
TEST(DamagedDebugInformation, WhoseUnitsShareAHugeTableCostsOnlyTheLines) {
  constexpr std::uint64_t kCount = 4000;
  std::string abbreviations;
  for (std::uint64_t code = 1; code <= kCount; ++code)
    abbreviations += leb128(code) + octets({DW_TAG_compile_unit, DW_CHILDREN_no, 0, 0});
  const std::string unit = with_length(bytes(std::uint16_t{4}, 0U) + octets({8}) + leb128(kCount));
  expect_within_limits("", [&] {
    return name_at_code(
               Program({{".debug_abbrev", abbreviations + '\0'}, {".debug_info", repeated(unit, kCount)}})
                   .load()) == "work";
  });
}

TEST(DamagedDebugInformation, ThatIsCutShortWhileInUseCostsOnlyTheNames) {
  const auto file = Program(with_rows(1)).write();
  Module module(file, RemoteSymbols::make_reader(kLimits));
  ASSERT_EQ(module.frames_at(kCode).back().line, 7);
  ASSERT_EQ(ftruncate(file->fd.get(), 0), 0);
  EXPECT_EQ(module.frames_at(kCode + 1).back().function, "app+0x1001");
}

// A type whose text doubles `levels` times, as in P<P<int, int>, P<int, int> >. It must directly follow the
// name of a function template.
std::string doubling_type(const std::string& name, int levels) {
  const auto reference = [](int number) {
    constexpr std::string_view kDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return "S"s + kDigits.at(static_cast<std::size_t>(number / 36)) +
           kDigits.at(static_cast<std::size_t>(number % 36)) + "_";
  };
  std::string type = std::to_string(name.size()) + name + "I" +
                     repeated("S0_I", static_cast<std::size_t>(levels - 1)) + "iiE";
  for (int level = 1; level < levels; ++level) type += reference(level) + "E";
  return type;
}

TEST(HugeSymbols, StayMangled) {
  EXPECT_EQ(function_name(("_Z1fI" + doubling_type("P", 2) + "Evv").c_str()),
            "f<P<P<int, int>, P<int, int> > >");
  EXPECT_EQ(function_name("_Z1fIJilEEvDpT_"), "f<int, long>");
  const std::map<std::string, std::string> symbols{
      {"doubling text", "_Z1fI" + doubling_type("P", 60) + "Evv"},
      {"a long name in few parts", "_Z1fI" + doubling_type("sp" + std::string(800, 'x'), 12) + "Evv"},
      {"a search for a pack", "_Z1fIDp" + doubling_type("P", 60) + "Evv"},
      {"nested conversions", "_ZN1AcvT_I" + repeated("T_I", 60) + "i" + repeated("E", 61) + "Ev"}};
  for (const auto& entry : symbols)
    expect_within_limits(entry.first, [&] { return function_name(entry.second.c_str()) == entry.second; });
  EXPECT_EQ(function_name(std::string(kMebibyte, 'f').c_str()).size(), 4096);
}

}  // namespace
}  // namespace pintrace::damaged_files
