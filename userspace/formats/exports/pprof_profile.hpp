#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/time.hpp"
#include "formats/text/stack_cache.hpp"
#include "model/event.hpp"

namespace pintrace {

// The count and the time of events, by stack and process, as the Profile message of pprof.
class PprofProfile {
 public:
  // Once it has about `most_bytes`, events with a new stack share one sample.
  explicit PprofProfile(std::size_t most_bytes);

  // `time` is what a ProfileTime gives it.
  void add(const Event& event, Nanos time);
  [[nodiscard]] std::string encode(std::chrono::system_clock::time_point start, Nanos length,
                                   std::string_view comment) const;

 private:
  using Id = std::uint64_t;
  using Ids = std::unordered_map<std::string, Id>;
  struct Total {
    std::int64_t count = 0;
    Nanos time{};
  };

  template <class Define>
  Id intern(Ids& ids, std::string key, Define define);
  Id text(std::string_view content);
  Id location(std::string_view function, std::string_view file = {}, int line = 0);
  std::string locations(const Stack& stack);
  std::string sample(const Event& event);

  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  bool full_ = false;
  std::string tables_;  // all fields but the samples, already encoded
  Ids texts_, functions_, locations_;
  StackCache stacks_;
  std::unordered_map<std::string, Total> samples_;  // by their encoded stack and labels
  std::string further_stacks_;
};

// pprof's files are compressed in this way.
std::string gzip(std::string_view bytes);

}  // namespace pintrace
