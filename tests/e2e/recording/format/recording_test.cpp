// The file format, with a made-up clock.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <fstream>
#include <numeric>

#include "formats/recording/encoding/limits.hpp"
#include "formats/recording/encoding/stored_dump.hpp"
#include "formats/recording/input.hpp"
#include "formats/recording/recorder.hpp"
#include "formats/recording/writer.hpp"
#include "harness/child.hpp"
#include "samples.hpp"
#include "support/await.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;
using recording::kMagic;
using recording::Recorder;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using Ids = std::vector<std::uint64_t>;

// Its chunks end after 10 s, and its limit is never reached.
constexpr RecordingLimits kShortChunks{.max_size = {}, .max_age = 80s};

Ids ids_from(std::uint64_t first, std::uint64_t last) {
  Ids ids(last + 1 - first);
  std::iota(ids.begin(), ids.end(), first);
  return ids;
}

Summary counts_after(std::uint64_t seconds) {
  Summary summary;
  summary.events = seconds;
  summary.below_threshold = 10 * seconds;
  summary.processes = 1;
  summary.elapsed = std::chrono::seconds(seconds);
  summary.target = "pid 42 (app)";
  summary.watched = {EventType::pinned};
  return summary;
}

// One pin and one block each second.
void add_seconds(Recorder& recorder, std::uint64_t first, std::uint64_t last) {
  for (std::uint64_t id = first; id <= last; ++id) {
    recorder.add(plain_pin(id));
    recorder.update(counts_after(id), std::chrono::seconds(id));
    recorder.save();
  }
}

Event hang(bool provisional) {
  Event event = plain_pin(1);
  event.id = 1'000'000;
  event.ongoing = event.provisional = provisional;
  return event;
}

// Returns what a reader must see. Some events repeat the one before with other numbers.
Words record_inventions(const std::string& path, std::uint64_t seed, std::uint64_t count) {
  FileOutput file(path);
  file.begin();
  Recorder recorder(file, {}, 0s);
  Inventor inventor(seed);
  Words log;
  const auto add = [&](const Event& event) {
    recorder.add(event);
    log.push_back(fields_of(event));
  };
  for (std::uint64_t id = 1; id <= count; ++id) {
    Event event = inventor.event(2 * id);
    add(event);
    if (id % 3 == 0) recorder.save();
    if (id % 5 == 0) {
      const Dump dump = inventor.dump();
      recorder.add(dump);
      log.push_back(fields_of(dump));
    }
    const Event other = inventor.event(0);
    if (!std::exchange(event.provisional, false)) ++event.id;
    add(event);
    event.id += 2 * count;
    std::tie(event.duration, event.start, event.thread) = std::tie(other.duration, other.start, other.thread);
    add(event);
  }
  const Summary summary = inventor.summary();
  recorder.finish(summary);
  log.push_back(fields_of(summary));
  return log;
}

class Recording : public testing::Test {
 protected:
  void record(const RecordingLimits& limits, const std::function<void(Recorder&)>& script) {
    FileOutput file(path);
    if (limits.any()) file.prepare_to_drop();
    file.begin();
    Recorder recorder(file, limits, 0s);
    script(recorder);
  }

  std::string record_seconds(std::uint64_t seconds, const RecordingLimits& limits = kShortChunks) {
    record(limits, [&](Recorder& recorder) {
      add_seconds(recorder, 1, seconds);
      recorder.finish(counts_after(seconds));
    });
    return read_file(path);
  }

  Playback play(const std::string& bytes) {
    std::filesystem::remove(path);  // truncating would make ext4 wait for the disk
    std::ofstream(path, std::ios::binary) << bytes;
    return Playback(path);
  }

  static Words chunks_of(const std::string& bytes) {
    Words chunks;
    for (std::size_t start = 0; start < bytes.size(); start += chunks.back().size())
      chunks.push_back(bytes.substr(start, bytes.find(kMagic, start + 1) - start));
    return chunks;
  }

  Scratch scratch;
  const std::string path = scratch / "app.rec";
};

TEST_F(Recording, EveryFieldSurvives) {
  EXPECT_TRUE(rc::check([&](std::uint64_t seed) {
    const Words written = record_inventions(path, seed, *rc::gen::inRange(0U, 12U));
    const Playback playback(path);
    RC_ASSERT(playback.log == written);
    RC_ASSERT(playback.info.warnings.empty());

    Dump dump;
    dump.evidence = std::make_shared<const Evidence>(Inventor(seed).evidence());
    const auto stored = recording::unpack_dump(recording::pack_dump(dump, recording::kLargestDump).bytes);
    RC_ASSERT(fields_of(std::get<Evidence>(stored)) == fields_of(*dump.evidence));
  }));
}

