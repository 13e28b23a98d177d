#pragma once

#include <map>

#include "model/event.hpp"

namespace pintrace {

// Takes the samples of one busy thread, and tells where it spent the most time.
class HottestStack {
 public:
  // Each sample is the event so far, with the stack of that moment.
  void add(Event sample);
  // Returns the sample that stands for the run, or null if there was none.
  [[nodiscard]] const Event* hottest() const;
  // The latest sample in that function that found the thread in the kernel, or null.
  [[nodiscard]] const Event* in_kernel() const;

 private:
  static constexpr std::size_t kMostPlaces = 256;

  // The samples that are in the same function of the application and have the same callers.
  struct Place {
    std::chrono::nanoseconds time{};
    Event sample;  // has the stack of the majority, if there is a majority
    int lead = 0;
    std::optional<Event> in_kernel;
  };

  [[nodiscard]] const Place* hottest_place() const;

  std::map<std::size_t, Place> places_;
  std::optional<std::chrono::nanoseconds> last_;
};

}  // namespace pintrace
