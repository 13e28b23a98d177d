#pragma once

#include "model/dump.hpp"

namespace pintrace {

// What a function's code does around the call that a frame is in. It tells a loop that fetches work from work
// that waits. Clocks, flags, locks and logging do not count as work.
struct CallShape {
  bool in_loop = false;
  bool loop_works = false;  // the outermost loop around the call does other work too
  bool loop_can_end = false;
  bool goes_on = false;     // work follows the call, or its loop
  bool gives_back = false;  // it later hands something back to the object that it calls
  bool asks_first = false;  // it writes before the call, inside the loop if there is one
  bool returns_value = false;
  bool takes_objects = false;

  static void fields(auto& self, auto visit) {
    visit({1, "in_loop"}, self.in_loop);
    visit({2, "loop_works"}, self.loop_works);
    visit({3, "loop_can_end"}, self.loop_can_end);
    visit({4, "goes_on"}, self.goes_on);
    visit({5, "gives_back"}, self.gives_back);
    visit({6, "asks_first"}, self.asks_first);
    visit({7, "returns_value"}, self.returns_value);
    visit({8, "takes_objects"}, self.takes_objects);
  }
};

// Where any number of threads stand.
struct Place {
  std::shared_ptr<const Stack> stack = std::make_shared<const Stack>(Stack{{}, true});
  std::vector<HeldMonitor> monitors;  // without addresses, which differ between the threads
  std::size_t call_depth = 0;         // of the frame that has called into the wait
  std::vector<CallShape> shapes;      // of a few frames from that one on; none if the code cannot be read
  std::string api;                    // the class that it waits in, as in "Semaphore"

  static void fields(auto& self, auto visit) {
    visit({1, "stack"}, self.stack);
    visit({2, "monitors"}, self.monitors);
    visit({3, "call_depth"}, self.call_depth);
    visit({4, "shapes"}, self.shapes);
    visit({5, "api"}, self.api);
  }
};

}  // namespace pintrace
