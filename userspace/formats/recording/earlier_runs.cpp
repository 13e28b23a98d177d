#include "formats/recording/earlier_runs.hpp"

#include <algorithm>

#include "formats/recording/encoding/limits.hpp"
#include "formats/recording/encoding/messages.hpp"
#include "formats/recording/framing.hpp"
#include "formats/recording/migrations/migration.hpp"

namespace pintrace::recording {
namespace {

// Times are Unix times, since the machine may have been restarted. A double cannot overflow, whatever a file
// says, and is exact enough for an age.
using UnixTime = std::chrono::duration<double, std::nano>;

struct Found {
  std::uint64_t offset = 0;
  bool is_in_known_version = true;
  std::uint64_t intact_until = 0;      // 0 if no block is intact
  std::optional<std::uint64_t> run{};  // the times are known only with this
  UnixTime start{};
  UnixTime end{};
};

enum class Blocks : std::uint8_t { first, all };

std::optional<Found> next_chunk(Input& file, Unpacker& unpacker, std::uint64_t within, Blocks wanted) {
  const auto version = unpacker.find_chunk(within);
  if (!version) return std::nullopt;
  Found found{unpacker.chunk_offset(), *version >= kOldestVersion && *version <= kVersion};
  if (!found.is_in_known_version) return found;
  schema::Block block;
  Progress progress;
  UnixTime unix_offset{};
  const auto reached = [&] { return unix_offset + progress.origin + progress.summary.elapsed; };
  try {
    while (const auto bytes = unpacker.next_block()) {
      if (!block.ParseFromArray(bytes->data(), static_cast<int>(bytes->size()))) break;
      if (block.has_start()) {
        add_difference(block.start().counts(), progress);
        unix_offset = Nanos(block.start().unix_offset());
        found.run = block.start().recording();
        found.start = reached();
      }
      add_difference(block.progress(), progress);
      found.end = reached();
      found.intact_until = file.offset();
      if (wanted == Blocks::first) break;
    }
  } catch (const Damage&) {
    // The chunk ends here.
  }
  return found;
}

// Only the very start counts, since an archive may well contain a recording. A kill can leave part of the
// first header, and a crash of the machine can leave only zeros.
bool begins_as_recording(Input& file) {
  if (kMagic.starts_with(file.peek(kMagic.size()).substr(0, kMagic.size()))) return true;
  for (std::string_view bytes; !(bytes = file.peek(1)).empty(); file.skip(bytes.size())) {
    if (bytes.find_first_not_of('\0') != std::string_view::npos) return false;
  }
  return true;
}

// A chunk ends where the next one of its run starts, so only a run's last chunk is read in full.
void find_ends(std::vector<Found>& chunks, Input& file, Unpacker& unpacker, UnixTime now) {
  for (std::size_t index = chunks.size(); index-- > 0;) {
    Found& chunk = chunks[index];
    const Found* next = index + 1 < chunks.size() ? &chunks[index + 1] : nullptr;
    if (!chunk.run) {
      chunk.start = chunk.end = next != nullptr ? next->start : now;
    } else if (next != nullptr && next->run == chunk.run) {
      chunk.end = next->start;
    } else {
      file.seek(chunk.offset);
      chunk = next_chunk(file, unpacker, 1, Blocks::all).value_or(chunk);
    }
  }
}

}  // namespace

std::vector<Retention::Chunk> chunks_of_earlier_runs(Input& file) {
  Unpacker unpacker(file);
  if (!begins_as_recording(file))
    throw Error(file.name() + " is not a pintrace recording; move it away, or record into another file");
  file.seek(0);
  std::vector<Found> found;
  while (const auto chunk = next_chunk(file, unpacker, UINT64_MAX, Blocks::first)) found.push_back(*chunk);
  std::uint64_t end = file.offset();
  for (; !found.empty() && found.back().is_in_known_version && found.back().intact_until == 0;
       found.pop_back())
    end = found.back().offset;
  if (found.empty()) return {};

  const UnixTime now = std::chrono::system_clock::now().time_since_epoch();
  const Nanos monotonic = monotonic_now();
  find_ends(found, file, unpacker, now);
  if (found.back().is_in_known_version) end = found.back().intact_until;
  found.front().offset = 0;
  std::vector<Retention::Chunk> chunks;
  for (std::size_t index = 0; index < found.size(); ++index) {
    const UnixTime age = std::clamp<UnixTime>(now - found[index].end, {}, std::chrono::years(100));
    chunks.push_back({(index + 1 < found.size() ? found[index + 1].offset : end) - found[index].offset,
                      monotonic - std::chrono::duration_cast<Nanos>(age)});
  }
  return chunks;
}

}  // namespace pintrace::recording
