// A dump inside a recording: its schema, and what becomes of evidence that does not fit.
#include <zstd.h>

#include <fstream>

#include "formats/recording/encoding/field_writer.hpp"
#include "formats/recording/encoding/stored_dump.hpp"
#include "formats/recording/framing.hpp"
#include "harness/tracing.hpp"
#include "samples.hpp"
#include "support/made_up_process.hpp"

namespace pintrace::stored_dump {
namespace {

using namespace std::chrono_literals;
using namespace recording;
using testing::AllOf;
using testing::ContainsRegex;

constexpr const char* kSchemas = SOURCE_DIR "/userspace/formats/recording";

std::string expand(const std::string& packed) {
  std::string bytes(ZSTD_getFrameContentSize(packed.data(), packed.size()), '\0');
  EXPECT_EQ(ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size()), bytes.size());
  return bytes;
}

// As protoc prints it. That shows a field which the schema lacks, or has with another type, by its number.
std::string decode(const std::string& message, const std::string& bytes) {
  const Scratch scratch;
  std::ofstream(scratch / "bytes", std::ios::binary) << bytes;
  std::string text =
      run({"sh", "-c", R"(protoc --proto_path "$0" --decode "pintrace.dump.$1" dump.proto <"$2")", kSchemas,
           message, scratch / "bytes"});
  EXPECT_THAT(lines_of(text), testing::Each(Not(ContainsRegex("^ *[0-9]"))));
  return text;
}

TEST(DumpSchema, IsUpToDate) {
  EXPECT_EQ(read_file(std::string(kSchemas) + "/dump.proto"), run({PRINT_DUMP_SCHEMA}))
      << "run: cmake --build build --target update_dump_proto";
}

TEST(DumpSchema, LetsProtocDecodeARealDump) {
  Input input(SOURCE_DIR "/tests/e2e/recording/version3-real.rec");
  Unpacker unpacker(input);
  std::string slices, dumps, diagnoses;
  while (unpacker.find_chunk(UINT64_MAX)) {
    while (const auto bytes = unpacker.next_block()) {
      schema::Block block;
      ASSERT_TRUE(block.ParseFromString(std::string(*bytes)));
      slices += block.dump_slice();
      if (!block.has_diagnosis()) continue;
      dumps += decode("StoredDump", expand(std::exchange(slices, {})));
      diagnoses += decode("Diagnosis", block.diagnosis());
    }
  }
  EXPECT_THAT(diagnoses, AllOf(HasSubstr("verdict: \"deadlocked\""), HasSubstr("carriers: 2\n")));
  EXPECT_THAT(dumps, AllOf(HasSubstr("function: \"Incidents.transfer\""), HasSubstr("host: \"shop-1\""),
                           HasSubstr("kind: \"semaphore\""), HasSubstr("threshold_ns: 20000000\n"),
                           HasSubstr("fd: -1\n"), HasSubstr("value: \"debit\"")));
}

TEST(DumpSchema, HasEveryFieldThatIsWritten) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    Inventor inventor(seed);
    Dump dump = inventor.dump();
    EXPECT_THAT(decode("StoredDump", expand(pack_dump(dump, kLargestDump).bytes)), HasSubstr("words {"));
    dump.evidence = std::make_shared<const Evidence>(inventor.evidence());
    EXPECT_THAT(decode("StoredDump", expand(pack_dump(dump, kLargestDump).bytes)), HasSubstr("evidence {"));
  }
}

ProcessEvidence leak(Nanos uptime = 1h) {
  made_up::Process process;
  process.start.began = uptime;
  for (int count = 0; count < 5; ++count) process.waits_for_permit({"admit"}, 1);
  process.hold_carrier(process.add_waiter({"load"}, WaitKind::sleep, 0));
  process.start.open_holds.front().duration = uptime;
  for (const Nanos time : {uptime, uptime + 1s})
    process.start.readings.push_back({time, process.snapshot.loads.front(), /*held=*/uptime});
  return process.watch();
}

