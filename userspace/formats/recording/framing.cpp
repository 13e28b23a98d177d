#include "formats/recording/framing.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <zlib.h>

#include <array>
#include <cstring>

#include "formats/recording/encoding/limits.hpp"

namespace pintrace::recording {
namespace {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

constexpr std::size_t kWord = sizeof(std::uint32_t);
constexpr std::size_t kHeaderSize = kMagic.size() + 2 * kWord;
constexpr std::size_t kLongestVarint = 5;
constexpr int kLevel = 5;
constexpr int kLargestWindowLog = 23;

const std::uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}

std::uint32_t extend_checksum(std::uint32_t checksum, std::string_view bytes) {
  return static_cast<std::uint32_t>(crc32_z(checksum, bytes_of(bytes), bytes.size()));
}

void append_word(std::string& bytes, std::uint32_t word) {
  bytes.append(reinterpret_cast<const char*>(&word), kWord);
}

std::uint32_t word_at(std::string_view bytes, std::size_t offset) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes.data() + offset, kWord);
  return word;
}

// Whether `size` bytes are there, with the right checksum after them.
bool is_intact(std::string_view bytes, std::size_t size, std::uint32_t& checksum) {
  if (bytes.size() < size + kWord) return false;
  checksum = extend_checksum(checksum, bytes.substr(0, size));
  return checksum == word_at(bytes, size);
}

}  // namespace

Packer::Packer() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!context_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, kLevel);
}

void Packer::start_chunk(std::uint32_t version) {
  ZSTD_CCtx_reset(context_.get(), ZSTD_reset_session_only);
  header_ = kMagic;
  append_word(header_, version);
  checksum_ = extend_checksum(0, header_);
  append_word(header_, checksum_);
}

std::string Packer::pack(std::string_view block) {
  std::string payload(ZSTD_compressBound(block.size()), '\0');
  ZSTD_inBuffer from{block.data(), block.size(), 0};
  ZSTD_outBuffer to{payload.data(), payload.size(), 0};
  if (const std::size_t result = ZSTD_compressStream2(context_.get(), &to, &from, ZSTD_e_flush); result != 0)
    throw Error(std::string("cannot compress the recording: ") + ZSTD_getErrorName(result));

  std::array<std::uint8_t, kLongestVarint> length{};
  std::string packed(length.data(), CodedOutputStream::WriteVarint32ToArray(
                                        static_cast<std::uint32_t>(to.pos), length.data()));
  packed.append(payload, 0, to.pos);
  checksum_ = extend_checksum(checksum_, packed);
  append_word(packed, checksum_);
  return std::exchange(header_, {}) + packed;
}

Unpacker::Unpacker(Input& input) : input_(input), context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!context_) throw std::bad_alloc();
  ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kLargestWindowLog);
}

bool Unpacker::is_at_magic() { return input_.peek(kMagic.size()).starts_with(kMagic); }

std::optional<std::uint32_t> Unpacker::find_chunk(std::uint64_t within) {
  for (const std::uint64_t from = input_.offset(); input_.offset() - from < within;) {
    const std::string_view bytes = input_.peek(kHeaderSize);
    if (bytes.size() < kHeaderSize) {
      input_.skip(bytes.size());
      break;
    }
    checksum_ = 0;
    if (bytes.starts_with(kMagic) && is_intact(bytes, kHeaderSize - kWord, checksum_)) {
      chunk_offset_ = input_.offset();
      input_.skip(kHeaderSize);
      ZSTD_DCtx_reset(context_.get(), ZSTD_reset_session_only);
      return word_at(bytes, kMagic.size());
    }
    input_.skip(std::min(bytes.find(kMagic, 1), bytes.size() - kMagic.size()));
  }
  return std::nullopt;
}

std::optional<std::string_view> Unpacker::next_block() {
  std::string_view bytes = input_.peek(kMagic.size());
  if (bytes.empty() || bytes.starts_with(kMagic)) return std::nullopt;
  CodedInputStream varint(bytes_of(bytes), static_cast<int>(std::min(bytes.size(), kLongestVarint)));
  std::uint32_t length = 0;
  if (!varint.ReadVarint32(&length) || length > ZSTD_compressBound(kLargestBlock)) throw Damage();
  const auto start = static_cast<std::size_t>(varint.CurrentPosition());
  bytes = input_.peek(start + length + kWord);
  if (!is_intact(bytes, start + length, checksum_)) throw Damage();
  const std::string_view block = expand(bytes.substr(start, length));
  input_.skip(start + length + kWord);
  return block;
}

std::string_view Unpacker::expand(std::string_view payload) {
  ZSTD_inBuffer from{payload.data(), payload.size(), 0};
  ZSTD_outBuffer to{};
  do {
    if (to.pos > kLargestBlock) throw Damage();
    block_.resize(std::max(block_.size(), to.pos + ZSTD_DStreamOutSize()));
    to.dst = block_.data();
    to.size = block_.size();
    if (ZSTD_isError(ZSTD_decompressStream(context_.get(), &to, &from)) != 0) throw Damage();
  } while (from.pos < from.size || to.pos == to.size);
  return {block_.data(), to.pos};
}

}  // namespace pintrace::recording
