// Every reader, on a real recording that lacks some of its chunks.
#include <fstream>
#include <random>

#include "harness/tracing.hpp"

namespace {

Words split_into_chunks(const std::string& bytes) {
  Words chunks;
  for (std::size_t start = 0; start < bytes.size(); start += chunks.back().size())
    chunks.push_back(bytes.substr(start, bytes.find("\x89PINREC\n", start + 1) - start));
  return chunks;
}

class MissingChunks : public Tracing {
 protected:
  // A short pin, a hang that lasts for several chunks, and a short pin after it. Under these limits, each
  // second or so is a chunk. The recorder drops none of them before it has been copied.
  void record() {
    const std::string live = scratch / "live.rec";
    Child target({STALLING});
    target.await_out("ready");
    Child recorder({PINTRACE, "record", "-o", live, "--max-age", "5s", "--threshold", "0", "--events",
                    "pinned", "-p", target.pid_text()});
    recorder.await_err("pintrace: tracing");
    const auto step = [&](const std::string& answer) {
      target.send_line();
      target.await_out(answer);
    };
    const auto await_chunks = [&](std::size_t more) {
      const std::size_t wanted = chunks.size() + more;
      await([&] {
        copy_chunks(live);
        return chunks.size() >= wanted;
      });
    };
    for (const char* answer : {"held 1", "freed 1", "held 2"}) step(answer);
    do {
      await_chunks(1);
    } while (Trace(run({PINTRACE, "export", live, "-f", "json"})).dumps.empty());
    copy_chunks(live);
    within_hang = chunks.size();
    await_chunks(2);
    for (const char* answer : {"freed 2", "held 3", "freed 3"}) step(answer);
    await_chunks(1);
    target.finish();
    ASSERT_EQ(recorder.finish(), 0) << recorder.err();
    copy_chunks(live);
  }

  void copy_chunks(const std::string& live) {
    for (const std::string& chunk : split_into_chunks(read_file(live))) {
      const auto known =
          std::ranges::find_if(chunks, [&](const std::string& part) { return chunk.starts_with(part); });
      (known != chunks.end() ? *known : chunks.emplace_back()) = chunk;
    }
  }

  // Each bit of `kept` stands for a chunk.
  void expect_every_reader_to_cope(std::uint64_t kept) {
    const std::string path = scratch / ("kept-" + std::to_string(kept));
    SCOPED_TRACE(path + " of " + std::to_string(chunks.size()) + " chunks");
    std::string bytes;
    for (std::size_t index = 0; index < chunks.size(); ++index) {
      if ((kept >> index & 1U) != 0) bytes += chunks[index];
    }
    std::ofstream(path, std::ios::binary) << bytes;
    const auto read = [&](const std::string& command, const std::string& format) {
      Child reader({PINTRACE, command, path, "-f", format, "-o", path + "." + command + format});
      EXPECT_EQ(reader.finish(), 0) << command << " as " << format << ": " << reader.err();
      EXPECT_THAT(reader.err(), HasSubstr("warning: " + path)) << command << " as " << format;
      return read_file(path + "." + command + format);
    };
    for (const char* format : {"perf-script", "folded", "pprof", "jfr", "chrome-trace"})
      read("export", format);
    EXPECT_EQ(read("export", "text").find('\0'), std::string::npos);
    const Trace trace(read("export", "json"));
    const json report = json::parse(read("report", "json"));
    const Words for_people{read("report", "text"), read("report", "html")};
    EXPECT_EQ(report["events"], trace.summary["events"]);
    EXPECT_NE(report["verdict"], "healthy");
    if ((kept >> within_hang & 1U) == 0) return;
    EXPECT_EQ(report["diagnoses"].at(0)["verdict"], "starved");
    EXPECT_THAT(for_people, testing::Each(HasSubstr("hold_carrier")));
  }

  Words chunks;
  std::size_t within_hang = 0;  // a chunk that began after the hang's dump, and before its end
};

TEST_F(MissingChunks, EveryReaderGivesWhatIsLeftAndSaysSo) {
  ASSERT_NO_FATAL_FAILURE(record());
  ASSERT_LT(chunks.size(), 64);
  const std::uint64_t all = (std::uint64_t{1} << chunks.size()) - 1;
  // First as a rolling recording loses them, then at random.
  for (std::size_t dropped = 1; dropped < chunks.size(); ++dropped)
    expect_every_reader_to_cope(all >> dropped << dropped);
  std::mt19937_64 random(1);
  for (int round = 0; round < 12; ++round) expect_every_reader_to_cope(1 + random() % (all - 1));
}

}  // namespace