// As a file that pintrace has not written may have it.
std::string pack_unchecked(const Evidence& evidence) {
  FieldWriter writer;
  const std::string body = writer.encode(evidence);
  std::string whole = writer.tables();
  protozero::pbf_writer(whole).add_message(kStoredEvidence, body);
  std::string packed(ZSTD_compressBound(whole.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), whole.data(), whole.size(), 1));
  return packed;
}

TEST(StoredEvidence, MayBeOfAMachineThatHasRunForYears) {
  const Dump dump = made_up::judge({leak(std::chrono::years(20))});
  const PackedDump packed = pack_dump(dump, kLargestDump);
  ASSERT_TRUE(packed.has_evidence);
  EXPECT_EQ(fields_of(std::get<Evidence>(unpack_dump(packed.bytes))), fields_of(*dump.evidence));
}

TEST(StoredEvidence, ThatTheJudgeCannotTakeIsDamageAndIsNeverWritten) {
  constexpr Nanos kAges = std::chrono::years(50);
  const std::vector<std::function<void(ProcessEvidence&)>> spoilers{
      [](auto& process) { process.snapshots.back().actors.back().place = 99; },
      [](auto& process) { process.snapshots.back().loads.front().carriers = UINT32_MAX; },
      [&](auto& process) { process.snapshots.back().time += kAges; },
      [&](auto& process) { process.readings.back().time += kAges; },
      [&](auto& process) { process.readings.front().held += kAges; },
      [](auto& process) { std::ranges::reverse(process.readings); },
      [&](auto& process) { process.occupancy_before[0].held = kAges; },
      [&](auto& process) { process.usage.threads.cpu = kAges; },
      [](auto& process) { process.usage.span = -1s; },
      [](auto& process) { process.open_holds.front().duration = -1s; },
      [](auto& process) { process.busy_threshold = -1s; },
      [&](auto& process) { process.threshold = kAges; }};
  EXPECT_NO_THROW(unpack_dump(pack_unchecked({{leak()}})));
  EXPECT_THROW(unpack_dump(pack_unchecked({})), Damage);
  for (std::size_t number = 0; number < spoilers.size(); ++number) {
    Dump dump = made_up::judge({leak()});
    Evidence spoilt = *dump.evidence;
    spoilers[number](spoilt.processes.front());
    EXPECT_THROW(unpack_dump(pack_unchecked(spoilt)), Damage) << number;
    dump.evidence = std::make_shared<const Evidence>(spoilt);
    EXPECT_THAT(made_up::findings_of(std::get<Dump>(unpack_dump(pack_dump(dump, kLargestDump).bytes))),
                ElementsAre("stuck admit:7", "held load:7"))
        << number;
  }
}

TEST(StoredEvidence, ThatIsTooLargeGivesWayToTheFindingsAndShorterLists) {
  made_up::Process process;
  for (int line = 1; line <= 300; ++line) process.waits_for_permit({"admit", line * line}, 1);
  const Dump dump = made_up::judge(process);
  const PackedDump whole = pack_dump(dump, kLargestDump);
  ASSERT_TRUE(whole.has_evidence);
  Dump words = dump;
  words.evidence = nullptr;
  const std::size_t size_of_words = pack_dump(words, kLargestDump).bytes.size();

  const PackedDump packed = pack_dump(dump, std::min(size_of_words, whole.bytes.size()) / 2);
  EXPECT_FALSE(packed.has_evidence);
  const Dump cut = std::get<Dump>(unpack_dump(packed.bytes));
  EXPECT_EQ(made_up::findings_of(cut), made_up::findings_of(dump));
  EXPECT_THAT(cut.groups.size(), AllOf(testing::Gt(0), testing::Lt(dump.groups.size())));
  EXPECT_THAT(cut.not_checked, ElementsAre(HasSubstr("had no room")));
}

}  // namespace
}  // namespace pintrace::stored_dump
