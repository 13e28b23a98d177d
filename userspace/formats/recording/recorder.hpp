#pragma once

#include <map>
#include <optional>

#include "base/output.hpp"
#include "formats/recording/chunk_encoder.hpp"
#include "formats/recording/framing.hpp"
#include "formats/recording/retention.hpp"

namespace pintrace::recording {

// Divides a trace into blocks and chunks, and appends them to a file. It knows the time only from what it is
// given.
class Recorder {
 public:
  // Begins the file, and keeps its `earlier` chunks. `now` is when the trace begins.
  Recorder(FileOutput& file, const RecordingLimits& limits, Nanos now,
           std::span<const Retention::Chunk> earlier = {});

  void add(const Event& event);
  void add(const Dump& dump);
  void add(const Recovery& recovery);
  void update(const Summary& so_far, Nanos now);
  // Puts all that it has been given into the file.
  void save();
  void finish(const Summary& summary);

 private:
  ChunkEncoder& chunk();
  void write_block();
  void end_chunk();

  FileOutput& file_;
  Retention retention_;
  Packer packer_;
  schema::ChunkStart next_start_;
  Progress progress_;
  Progress saved_progress_;
  Nanos now_;
  std::map<std::uint64_t, Event> open_;          // reported only as provisional so far
  std::map<std::uint32_t, Diagnosis> standing_;  // by pid
  std::size_t largest_dump_;
  std::optional<ChunkEncoder> chunk_;
  Nanos chunk_start_;
  std::uint64_t chunk_size_ = 0;
};

}  // namespace pintrace::recording
