#pragma once

#include "formats/exports/jfr_chunk.hpp"
#include "formats/text/stack_cache.hpp"
#include "model/sink.hpp"

namespace pintrace {

// A Java Flight Recorder file, with the JDK's own event types where it has them.
class JfrWriter final : public EventSink {
 public:
  static constexpr std::size_t kChunkBytes = std::size_t{2} * 1024 * 1024;
  // A trace that is killed loses no more than this.
  static constexpr std::chrono::seconds kLiveChunkTime{5};

  explicit JfrWriter(Output& output) : output_(output) {}

  void write(const Event& event) override;
  void update(const Status& status) override;
  void flush() override {}
  void finish(const Summary& summary) override;

 private:
  void end_chunk();

  Output& output_;
  jfr::Chunk chunk_;
  StackCache stack_keys_;  // of stacks that are in the chunk
  Nanos next_chunk_at_ = kLiveChunkTime;
  bool written_ = false;
};

}  // namespace pintrace
