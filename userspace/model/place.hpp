#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/event.hpp"

namespace pintrace {

// The structure of a function's code around the call that a frame is in. It follows from jumps and variables
// alone, and never from what the program has named a function. "The loop" is the innermost around the call.
struct CallShape {
  bool in_loop = false;
  bool loop_can_end = false;     // by a test, and not only by an exception
  bool loop_calls_more = false;  // it makes other calls too
  bool in_outer_loop = false;    // another loop of the function is around it
  bool goes_on = false;          // the function makes calls after the loop, or without one, after this call
  bool uses_result = false;      // it keeps, tests or passes on the call's result; to return it is no use
  // The call's statement uses a variable that the loop has set, earlier in the same round, from a call or an
  // iterator. So it works on an item, and does not fetch one. The second is the same for any outer loop.
  bool uses_item = false;
  bool uses_outer_item = false;
  bool gives_back =
      false;  // it later returns something to the same queue or semaphore of the standard library

  static void fields(auto& self, auto visit) {
    visit({1, "in_loop"}, self.in_loop);
    visit({2, "loop_can_end"}, self.loop_can_end);
    visit({3, "loop_calls_more"}, self.loop_calls_more);
    visit({4, "in_outer_loop"}, self.in_outer_loop);
    visit({5, "goes_on"}, self.goes_on);
    visit({6, "uses_result"}, self.uses_result);
    visit({7, "uses_item"}, self.uses_item);
    visit({8, "uses_outer_item"}, self.uses_outer_item);
    visit({9, "gives_back"}, self.gives_back);
  }
};

// Where any number of threads stand.
struct Place {
  static constexpr std::size_t kMostShapes = 48;

  std::shared_ptr<const Stack> stack = std::make_shared<const Stack>(Stack{{}, true});
  std::vector<HeldMonitor> monitors{};  // without addresses, which differ between the threads
  std::size_t call_depth = 0;           // of the frame that has called into the wait
  std::vector<CallShape> shapes{};      // of the frames from that one on; none if the code cannot be read
  std::string api{};                    // the class that it waits in, as in "Semaphore"
  bool awaits_work = false;             // it is where a library that the runtime knows waits for its next job
  bool is_allowed = false;              // the user has said that to wait here is normal
  std::chrono::nanoseconds usual_wait{};  // a trace has seen waits this long end here, several times

  static void fields(auto& self, auto visit) {
    visit({1, "stack"}, self.stack);
    visit({2, "monitors"}, self.monitors);
    visit({3, "call_depth"}, self.call_depth);
    visit({4, "shapes"}, self.shapes);
    visit({5, "api"}, self.api);
    visit({6, "awaits_work"}, self.awaits_work);
    visit({7, "is_allowed"}, self.is_allowed);
    visit({8, "usual_wait_ns"}, self.usual_wait);
  }
};

}  // namespace pintrace
