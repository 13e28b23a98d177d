#include "formats/recording/recorder.hpp"

#include <random>

#include "base/host_name.hpp"
#include "formats/recording/encoding/limits.hpp"
#include "formats/recording/encoding/stored_dump.hpp"

namespace pintrace::recording {

Recorder::Recorder(FileOutput& file, const RecordingLimits& limits, Nanos now,
                   std::span<const Retention::Chunk> earlier)
    : Recorder(file, &file, limits, now, earlier) {
  file.begin(retention_.file_size());
}

Recorder::Recorder(Output& output, FileOutput* file, const RecordingLimits& limits, Nanos now,
                   std::span<const Retention::Chunk> earlier)
    : output_(output),
      file_(file),
      retention_(limits, earlier),
      progress_{{}, now},
      saved_progress_(progress_),
      now_(now),
      largest_dump_(std::min<std::uint64_t>(kLargestDump, limits.max_size.value_or(UINT64_MAX) / 4)),
      chunk_start_(now) {
  std::random_device random;

  next_start_.set_recording(std::uniform_int_distribution<std::uint64_t>()(random));
  next_start_.set_host(host_name());
  next_start_.set_keeps_newest(limits.any());
}

ChunkEncoder& Recorder::chunk() {
  if (chunk_) return *chunk_;
  schema::ChunkStart start = next_start_;
  next_start_.set_sequence(start.sequence() + 1);
  start.set_unix_offset((std::chrono::system_clock::now().time_since_epoch() - monotonic_now()).count());
  for (const auto& [id, event] : open_) start.add_open_ids(id);
  for (const auto& [pid, diagnosis] : standing_) start.add_standing(pack_diagnosis(diagnosis));
  chunk_.emplace(std::move(start), saved_progress_);
  packer_.start_chunk();
  retention_.start_chunk();
  for (const auto& [id, event] : open_) {
    chunk_->add(event);
    if (chunk_->block_size() >= retention_.chunk_size()) write_block();
  }
  chunk_size_ = 0;
  return *chunk_;
}

void Recorder::write_block() {
  const std::string bytes = packer_.pack(chunk_->take_block(progress_));
  if (const std::uint64_t old = retention_.append(bytes.size(), now_); old > 0) file_->drop_front(old);
  output_.write(bytes);
  output_.flush();
  chunk_size_ += bytes.size();
  saved_progress_ = progress_;
}

void Recorder::end_chunk() {
  chunk_.reset();
  chunk_start_ = now_;
}

void Recorder::save() {
  const ChunkEncoder& current = chunk();
  write_block();
  if (chunk_size_ >= retention_.chunk_size(current.stack_weight()) ||
      now_ - chunk_start_ >= retention_.chunk_duration() || current.weight() >= kHeaviestChunk / 2) {
    end_chunk();
  }
}

void Recorder::add(const Event& event) {
  now_ = std::max(now_, event.end());
  chunk().add(event);
  if (event.provisional) {
    open_.insert_or_assign(event.id, event);
  } else if (!event.sample) {
    open_.erase(event.id);
    next_start_.set_events_before(next_start_.events_before() + 1);
  }
  if (chunk_->block_size() >= retention_.chunk_size()) save();
}

// Its slices stay in one chunk.
bool Recorder::add(const Dump& dump) {
  constexpr std::size_t kSlice = kLargestBlock / 8;
  const PackedDump packed = pack_dump(dump, largest_dump_);
  for (std::size_t start = 0; start < packed.bytes.size(); start += kSlice) {
    if (chunk().block_size() > 0 || start > 0) write_block();
    chunk_->block().set_dump_slice(packed.bytes.substr(start, kSlice));
  }
  chunk().block().set_diagnosis(pack_diagnosis(dump.diagnosis));
  Diagnosis& standing = standing_[dump.diagnosis.pid];
  if (standing.verdict != Verdict::deadlocked) standing = dump.diagnosis;
  if (standing_.size() > kMostStanding)
    standing_.erase(
        std::ranges::min_element(standing_, {}, [](const auto& one) { return one.second.verdict; }));
  save();
  return packed.has_evidence;
}

void Recorder::add(const Recovery& recovery) {
  schema::Recovery& message = *chunk().block().mutable_recovery();
  message.set_unix_time(Nanos(recovery.time.time_since_epoch()).count());
  message.set_pid(recovery.pid);
  standing_.erase(recovery.pid);
  save();
}

void Recorder::update(const Summary& so_far, Nanos now) {
  // An update may have waited in a queue, so the earliest estimate of the trace's start is the best.
  progress_ = {so_far, std::min(progress_.origin, now - so_far.elapsed)};
  now_ = std::max(now_, progress_.origin + so_far.elapsed);
}

void Recorder::finish(const Summary& summary) {
  progress_.summary = summary;
  chunk().block().set_last(true);
  write_block();
}

}  // namespace pintrace::recording
