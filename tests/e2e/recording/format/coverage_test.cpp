// What a recording says about what it watched: carriers, builds, missed processes and unknown verdicts.
#include <gmock/gmock.h>

#include <fstream>

#include "formats/recording/encoding/limits.hpp"
#include "formats/recording/encoding/stored_dump.hpp"
#include "formats/recording/migrations/old_dumps.hpp"
#include "formats/recording/recorder.hpp"
#include "harness/child.hpp"
#include "samples.hpp"

namespace pintrace::coverage {
namespace {

using namespace std::chrono_literals;
using recording::Recorder;
using testing::ElementsAre;
using testing::IsEmpty;

const RuntimeBuild kOld{"21.0.10+7", "G1", {"a.jar", "\xff\n.so"}};
const RuntimeBuild kNew{"25+36", "generational ZGC", {}};

Summary watching(std::optional<std::uint64_t> carriers, std::vector<RuntimeBuild> builds) {
  Summary summary;
  summary.processes = 1;
  summary.carriers = carriers;
  summary.builds = std::move(builds);
  return summary;
}

class RecordedCoverage : public testing::Test {
 protected:
  // Returns the file's bytes.
  std::string record(const std::function<void(Recorder&)>& script, const RecordingLimits& limits = {}) {
    {
      FileOutput file(path);
      if (limits.any()) file.prepare_to_drop();
      file.begin();
      Recorder recorder(file, limits, 0s);
      script(recorder);
    }
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }
  std::string record(const Summary& summary) {
    return record([&](Recorder& recorder) { recorder.finish(summary); });
  }
  Playback play(const std::string& bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    return Playback(path);
  }

  Scratch scratch;
  const std::string path = scratch / "app.rec";
};

TEST(StoredVerdicts, KeepTheirNames) {
  const auto stored_as = [](const std::string& name) {
    return "\x32" + std::string(1, static_cast<char>(name.size())) + name;
  };
  for (const auto& [verdict, name] : {std::pair(Verdict::healthy, "healthy"),
                                      {Verdict::held, "held"},
                                      {Verdict::contended, "contended"},
                                      {Verdict::saturated, "saturated"},
                                      {Verdict::throttled, "throttled"},
                                      {Verdict::unknown, "unknown"},
                                      {Verdict::stuck, "stuck"},
                                      {Verdict::starved, "starved"},
                                      {Verdict::paused, "paused"},
                                      {Verdict::deadlocked, "deadlocked"}}) {
    Diagnosis diagnosis;
    diagnosis.verdict = verdict;
    EXPECT_THAT(recording::pack_diagnosis(diagnosis), testing::HasSubstr(stored_as(name)));
    EXPECT_EQ(recording::unpack_diagnosis(stored_as(name)).verdict, verdict);
  }
  EXPECT_THROW(recording::unpack_diagnosis(stored_as("haunted")), recording::Damage);
}

TEST(StoredVerdicts, OfEarlierVersionsKeepTheirNumbers) {
  const auto read = [](int number) {
    retired::Diagnosis message;
    message.set_verdict(static_cast<decltype(message.verdict())>(number));
    message.set_without_stall(true);
    return recording::OldDumpAssembler().finish(message).diagnosis.verdict;
  };
  int number = 0;
  for (const Verdict verdict :
       {Verdict::healthy, Verdict::saturated, Verdict::starved, Verdict::deadlocked, Verdict::unknown,
        Verdict::contended, Verdict::throttled, Verdict::stuck, Verdict::paused})
    EXPECT_EQ(read(number++), verdict);
  EXPECT_THROW(read(number), recording::Damage);
}

TEST_F(RecordedCoverage, TellsNoCarrierFromNoCount) {
  for (const Summary& summary : {watching(std::nullopt, {}), watching(0, {kNew}), watching(8, {kOld, kNew})})
    EXPECT_EQ(fields_of(play(record(summary)).summary), fields_of(summary));
}

TEST_F(RecordedCoverage, OutlastsTheChunkInWhichItWasFirstSeen) {
  Summary summary = watching(4, {kOld});
  summary.missed = summary.skipped = 1;
  const Playback kept = play(record(
      [&](Recorder& recorder) {
        for (; summary.elapsed < 100s; summary.elapsed += 1s) {
          if (summary.elapsed == 97s) summary.missed = 3;
          recorder.update(summary, summary.elapsed);
          recorder.save();
        }
      },
      {.max_size = {}, .max_age = 16s}));
  EXPECT_LT(kept.summary.elapsed, 30s);
  EXPECT_EQ(kept.summary.carriers, 4);
  EXPECT_THAT(kept.summary.builds, ElementsAre(kOld));
  EXPECT_EQ(kept.summary.skipped, 1);
  EXPECT_EQ(kept.summary.missed, 2) << "the first was missed before what is left";
}

TEST_F(RecordedCoverage, ACutFileWithEventsDoesNotClaimThatThereWasNoCarrier) {
  const Playback cut = play(record([](Recorder& recorder) {
    recorder.update(watching(0, {kOld}), 0s);
    recorder.add(plain_pin(1));
    recorder.save();
  }));
  EXPECT_EQ(cut.summary.carriers, std::nullopt);
  EXPECT_THAT(cut.summary.builds, ElementsAre(kOld));
}

TEST_F(RecordedCoverage, JoinedRecordingsHaveEachBuildOnce) {
  const std::string both = record(watching(8, {kOld})) + record(watching(2, {kNew, kOld}));
  const Summary joined = play(both).summary;
  EXPECT_EQ(joined.carriers, 8);
  EXPECT_THAT(joined.builds, ElementsAre(kOld, kNew));
  EXPECT_EQ(play(both + record(watching(std::nullopt, {}))).summary.carriers, std::nullopt);
}

TEST_F(RecordedCoverage, HugeBuildsAreCutAndDamageNothing) {
  const std::string huge(10'000, 'x');
  Summary summary = watching(1, {});
  for (std::size_t index = 0; index < Summary::kMostBuilds; ++index)
    summary.builds.push_back({std::to_string(index) + huge, huge, std::vector(40, huge)});
  const std::string bytes = record(summary);
  EXPECT_THAT(play(bytes).info.warnings, IsEmpty());
  const Summary joined = play(bytes + record(watching(1, {kNew}))).summary;
  ASSERT_EQ(joined.builds.size(), Summary::kMostBuilds);
  EXPECT_EQ(joined.builds.back().agents,
            std::vector(recording::kMostAgents, huge.substr(0, recording::kLongestBuildText)));
}

TEST(StoredBuilds, AreBoundedWhateverAFileSays) {
  schema::Settings settings;
  for (int index = 0; index < 100; ++index) {
    schema::Build& build = *settings.add_builds();
    build.set_version(std::string(1000, 'x'));
    for (int agent = 0; agent < 100; ++agent) build.add_agents("a.jar");
  }
  Summary summary;
  recording::read_settings(settings, summary);
  ASSERT_EQ(summary.builds.size(), Summary::kMostBuilds);
  EXPECT_EQ(summary.builds.front().version.size(), recording::kLongestBuildText);
  EXPECT_EQ(summary.builds.front().agents.size(), recording::kMostAgents);
}

}  // namespace
}  // namespace pintrace::coverage
