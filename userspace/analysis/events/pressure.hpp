#pragma once

#include <deque>
#include <map>
#include <span>

#include "base/time.hpp"
#include "model/snapshot.hpp"

namespace pintrace {

// A time for which one carrier was held.
struct CarrierHold {
  std::uint32_t pid = 0;
  std::uint32_t tid = 0;
  std::uint64_t pool = 0;
  Nanos start{};
  Nanos end = Nanos::max();  // while it is open
};

struct LoadSample {
  std::uint32_t pid = 0;
  Nanos time{};
  Load load;
  bool is_starved = false;  // by holds, over the last second
};

// Works out how many carriers were held during each event. It must be told of every hold that overlaps an
// event, finished or open, before it measures that event.
class PressureMeter {
 public:
  // For each carrier. Older holds are forgotten, so a very long event's figures may be too low.
  static constexpr std::size_t kMostHolds = 16'384;

  void add_finished(const CarrierHold& hold);
  // Replaces those from before.
  void set_open(std::span<const CarrierHold> open);
  void add_sample(const LoadSample& sample);

  // Returns nothing if the size of the event's scheduler is unknown.
  std::optional<Pressure> measure(const Event& event, std::uint64_t pool);
  // Fills in the harm of a sample, by the latest load.
  void weigh(Sample& sample, std::uint32_t pid, std::uint64_t pool) const;
  // Forgets what ended before `time`, unless a hold that was open since the last call overlaps it.
  void forget_before(Nanos time);

 private:
  struct Span {
    Nanos start, end;
    std::size_t site = 0;  // a hash; 0 until its event is measured
  };
  struct Carrier {
    std::deque<Span> finished;  // by their ends
    std::optional<Nanos> open_since;
  };
  struct Pool {
    std::map<std::uint32_t, Carrier> carriers;
    std::deque<LoadSample> samples;
    Nanos oldest_open = Nanos::max();
  };
  // The number of carriers held, and of those held by the site, changes by this much.
  struct Edge {
    Nanos time;
    int held, by_site;
  };

  void add_edges(const Carrier& carrier, const Span& event);
  static void read_samples(const Pool& pool, const Span& event, Pressure& pressure);

  std::map<std::pair<std::uint32_t, std::uint64_t>, Pool> pools_;
  std::vector<Edge> edges_;
};

}  // namespace pintrace
