#include "formats/recording/reader.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/time_of_day.hpp"
#include "formats/recording/encoding/limits.hpp"
#include "formats/recording/framing.hpp"
#include "formats/recording/migrations/migration.hpp"
#include "formats/recording/replay.hpp"

namespace pintrace {
namespace {

using namespace recording;

// How far to search for a chunk. It is far more than a chunk's size, so that a recording whose front is
// damaged is still recognized.
constexpr std::uint64_t kLongestSearch = 64 * kMebibyte;
constexpr std::size_t kMostWarnings = 20;
// Each damaged chunk can make us read a block's worth of bytes again, so their number is limited.
constexpr int kMostDamagedChunks = 1000;

class Reader {
 public:
  Reader(const std::string& path, EventSink& sink, const std::function<void(const RecordingInfo&)>& on_opened)
      : input_(path), unpacker_(input_), sink_(sink), on_opened_(on_opened) {}

  RecordingInfo read() {
    if (input_.peek(1).empty()) throw refusal("is empty", "make a recording with pintrace record");
    const bool has_magic = unpacker_.is_at_magic();
    auto version = unpacker_.find_chunk(kLongestSearch);
    if (!version && !has_magic) throw refusal("is not a pintrace recording", "make one with pintrace record");
    const std::uint32_t first_version = version.value_or(kVersion);
    for (; version && damaged_chunks_ < kMostDamagedChunks; version = unpacker_.find_chunk(UINT64_MAX)) {
      note_unread(unpacker_.chunk_offset(), "are damaged");
      read_chunk(*version);
    }
    if (!replay_ && first_version > kVersion) {
      throw refusal(fmt::format("has version {} of the format, and this pintrace reads up to {}",
                                first_version, kVersion),
                    "use a newer pintrace");
    }
    if (!replay_)
      throw refusal("is cut short or damaged, and nothing in it is intact", "get another copy of it");
    note_unread(input_.offset(), "are cut short or damaged");
    if (version) warn(fmt::format("reading stopped after {} damaged chunks", kMostDamagedChunks));
    finish_run();
    if (warnings_left_out_ > 0)
      info_.warnings.push_back(
          fmt::format("{}: and {}", input_.name(), counted(warnings_left_out_, "more warning")));
    sink_.finish(info_.summary);
    return std::move(info_);
  }

 private:
  [[nodiscard]] Error refusal(std::string_view problem, std::string_view next_step) const {
    return Error(fmt::format("{} {}; {}", input_.name(), problem, next_step));
  }

  void warn(const std::string& problem) {
    if (info_.warnings.size() < kMostWarnings) {
      info_.warnings.push_back(fmt::format("{}: {}", input_.name(), problem));
    } else {
      ++warnings_left_out_;
    }
  }

  void note_unread(std::uint64_t end, std::string_view why) {
    if (read_until_ < end)
      warn(fmt::format("bytes {} to {} {}", read_until_, end - 1, unread_because_.value_or(why)));
    unread_because_.reset();
    read_until_ = end;
  }

  void read_chunk(std::uint32_t version) {
    if (version < kOldestVersion || version > kVersion) {
      unread_because_ = "are in another version of the format, and were skipped";
      return;
    }
    Migration migration(version);
    try {
      for (bool first = true; const auto bytes = unpacker_.next_block(); first = false) {
        if (!block_.ParseFromArray(bytes->data(), static_cast<int>(bytes->size())) ||
            block_.has_start() != first)
          throw Damage();
        if (version < kVersion) migration.apply(*bytes, block_);
        if (first && !start_chunk(block_.start())) {
          unread_because_ = "are no newer than what came before them, and were skipped";
          return;
        }
        replay_->play(block_, decoder_);
        read_until_ = input_.offset();
      }
    } catch (const Damage&) {
      ++damaged_chunks_;
    }
  }

  bool start_chunk(const schema::ChunkStart& start) {
    const bool is_first = !replay_;
    if (is_first || !replay_->is_of_this_run(start)) start_run(start);
    if (!replay_->start_chunk(start)) return false;
    decoder_.start_chunk();
    info_.start = is_first ? replay_->time_reached() : std::min(info_.start, replay_->time_reached());
    if (is_first && on_opened_) on_opened_(info_);
    return true;
  }

  void start_run(const schema::ChunkStart& start) {
    if (replay_) {
      finish_run();
      replay_->end_standing();
      highest_id_ = std::max(highest_id_, replay_->highest_id());  // a run may have no event
      warn(fmt::format("one run ends at {}, and another recording, from {}, follows; the two are read as one",
                       utc_timestamp(replay_->time_reached()), start.host()));
    } else {
      info_.host = start.host();
    }
    replay_.emplace(start.recording(), highest_id_, sink_,
                    [this](const std::string& problem) { warn(problem); });
  }

  void finish_run() {
    const Summary summary = replay_->finish();
    info_.end = std::max(info_.end, replay_->time_reached());
    if (std::exchange(has_summary_, true)) {
      add_summary(summary, info_.summary);
    } else {
      info_.summary = summary;
    }
  }

  Input input_;
  Unpacker unpacker_;
  EventSink& sink_;
  const std::function<void(const RecordingInfo&)>& on_opened_;
  schema::Block block_;
  ChunkDecoder decoder_;
  std::optional<Replay> replay_;
  std::uint64_t highest_id_ = 0;  // of the runs before this one
  bool has_summary_ = false;
  RecordingInfo info_;
  std::uint64_t warnings_left_out_ = 0;
  std::uint64_t read_until_ = 0;
  std::optional<std::string_view> unread_because_;  // if not because of damage
  int damaged_chunks_ = 0;
};

}  // namespace

RecordingInfo read_recording(const std::string& path, EventSink& sink,
                             const std::function<void(const RecordingInfo&)>& on_opened) {
  return Reader(path, sink, on_opened).read();
}

}  // namespace pintrace
