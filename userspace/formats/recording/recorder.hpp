#pragma once

#include <map>
#include <optional>

#include "base/output.hpp"
#include "formats/recording/encoding/chunk_encoder.hpp"
#include "formats/recording/framing.hpp"
#include "formats/recording/retention.hpp"
#include "model/dump.hpp"

namespace pintrace::recording {

// Divides a trace into blocks and chunks, and appends them to a file. It knows the time only from what it is
// given.
class Recorder {
 public:
  // Begins the file, and keeps its `earlier` chunks. `now` is when the trace begins.
  Recorder(FileOutput& file, const RecordingLimits& limits, Nanos now,
           std::span<const Retention::Chunk> earlier = {});
  // For an output that is kept whole.
  Recorder(Output& output, Nanos now) : Recorder(output, nullptr, {}, now, {}) {}

  void add(const Event& event);
  // Returns whether there was room for its evidence.
  bool add(const Dump& dump);
  void add(const Recovery& recovery);
  void update(const Summary& so_far, Nanos now);
  // Puts all that it has been given into the file.
  void save();
  void finish(const Summary& summary);

 private:
  Recorder(Output& output, FileOutput* file, const RecordingLimits& limits, Nanos now,
           std::span<const Retention::Chunk> earlier);
  ChunkEncoder& chunk();
  void write_block();
  void end_chunk();

  Output& output_;
  FileOutput* file_;  // the same, if there may be limits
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