TEST_F(Recording, NamesWithNumbersAndBracketsSurvive) {
  Words names{""};
  for (std::size_t index = 0; names[index].size() < 5; ++index) {
    for (const char character : {'a', '0', '7', ']'}) names.push_back(names[index] + character);
  }
  record({}, [&](Recorder& recorder) {
    Event event = plain_pin(1);
    for (const std::string& name : names) {
      event.thread.name = name;
      recorder.add(event);
    }
    recorder.save();
  });
  const Playback playback(path);
  Words read;
  for (const Event& event : playback.events) read.push_back(event.thread.name);
  EXPECT_EQ(read, names);
  EXPECT_EQ(recording::stem_of("pipe:[4711]"), "pipe:[]");
}

TEST_F(Recording, EachChunkReadsAloneAndEqualStacksAreOneObject) {
  const Words chunks = chunks_of(record_seconds(25));
  const Playback whole(path);
  EXPECT_EQ(whole.events.front().stack, whole.events.back().stack);
  EXPECT_LE(std::chrono::abs(whole.info.end - whole.info.start - 25s), 1s);
  ASSERT_EQ(chunks.size(), 3);
  const Playback middle = play(chunks[1]);
  EXPECT_EQ(middle.counted_ids, ids_from(11, 20));
  EXPECT_EQ(middle.log.front(), fields_of(plain_pin(11)));
  EXPECT_EQ(middle.summary.target, "pid 42 (app)");
}

TEST_F(Recording, ACutAnywhereKeepsEveryWholeBlock) {
  std::vector<std::size_t> block_ends;
  record(kShortChunks, [&](Recorder& recorder) {
    for (std::uint64_t id = 1; id <= 15; ++id) {
      add_seconds(recorder, id, id);
      block_ends.push_back(std::filesystem::file_size(path));
    }
    recorder.finish(counts_after(15));
  });
  const std::string bytes = read_file(path);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    const auto whole =
        static_cast<std::uint64_t>(std::ranges::upper_bound(block_ends, size) - block_ends.begin());
    if (whole == 0) {
      EXPECT_THROW(play(bytes.substr(0, size)), Error) << size;
      continue;
    }
    const Playback playback = play(bytes.substr(0, size));
    ASSERT_EQ(playback.counted_ids, ids_from(1, whole)) << size;
    ASSERT_EQ(fields_of(playback.summary), fields_of(counts_after(whole))) << size;
    ASSERT_THAT(playback.info.warnings.back(), HasSubstr("anything after")) << size;
  }
}

TEST_F(Recording, AnyDamagedByteCostsAtMostItsChunkAndIsCounted) {
  const std::string bytes = record_seconds(25);
  const Words chunks = chunks_of(bytes);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << at % 8);
    const Playback playback = play(damaged);
    const std::uint64_t chunk = at < chunks[0].size() ? 0 : at < chunks[0].size() + chunks[1].size() ? 1 : 2;
    for (const std::uint64_t id : ids_from(1, 25)) {
      const auto count = std::ranges::count(playback.log, fields_of(plain_pin(id)));
      ASSERT_TRUE(count == 1 || (count == 0 && (id - 1) / 10 == chunk)) << "byte " << at << ", event " << id;
    }
    ASSERT_EQ(playback.summary.events, playback.events.size()) << at;
    ASSERT_THAT(playback.info.warnings.front(), HasSubstr("damaged")) << at;
    if (chunk == 1) {
      ASSERT_EQ(playback.summary.events + playback.summary.lost, 25) << at;
    }
  }
}

TEST_F(Recording, AFileThatGrowsStaysEndedWhereTheReaderFoundItsEnd) {
  const std::string growing = scratch / "growing";
  std::ofstream(growing) << "old";
  recording::Input input(growing);
  EXPECT_EQ(input.peek(4), "old");
  std::ofstream(growing, std::ios::app) << "new";
  EXPECT_EQ(input.peek(4), "old");
}

TEST_F(Recording, AMissingChunkIsNamed) {
  const Words chunks = chunks_of(record_seconds(700, {}));
  ASSERT_EQ(chunks.size(), 3);
  for (const std::string& bytes : {chunks[0] + chunks[2], chunks[1] + chunks[2]}) {
    const Playback playback = play(bytes);
    const std::uint64_t missing = 700 - playback.events.size();
    EXPECT_GT(missing, 100);
    EXPECT_THAT(playback.info.warnings, ElementsAre(HasSubstr("is missing, with " + std::to_string(missing) +
                                                              " events (counted as lost)")));
    EXPECT_EQ(playback.summary.events, 700 - missing);
    EXPECT_EQ(playback.summary.lost, missing);
  }
}

