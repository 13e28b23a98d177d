#pragma once

#include <deque>
#include <map>
#include <optional>

#include "base/time.hpp"
#include "model/event.hpp"

namespace pintrace {

// What each event adds to a profile, which sums time and so must have each moment once. A run spans its
// thread's short waits and page faults. Those come first, with their own stacks, so the run gets the rest.
class ProfileTime {
 public:
  // Takes all events, in their order. Returns nothing for one that is no part of a profile.
  std::optional<Nanos> of(const Event& event);

 private:
  struct Wait {
    std::uint32_t tid = 0;
    Nanos end{};
    Nanos weight{};
  };
  struct Carrier {
    std::optional<Nanos> open_since;  // the start of a run that has been announced
    // To be taken off its runs. A sample can weigh more than the run that it fell in, since it also stands
    // for waits in the next ones.
    Nanos counted{};
  };

  void note_wait(const Event& event);
  std::optional<Nanos> rest_of_run(const Event& event);

  std::deque<Wait> waits_;  // the latest
  std::map<std::uint32_t, Carrier> carriers_;
};

}  // namespace pintrace
