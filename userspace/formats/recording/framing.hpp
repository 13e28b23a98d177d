// Headers, checksums and compression: between the bytes of a file and those of its blocks.
#pragma once

#include <zstd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/recording/input.hpp"

namespace pintrace::recording {

inline constexpr std::string_view kMagic = "\x89PINREC\n";
inline constexpr std::uint32_t kVersion = 3;

class Packer {
 public:
  Packer();
  // The next block is the first of a chunk.
  void start_chunk(std::uint32_t version = kVersion);
  // Returns what to append to the file.
  std::string pack(std::string_view block);

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_;
  std::string header_;
  std::uint32_t checksum_ = 0;
};

class Unpacker {
 public:
  explicit Unpacker(Input& input);
  [[nodiscard]] bool is_at_magic();
  // Moves past the next intact header that starts within so many bytes, and returns its version.
  std::optional<std::uint32_t> find_chunk(std::uint64_t within);
  [[nodiscard]] std::uint64_t chunk_offset() const { return chunk_offset_; }
  // Returns nothing at the end of the chunk. The result is good until the next call. Throws Damage.
  std::optional<std::string_view> next_block();

 private:
  std::string_view expand(std::string_view payload);

  Input& input_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_;
  std::string block_;
  std::uint64_t chunk_offset_ = 0;
  std::uint32_t checksum_ = 0;
};

}  // namespace pintrace::recording