TEST_F(Recording, OtherFilesAndNewerVersionsAreRefused) {
  const auto refusal = [](const char* text) { return ThrowsMessage<Error>(HasSubstr(text)); };
  recording::Packer packer;
  packer.start_chunk(4);
  const std::string newer = packer.pack("unknown");
  EXPECT_THAT([&] { play(newer); },
              refusal("has version 4 of the format, and this pintrace reads up to 3; use a newer"));
  EXPECT_THAT([&] { play(newer.substr(0, 10)); }, refusal("is cut short or damaged"));
  EXPECT_THAT([&] { play(""); }, refusal("is empty"));
  EXPECT_THAT([&] { play("{\"type\":\"summary\",\"events\":0}\n"); }, refusal("is not a pintrace recording"));
  EXPECT_THAT([&] { Playback("/dev/zero"); }, refusal("is not a pintrace recording"));
  EXPECT_THAT([&] { Playback(scratch / "none"); }, refusal("No such file"));
  EXPECT_THAT([&] { Playback(scratch / "."); }, refusal("Is a directory"));
  EXPECT_THAT(play(record_seconds(3) + newer).info.warnings, ElementsAre(HasSubstr("in another version")));
}

TEST_F(Recording, ABlockThatExpandsPastTheLimitsIsDamage) {
  schema::Block block;
  block.mutable_start()->set_host("host");
  block.add_stacks("");
  for (int count = 0; count < 150'000; ++count) block.add_shapes("");
  const std::string intact = record_seconds(3);
  for (const std::string& bomb :
       {block.SerializeAsString(), std::string(3 * recording::kLargestBlock, '\0')}) {
    recording::Packer packer;
    packer.start_chunk();
    const Playback playback = play(packer.pack(bomb) + intact);
    EXPECT_THAT(playback.info.warnings.front(), HasSubstr("are damaged"));
    EXPECT_EQ(playback.counted_ids, ids_from(1, 3));
  }
}

TEST_F(Recording, HugeStacksStayWithinTheReadersLimits) {
  record({}, [&](Recorder& recorder) {
    for (const std::uint64_t id : ids_from(1, 40)) {
      Event event = plain_pin(id);
      event.stack = std::make_shared<const Stack>(
          Stack{std::vector(1024, Frame{std::string(5000, 'f'), "app.cpp", static_cast<int>(id), "app"})});
      recorder.add(event);
    }
    recorder.finish(counts_after(40));
  });
  const Playback playback(path);
  EXPECT_THAT(playback.info.warnings, IsEmpty());
  EXPECT_EQ(playback.counted_ids, ids_from(1, 40));
  EXPECT_TRUE(playback.events.back().stack->truncated);
  EXPECT_GT(playback.events.back().stack->frames.size(), 200);
}

TEST_F(Recording, AHangCountsOnceWhetherOrNotItsStartWasDropped) {
  for (const std::uint64_t seconds : {25U, 500U}) {
    record(kShortChunks, [&](Recorder& recorder) {
      recorder.add(hang(/*provisional=*/true));
      add_seconds(recorder, 1, seconds);
    });
    const Playback playback(path);
    EXPECT_EQ(std::ranges::count(playback.counted_ids, hang(true).id), 1);
    EXPECT_EQ(std::ranges::count(playback.events, true, &Event::provisional), 1);
    EXPECT_EQ(playback.summary.events, playback.counted_ids.size());
    const Event& last = playback.events.back();
    EXPECT_TRUE(last.ongoing);
    EXPECT_EQ(last.end(), std::chrono::seconds(seconds));
    EXPECT_EQ(last.split->on_cpu + last.split->sleep + last.split->runqueue, last.duration);
  }
}

TEST_F(Recording, AHangThatEndedInAMissingChunkDoesNotLastForever) {
  record(kShortChunks, [&](Recorder& recorder) {
    recorder.add(hang(/*provisional=*/true));
    add_seconds(recorder, 1, 15);
    recorder.add(hang(/*provisional=*/false));
    add_seconds(recorder, 16, 25);
    recorder.finish(counts_after(25));
  });
  const Words chunks = chunks_of(read_file(path));
  const Playback playback = play(chunks[0] + chunks[2]);
  const Event& ended = playback.events.at(11);
  EXPECT_EQ(ended.id, hang(true).id);
  EXPECT_TRUE(!ended.ongoing && ended.duration_is_lower_bound);
  EXPECT_EQ(ended.end(), 10s);
  EXPECT_EQ(playback.summary.events, 16);
  EXPECT_EQ(playback.summary.lost, 10);
}

TEST_F(Recording, MaxSizeHoldsAtEveryMomentAndKeepsTheNewest) {
  constexpr std::uint64_t kLimit = 16'384;
  std::uint64_t smallest_when_full = kLimit;
  record({.max_size = kLimit, .max_age = {}}, [&](Recorder& recorder) {
    for (const std::uint64_t id : ids_from(1, 1500)) {
      add_seconds(recorder, id, id);
      ASSERT_LE(std::filesystem::file_size(path), kLimit);
      if (id > 1000) smallest_when_full = std::min(smallest_when_full, std::filesystem::file_size(path));
    }
    recorder.finish(counts_after(1500));
  });
  EXPECT_GT(smallest_when_full, kLimit * 7 / 10);
  const Playback playback(path);
  const std::uint64_t first = playback.counted_ids.front();
  EXPECT_EQ(playback.counted_ids, ids_from(first, 1500));
  EXPECT_EQ(fields_of(playback.summary), fields_of(counts_after(1501 - first)));
  EXPECT_THAT(playback.info.warnings,
              ElementsAre(HasSubstr("dropped " + std::to_string(first - 1) + " events")));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch / "."), {}), 1);
}

