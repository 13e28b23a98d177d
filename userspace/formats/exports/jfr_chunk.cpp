#include "formats/exports/jfr_chunk.hpp"

#include <algorithm>

#include "formats/exports/jfr_metadata.hpp"

namespace pintrace::jfr {
namespace {

using namespace std::chrono_literals;

template <std::integral Number>
void append_big_endian(std::string& bytes, Number value) {
  for (std::size_t index = sizeof value; index-- > 0;) bytes += static_cast<char>(value >> (8 * index));
}

}  // namespace

// The JDK assumes that a key has the same value as in the previous chunk, and `jfr view` groups by key across
// chunks. Using a hash as the key gives equal values equal keys, without a table.
Key Chunk::constant(Type type, const Fields& value) {
  constexpr unsigned kUnusedBits = 8;  // the rest is written in eight bytes
  const Key key = std::max<Key>(std::hash<std::string>()(value.bytes()) >> kUnusedBits, 1);
  Pool& pool = pools_[type];
  if (pool.keys.insert(key).second) {
    pool.entries.number(key).raw(value.bytes());
    pooled_bytes_ += sizeof key + value.size();
  }
  return key;
}

void Chunk::add_event(const Fields& event, Nanos start, Nanos end) {
  events_.record(event);
  start_ = std::min(start_, start);
  end_ = std::max(end_, end);
}

void Chunk::write(Output& output) const {
  constexpr std::size_t kHeaderSize = 68;
  constexpr std::uint32_t kVersion = 0x0002'0000;
  constexpr std::uint32_t kCompressedIntegers = 1;
  const Nanos start = std::min(start_, end_);

  // After the time come a duration, the distance to an earlier such record, and a flag.
  Fields pools;
  pools.type(Type::constant_pools).number(start.count()).number(0).number(0).number(0).number(pools_.size());
  for (const auto& [type, pool] : pools_) pools.type(type).number(pool.keys.size()).raw(pool.entries.bytes());
  Fields tail;
  const std::size_t pools_offset = kHeaderSize + events_.size();
  const std::size_t metadata_offset = pools_offset + tail.record(pools).size();
  const std::size_t size = pools_offset + tail.record(metadata()).size();

  std::string header("FLR\0", 4);
  append_big_endian(header, kVersion);
  for (const std::uint64_t bytes : {size, pools_offset, metadata_offset}) append_big_endian(header, bytes);
  // The header has the start and the length in nanoseconds, then the start in ticks, and the ticks per
  // second.
  for (const Nanos time : {start, end_ - start, start, Nanos(1s)}) append_big_endian(header, time.count());
  append_big_endian(header, kCompressedIntegers);
  output.write(header);
  output.write(events_.bytes());
  output.write(tail.bytes());
  output.flush();
}

}  // namespace pintrace::jfr
