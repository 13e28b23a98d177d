// Events to record, and a sink that keeps what comes back.
#pragma once

#include <functional>
#include <random>

#include "formats/recording/reader.hpp"
#include "model/evidence.hpp"
#include "model/sink.hpp"

namespace pintrace {

// Every field, as text that can be compared.
std::string fields_of(const Event& event);
std::string fields_of(const Summary& summary);
std::string fields_of(const Dump& dump);
std::string fields_of(const Evidence& evidence);

// Makes up a value for every field that a recording stores. It throws if a struct has a member that its
// list of fields lacks.
class Inventor {
 public:
  explicit Inventor(std::uint64_t seed) : random_(seed) {}
  Event event(std::uint64_t id);
  Summary summary();
  Dump dump();  // without evidence
  Evidence evidence();

 private:
  template <class Value>
  void fill(Value& value);

  std::mt19937_64 random_;
};

// A 30 ms pin that ends `id` seconds into the trace. The seed of its noise is the id too.
Event plain_pin(std::uint64_t id);

struct Playback final : EventSink {
  explicit Playback(const std::string& path) { info = read_recording(path, *this); }

  void write(const Event& event) override;
  void diagnose(const Dump& dump) override { log.push_back(fields_of(dump)); }
  void flush() override {}
  void finish(const Summary& counts) override { log.push_back(fields_of(summary = counts)); }

  std::vector<std::string> log;
  std::vector<Event> events;
  std::vector<std::uint64_t> counted_ids;
  Summary summary;
  RecordingInfo info;
};

}  // namespace pintrace