TEST_F(Recording, MaxAgeKeepsThatLongAndAtMostAQuarterMore) {
  record(kShortChunks, [&](Recorder& recorder) {
    add_seconds(recorder, 1, 100);
    for (const std::uint64_t id : ids_from(101, 140)) {
      add_seconds(recorder, id, id);
      EXPECT_THAT(Playback(path).summary.events, testing::AllOf(testing::Ge(80), testing::Le(100)));
    }
  });
}

TEST_F(Recording, DroppingKeepsASymbolicLink) {
  std::ofstream(scratch / "real") << "old";
  std::filesystem::create_symlink("real", path);
  record_seconds(200);
  EXPECT_TRUE(std::filesystem::is_symlink(path));
  EXPECT_EQ(Playback(scratch / "real").counted_ids.back(), 200);
}

TEST_F(Recording, JoinedFilesReadAsOneAndNothingCountsTwice) {
  const std::string first = record_seconds(25);
  const std::string second = record_seconds(5);
  const Playback joined = play(first + second);
  EXPECT_EQ(joined.counted_ids, ids_from(1, 30));
  Summary both = counts_after(30);
  both.processes = 2;
  EXPECT_EQ(fields_of(joined.summary), fields_of(both));
  EXPECT_THAT(joined.info.warnings, ElementsAre(HasSubstr("another recording")));
  EXPECT_EQ(play(first + record_seconds(0) + second).counted_ids, ids_from(1, 30));
  EXPECT_EQ(play(first.substr(0, first.size() - 3) + second).counted_ids, ids_from(1, 30));

  const Playback twice = play(first + first);
  EXPECT_EQ(twice.counted_ids, ids_from(1, 25));
  EXPECT_THAT(twice.info.warnings,
              testing::AllOf(testing::Not(IsEmpty()), testing::Each(HasSubstr("skipped"))));
}

class Restarts : public Recording {
 protected:
  // Records one pin, on the real clock, into a file that has these bytes.
  Playback go_on_after(const std::string& bytes, const RecordingLimits& limits = kRoomy) {
    std::filesystem::remove(path);
    std::ofstream(path, std::ios::binary) << bytes;
    RecordingWriter writer(path, limits);
    EXPECT_EQ(read_file(path), bytes) << "before the trace has begun";
    writer.begin();
    writer.write(plain_pin(1));
    writer.finish(counts_after(1));
    return Playback(path);
  }

  // The only chunk of a run on a machine that has been restarted since, with one event and two blocks.
  static std::string from_another_boot(std::uint64_t run, Nanos began_ago, Nanos length) {
    constexpr Nanos kUptime = 24h * 900;
    recording::Progress progress{{}, kUptime};
    schema::ChunkStart start;
    start.set_recording(run);
    start.set_unix_offset(
        (std::chrono::system_clock::now().time_since_epoch() - began_ago - kUptime).count());
    recording::ChunkEncoder chunk(start, progress);
    recording::Packer packer;
    packer.start_chunk();
    chunk.add(plain_pin(1));
    const std::string first = packer.pack(chunk.take_block(progress));
    progress.summary.elapsed = length;
    return first + packer.pack(chunk.take_block(progress));
  }

  static constexpr RecordingLimits kRoomy{.max_size = 1 << 20, .max_age = {}};
};

