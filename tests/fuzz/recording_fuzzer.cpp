// Reads any bytes as a recording. A finding is a file that `pintrace export` fails on in the same way.
#include <sys/mman.h>

#include <cstring>
#include <random>

#include "analysis/events/culprit_finder.hpp"
#include "field_mutator.hpp"
#include "formats/json/json_writer.hpp"
#include "formats/recording/encoding/limits.hpp"
#include "formats/recording/encoding/messages.hpp"
#include "formats/recording/encoding/stored_dump.hpp"
#include "formats/recording/framing.hpp"
#include "formats/recording/reader.hpp"
#include "formats/text/dump_text.hpp"
#include "formats/text/text_writer.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace {

using namespace pintrace;
struct Chunk {
  std::uint32_t version = 0;
  std::vector<std::string> blocks{};
};
using Chunks = std::vector<Chunk>;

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
    describe_dump(dump, Style(false), DumpParts::all);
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
  while (const auto version = unpacker.find_chunk(UINT64_MAX)) {
    chunks.push_back({*version});
    try {
      while (const auto block = unpacker.next_block()) chunks.back().blocks.emplace_back(*block);
    } catch (const recording::Damage&) {
      // The blocks before the damage are kept.
    }
    if (chunks.back().blocks.empty()) chunks.pop_back();
  }
  return chunks;
}

std::string pack(const Chunks& chunks) {
  static recording::Packer packer;
  std::string bytes;
  for (const auto& [version, blocks] : chunks) {
    packer.start_chunk(version);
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

constexpr std::size_t kRoomToGrow = 16;

// A change of length seldom leaves a message that parses.
void mutate_bytes(std::string& bytes, std::minstd_rand& random) {
  const std::size_t before = bytes.size();
  bytes.resize(before + (random() % 7 == 0 || before == 0 ? kRoomToGrow : 0));
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), before, bytes.size()));
}

// Changes the bytes inside its compression.
std::string with_other_bytes(const std::string& packed, std::minstd_rand& random) {
  std::string bytes(ZSTD_getFrameContentSize(packed.data(), packed.size()), '\0');
  ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size());
  mutate_bytes(bytes, random);
  std::string again(ZSTD_compressBound(bytes.size()), '\0');
  again.resize(ZSTD_compress(again.data(), again.size(), bytes.data(), bytes.size(), 1));
  return again;
}

std::string with_other_fields(std::variant<Evidence, Dump> stored, std::minstd_rand& random) {
  FieldMutator mutator(static_cast<unsigned>(random()));
  for (auto count = 1 + random() % 8; count > 0; --count)
    std::visit([&](auto& body) { mutator.mutate(body); }, stored);
  if (const Dump* words = std::get_if<Dump>(&stored))
    return recording::pack_dump(*words, recording::kLargestDump).bytes;
  Dump dump;
  dump.evidence = std::make_shared<const Evidence>(std::get<Evidence>(std::move(stored)));
  return recording::pack_dump(dump, recording::kLargestDump).bytes;
}

// Returns false unless one of the blocks has a whole dump.
bool mutate_dump(std::vector<std::string>& blocks, std::minstd_rand& random) {
  const std::size_t start = random();
  for (std::size_t tried = 0; tried < blocks.size(); ++tried) {
    std::string& bytes = blocks[(start + tried) % blocks.size()];
    schema::Block block;
    if (!block.ParseFromString(bytes) || block.dump_slice().empty()) continue;
    try {
      auto stored = recording::unpack_dump(block.dump_slice());
      block.set_dump_slice(random() % 4 == 0 ? with_other_bytes(block.dump_slice(), random)
                                             : with_other_fields(std::move(stored), random));
    } catch (const recording::Damage&) {
      continue;
    }
    bytes = block.SerializeAsString();
    return true;
  }
  return false;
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
  std::minstd_rand random(seed);
  const auto choice = random() % 10;
  Chunks chunks = unpack(file_of(data, size));
  if (chunks.empty() || choice == 0) return LLVMFuzzerMutate(data, size, most);
  std::vector<std::string>& blocks = chunks[random() % chunks.size()].blocks;
  if (choice == 1) {
    rearrange(chunks, random);
  } else if (choice == 2) {
    rearrange(blocks, random);
  } else if (choice < 5 || !mutate_dump(blocks, random)) {
    mutate_bytes(blocks[random() % blocks.size()], random);
  }
  const std::string bytes = pack(chunks).substr(0, most);
  return bytes.copy(reinterpret_cast<char*>(data), bytes.size());
}
