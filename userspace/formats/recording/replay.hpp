#pragma once

#include <map>

#include "formats/recording/encoding/chunk_decoder.hpp"
#include "model/sink.hpp"

namespace pintrace::recording {

// Plays the chunks of one run into a sink, and accounts for those that are missing.
class Replay {
 public:
  using Warn = std::function<void(const std::string&)>;

  // `id_offset` is added to every id.
  Replay(std::uint64_t recording, std::uint64_t id_offset, EventSink& sink, Warn warn);

  [[nodiscard]] bool is_of_this_run(const schema::ChunkStart& start) const {
    return start.recording() == recording_;
  }
  // Returns false for a chunk that is not newer than those played. For the first chunk it gives the sink
  // nothing, so the sink can still be prepared.
  [[nodiscard]] bool start_chunk(const schema::ChunkStart& start);
  // Throws Damage.
  void play(const schema::Block& block, ChunkDecoder& decoder);
  // Reports the events that never ended, and returns the summary of what was played.
  Summary finish();
  // Call it if another run follows: what this run found says nothing about that time, or about its pids.
  void end_standing();

  [[nodiscard]] std::uint64_t highest_id() const { return highest_id_; }
  [[nodiscard]] std::chrono::system_clock::time_point time_reached() const;

 private:
  struct OpenEvent {
    Event event;
    std::size_t weight = 0;
  };

  void deliver(const Event& event, std::size_t weight);
  void write(const Event& event);
  void play_dump(const Diagnosis& diagnosis);
  void take_up_standing(const schema::ChunkStart& start);
  void account_for_gap(const schema::ChunkStart& start, const std::string& since);
  void write_as_last_seen(Event event, Nanos until, bool ongoing);

  EventSink& sink_;
  Warn warn_;
  std::uint64_t recording_;
  std::uint64_t id_offset_;
  std::optional<std::uint64_t> sequence_;
  std::int64_t unix_offset_ = 0;
  Summary dropped_;  // the counts of the chunks that were dropped on purpose
  Progress progress_;
  Nanos reached_ = Nanos::min();  // the latest moment that the recording tells of
  bool complete_ = true;
  bool ended_ = false;
  std::uint64_t position_ = 0;  // how many final reports the run had up to here, including missing ones
  std::uint64_t played_ = 0;
  std::uint64_t missing_ = 0;
  std::uint64_t highest_id_ = 0;
  std::array<bool, kEventTypeNames.size()> types_played_{};
  int repeats_left_ = 0;
  std::map<std::uint64_t, OpenEvent> open_;
  std::size_t open_weight_ = 0;
  std::string dump_slices_;
  std::map<std::uint32_t, std::chrono::system_clock::time_point> diagnosed_;  // by pid, until it recovers
};

// For a file in which recordings were joined.
void add_summary(const Summary& more, Summary& total);

}  // namespace pintrace::recording