TEST_F(Restarts, KeepEveryWholeBlockWhereverAKillHasTornTheFile) {
  const std::string bytes = record_seconds(12);
  ASSERT_EQ(chunks_of(bytes).size(), 2);
  for (std::size_t size = 0; size <= bytes.size(); size += size < 20 ? 1 : 7) {
    std::uint64_t whole = 0;
    try {
      whole = play(bytes.substr(0, size)).counted_ids.size();
    } catch (const Error&) {
      // Not even the first block is whole.
    }
    const Playback playback = go_on_after(bytes.substr(0, size));
    ASSERT_EQ(playback.counted_ids, ids_from(1, whole + 1)) << size;
    ASSERT_THAT(playback.info.warnings, testing::Each(testing::Not(HasSubstr("damaged")))) << size;
  }
  const std::string zeros(5000, '\0');
  EXPECT_THAT(go_on_after(bytes + zeros).info.warnings, ElementsAre(HasSubstr("another recording")));
  EXPECT_THAT(go_on_after(zeros).info.warnings, IsEmpty());
}

TEST_F(Restarts, KeepWhatFollowsDamageAndEveryOtherVersion) {
  std::string damaged = record_seconds(25);
  damaged[damaged.size() / 2] ^= 1;
  recording::Packer packer;
  packer.start_chunk(recording::kVersion + 1);
  const std::string newer = packer.pack("unknown");
  for (const std::string& bytes : {damaged, read_file(SOURCE_DIR "/tests/e2e/recording/version1.rec"),
                                   read_file(SOURCE_DIR "/tests/e2e/recording/version2.rec"), newer}) {
    const std::size_t before = bytes != newer ? play(bytes).counted_ids.size() : 0;
    EXPECT_EQ(go_on_after(bytes).counted_ids.size(), before + 1);
    EXPECT_TRUE(read_file(path).starts_with(bytes));
  }
}

TEST_F(Restarts, LeaveAFileThatIsNoRecordingAsItIs) {
  for (const std::string& bytes : Words{"notes", std::string(100, '\0') + record_seconds(3)}) {
    EXPECT_THAT([&] { go_on_after(bytes); }, ThrowsMessage<Error>(HasSubstr("is not a pintrace recording")));
    EXPECT_EQ(read_file(path), bytes);
  }
}

TEST_F(Restarts, StayWithinTheSizeAndDropTheOldestFirst) {
  constexpr std::uint64_t kLimit = 16'384;
  std::string bytes = record_seconds(1500, {.max_size = 2 * kLimit, .max_age = {}});
  ASSERT_GT(bytes.size(), kLimit);
  for (int restarts = 1; restarts <= 20; ++restarts, bytes = read_file(path)) {
    const Playback playback = go_on_after(bytes, {.max_size = kLimit, .max_age = {}});
    ASSERT_THAT(std::filesystem::file_size(path),
                testing::AllOf(testing::Le(kLimit), testing::Gt(kLimit / 2)));
    ASSERT_EQ(std::ranges::count(playback.log, fields_of(plain_pin(1500))), 1);
    ASSERT_EQ(std::ranges::count(playback.events, plain_pin(1).start, &Event::start), restarts);
  }
}

TEST_F(Restarts, TellAnAgeByTheTimeOfDaySinceTheMachineMayHaveBeenRestarted) {
  const RecordingLimits limits{.max_size = {}, .max_age = 1h};
  const std::string old = from_another_boot(1, 3h, 5min);
  const std::string ended_lately = from_another_boot(2, 2h, 90min);
  const std::string before_the_clock_was_set_back = from_another_boot(3, -24h, 5min);
  EXPECT_EQ(go_on_after(old, limits).counted_ids.size(), 1);
  EXPECT_EQ(go_on_after(old + ended_lately + before_the_clock_was_set_back, limits).counted_ids.size(), 3);
  EXPECT_TRUE(read_file(path).starts_with(ended_lately + before_the_clock_was_set_back));
}

TEST_F(Recording, TheWriterSavesWithoutBeingCalledAgain) {
  RecordingWriter writer(path);
  writer.begin();
  EXPECT_EQ(Playback(path).summary.events, 0);
  writer.write(plain_pin(1));
  await([&] { return Playback(path).summary.events == 1; });
  const Summary summary = Playback(path).summary;
  EXPECT_EQ(summary.processes, 1);
  EXPECT_THAT(summary.watched, ElementsAre(EventType::pinned));
  EXPECT_THAT([&] { RecordingWriter second(path); }, ThrowsMessage<Error>(HasSubstr("another pintrace")));
}

}  // namespace
}  // namespace pintrace
