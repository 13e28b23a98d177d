#pragma once

#include <string>
#include <vector>

#include "analysis/frames/blame.hpp"
#include "formats/text/style.hpp"

namespace pintrace {

// "load_config  app.cpp:31", printable, with long template arguments left out, and with a library's name.
std::string describe_frame(const Frame& frame);

// A line for each of the user's frames and for what pins, with the one to blame marked and other code folded.
std::vector<std::string> describe_stack(const Stack& stack, const std::vector<HeldMonitor>& held,
                                        const Blame& blame, const Style& style);

}  // namespace pintrace
