// Reads any bytes as a recording. A finding is a file that `pintrace export` fails on in the same way.
#include <sys/mman.h>

#include <cstring>
#include <random>

#include "analysis/events/culprit_finder.hpp"
#include "formats/json/json_writer.hpp"
#include "formats/recording/encoding/limits.hpp"
#include "formats/recording/framing.hpp"
#include "formats/recording/reader.hpp"
#include "formats/text/text_writer.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace {

using namespace pintrace;
using Chunks = std::vector<std::vector<std::string>>;

void require(bool promise) {
  if (!promise) std::abort();
}

struct Nowhere final : Output {
  void write(std::string_view /*bytes*/) override {}
  void flush() override {}
};

// Rendering is slow, and a few bytes can stand for many events.
class Consumer final : public EventSink {
 public:
  void write(const Event& event) override {
    constexpr int kMostRendered = 4;
    require(event.stack != nullptr && !finished);
    if (++events_ > kMostRendered) return;
    json_.write(event);
    text_.write(event);
  }
  void diagnose(const Dump& dump) override {
    json_.diagnose(dump);
    text_.diagnose(dump);
  }
  void flush() override {}
  void finish(const Summary& summary) override {
    require(!std::exchange(finished, true));
    require(summary.builds.size() <= Summary::kMostBuilds);
    for (const RuntimeBuild& build : summary.builds) require(build.agents.size() <= recording::kMostAgents);
    json_.finish(summary);
    text_.finish(summary);
  }

  bool finished = false;

 private:
  Nowhere nowhere_;
  JsonWriter json_{nowhere_};
  TextWriter text_{nowhere_, Style(false)};
  int events_ = 0;
};

Fd file_of(const std::uint8_t* data, std::size_t size) {
  Fd file = Fd::checked(memfd_create("recording", 0), "create a file");
  require(write(file.get(), data, size) == static_cast<ssize_t>(size));
  return file;
}

Chunks unpack(const Fd& file) {
  recording::Input input(file.path());
  recording::Unpacker unpacker(input);
  Chunks chunks;
  while (unpacker.find_chunk(UINT64_MAX)) {
    chunks.emplace_back();
    try {
      while (const auto block = unpacker.next_block()) chunks.back().emplace_back(*block);
    } catch (const recording::Damage&) {
      // The blocks before the damage are kept.
    }
    if (chunks.back().empty()) chunks.pop_back();
  }
  return chunks;
}

std::string pack(const Chunks& chunks) {
  static recording::Packer packer;
  std::string bytes;
  for (const auto& blocks : chunks) {
    packer.start_chunk();
    for (const std::string& block : blocks) bytes += packer.pack(block);
  }
  return bytes;
}

// Removes an item, or puts a copy of it somewhere.
template <class Item>
void rearrange(std::vector<Item>& items, std::minstd_rand& random) {
  const auto any = [&] { return items.begin() + static_cast<std::ptrdiff_t>(random() % items.size()); };
  if (random() % 2 == 0) {
    items.erase(any());
  } else {
    items.insert(any(), Item(*any()));
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Consumer consumer;
  CulpritFinder finder(consumer);
  bool opened = false;
  try {
    read_recording(file_of(data, size).path(), finder, [&](const RecordingInfo&) { opened = true; });
  } catch (const Error&) {
    // A refusal is a right answer to bad input.
  }
  require(opened == consumer.finished);
  return 0;
}

// Most changes are made inside a block, or they would never get past its checksum.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                               unsigned seed) {
  constexpr std::size_t kRoomToGrow = 16;
  std::minstd_rand random(seed);
  const auto choice = random() % 10;
  Chunks chunks = unpack(file_of(data, size));
  if (chunks.empty() || choice == 0) return LLVMFuzzerMutate(data, size, most);
  std::vector<std::string>& blocks = chunks[random() % chunks.size()];
  if (choice == 1) {
    rearrange(chunks, random);
  } else if (choice == 2) {
    rearrange(blocks, random);
  } else {
    std::string& block = blocks[random() % blocks.size()];
    const std::size_t before = block.size();
    // A change of length seldom leaves a message that parses.
    block.resize(before + (choice == 3 || before == 0 ? kRoomToGrow : 0));
    block.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(block.data()), before, block.size()));
  }
  const std::string bytes = pack(chunks).substr(0, most);
  return bytes.copy(reinterpret_cast<char*>(data), bytes.size());
}
