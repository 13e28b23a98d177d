// Programs from other compilers and linkers, and damaged ones.
#include <sys/mman.h>

#include <random>
#include <set>

#include "support/production.hpp"
#include "system/symbols/module.hpp"

namespace {

using Builds = Tracing;
using Soak = Tracing;

// Runs them all under one tracer, and returns the first pin of each.
std::map<std::string, json> first_pins(const Words& programs) {
  const Trace trace =
      TracerVia({PINTRACE}, Words{"--", "sh", "-c", R"(for each; do "$each"; done)", "sh"} + programs)
          .result();
  EXPECT_EQ(trace.total(), 3 * programs.size());
  std::map<std::string, json> pins;
  for (const json& event : trace.events) pins.emplace(event["stack"][0]["module"], event);
  EXPECT_EQ(pins.size(), programs.size());
  return pins;
}

void try_linkers(const std::vector<Words>& linkers) {
  const Scratch scratch;
  Words programs;
  for (const Words& linker : linkers) {
    const std::string full = scratch / (linker[0] + linker[1]);
    compile_plain_c(Words{CLANG, "-O2"} + linker, full);
    run({"objcopy", "--only-keep-debug", full, full + ".debug"});
    run({"objcopy", "--strip-all", full, full + "-stripped"});
    run({"objcopy", "--add-gnu-debuglink", full + ".debug", full + "-stripped", full + "-linked"});
    programs = programs + Words{full, full + "-stripped", full + "-linked"};
  }
  const auto pins = first_pins(programs);
  for (const auto& [name, pin] : pins) {
    SCOPED_TRACE(name);
    EXPECT_EQ(pin["stack_truncated"], false);
    if (name.ends_with("-stripped")) {
      EXPECT_THAT(functions_of(pin),
                  AllOf(Contains(HasSubstr(name + "+0x")), Contains(HasSubstr("__libc_start_main"))));
    } else {
      EXPECT_THAT(functions_of(pin), testing::IsSupersetOf({"wait_for_disk", "pin_in_c", "main"}));
      EXPECT_THAT(pin["stack"][0].value("file", ""), HasSubstr("plain_fibers.c"));
    }
  }
}

// No libbpf has trouble with an argument that is a whole register.
void try_compilers(const Words& optimizations) {
  constexpr std::size_t kProbes = 11;
  const Scratch scratch;
  Words programs;
  for (const std::string compiler : {"gcc", CLANG}) {
    for (const std::string& optimization : optimizations) {
      const Words flags = optimization == "-flto" ? Words{"-O2", "-flto"} : Words{optimization};
      compile_plain_c(Words{compiler, compiler == "gcc" ? "-fuse-ld=bfd" : USE_LLD} + flags,
                      programs.emplace_back(scratch / (compiler + optimization)));
      Words sites = lines_of(run({"readelf", "--notes", programs.back()}));
      std::erase_if(sites,
                    [](const std::string& line) { return line.find("Arguments:") == std::string::npos; });
      EXPECT_THAT(sites, AllOf(testing::SizeIs(kProbes),
                               Each(testing::MatchesRegex(" *Arguments:( 8@%r[a-z0-9]+){6}"))))
          << programs.back();
    }
  }
  for (const auto& [name, pin] : first_pins(programs)) {
    EXPECT_EQ(pin["thread"], (json{{"id", 7}, {"name", "c-fiber"}})) << name;
    EXPECT_EQ(pin["reason"], "Waited for I/O when pinned") << name;
    EXPECT_EQ(functions_of(pin).at(0), "wait_for_disk") << name;
  }
}

TEST_F(Builds, LldsLayoutIsNamedRightlyFullStrippedAndWithADebugLink) { try_linkers({{USE_LLD, "-no-pie"}}); }

TEST_F(Builds, ProbeArgumentsAreRegistersUnoptimizedAndAcrossFiles) { try_compilers({"-O0", "-flto"}); }

TEST_F(Soak, EveryLinkerLayoutAndOptimization) {
  try_linkers({{"-fuse-ld=bfd", "-pie"}, {"-fuse-ld=bfd", "-no-pie"}, {USE_LLD, "-pie"}});
  try_compilers({"-O1", "-O2", "-O3", "-Os"});
}

// Bytes of a program that the loader does not read can be anything.
void name_damaged_copies(int copies) {
  const std::string original = read_file(PLAIN_C);
  std::mt19937 random(1);
  std::set<std::string> names;
  for (int copy = 0; copy < copies; ++copy) {
    std::string bytes = original;
    for (int count = 0; count < 100; ++count)
      bytes[random() % bytes.size()] = static_cast<char>(random() % 2 == 0 ? 0xff : random());
    pintrace::Fd file(memfd_create("damaged", MFD_CLOEXEC));
    ASSERT_EQ(write(file.get(), bytes.data(), bytes.size()), bytes.size());
    pintrace::Module module(std::make_shared<const pintrace::MappedFile>(
        pintrace::MappedFile{{}, std::move(file), "damaged", {}, {}}));
    for (pintrace::Address address = 0x1000; address < 0x2000; address += 16) {
      module.rule_at(address);
      names.insert(module.frames_at(address).at(0).function);
    }
  }
  EXPECT_THAT(names, Contains("wait_for_disk"));
}

TEST_F(Builds, DamagedSymbolsAndDebugInformationCannotCrashOrHangTheNaming) { name_damaged_copies(500); }

TEST_F(Soak, ManyMoreDamagedPrograms) { name_damaged_copies(30'000); }

}  // namespace
