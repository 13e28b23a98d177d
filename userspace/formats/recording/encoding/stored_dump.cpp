#include "formats/recording/encoding/stored_dump.hpp"

#include <zstd.h>

#include "base/error.hpp"
#include "formats/recording/encoding/evidence_bounds.hpp"
#include "formats/recording/encoding/field_reader.hpp"
#include "formats/recording/encoding/field_writer.hpp"

namespace pintrace::recording {
namespace {

// Nothing if it is too large.
template <class Message>
std::optional<std::string> pack(StoredDumpField field, const Message& message, std::size_t most_bytes) {
  FieldWriter writer;
  const std::string body = writer.encode(message);
  std::string whole = writer.tables();
  protozero::pbf_writer(whole).add_message(field, body);
  if (whole.size() > kLargestExpandedDump || !writer.is_within_limits()) return std::nullopt;
  std::string packed(ZSTD_compressBound(whole.size()), '\0');
  const std::size_t size =
      ZSTD_compress(packed.data(), packed.size(), whole.data(), whole.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) throw Error(std::string("cannot compress a dump: ") + ZSTD_getErrorName(size));
  packed.resize(size);
  return size <= most_bytes ? std::optional(std::move(packed)) : std::nullopt;
}

// The waits go first, and the groups last. Returns false if there is nothing left to cut.
bool shorten(Dump& dump) {
  const auto halve = [](auto& list) {
    const bool had_any = !list.empty();
    list.resize(list.size() / 2);
    return had_any;
  };
  for (WaitGroup& group : dump.waits) halve(group.waiters);
  const bool had_waits = halve(dump.waits);
  std::erase_if(dump.waits, [](const WaitGroup& group) { return group.waiters.empty(); });
  return had_waits || halve(dump.holders) || halve(dump.free_carriers) || halve(dump.recent) ||
         halve(dump.pins) || halve(dump.groups);
}

}  // namespace

PackedDump pack_dump(const Dump& dump, std::size_t most_bytes) {
  if (dump.evidence && is_within_bounds(*dump.evidence)) {
    if (auto bytes = pack(kStoredEvidence, *dump.evidence, most_bytes)) return {*std::move(bytes), true};
  }
  if (auto bytes = pack(kStoredWords, dump, most_bytes)) return {*std::move(bytes)};
  Dump shorter = dump;
  shorter.not_checked.emplace_back("the ends of this dump's lists, for which the recording had no room");
  for (bool has_lists = true;;) {
    has_lists = has_lists && shorten(shorter);
    if (auto bytes = pack(kStoredWords, shorter, has_lists ? most_bytes : SIZE_MAX); bytes || !has_lists)
      return {std::move(bytes).value_or("")};
  }
}

std::variant<Evidence, Dump> unpack_dump(std::string_view bytes) {
  const unsigned long long size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  if (size > kLargestExpandedDump) throw Damage();
  // Not cleared, so that only the pages that the frame really fills take memory.
  const auto whole = std::make_unique_for_overwrite<char[]>(size);
  if (ZSTD_decompress(whole.get(), size, bytes.data(), bytes.size()) != size) throw Damage();

  FieldReader reader;
  std::variant<Evidence, Dump> stored;
  FieldReader::for_each_field({whole.get(), size}, [&](protozero::pbf_reader& from) {
    const std::uint32_t number = from.tag();
    if (number == kStoredStacks) reader.add_stack(FieldReader::bytes_in(from));
    if (number == kStoredPlaces) reader.add_place(FieldReader::bytes_in(from));
    if (number == kStoredEvidence) reader.decode(FieldReader::bytes_in(from), stored.emplace<Evidence>());
    if (number == kStoredWords) reader.decode(FieldReader::bytes_in(from), stored.emplace<Dump>());
    return number <= kStoredWords;
  });
  if (const auto* evidence = std::get_if<Evidence>(&stored);
      evidence != nullptr && !is_within_bounds(*evidence))
    throw Damage();
  return stored;
}

std::string pack_diagnosis(const Diagnosis& diagnosis) { return FieldWriter().encode(diagnosis); }

Diagnosis unpack_diagnosis(std::string_view bytes) {
  Diagnosis diagnosis;
  FieldReader().decode(bytes, diagnosis);
  return diagnosis;
}

}  // namespace pintrace::recording
