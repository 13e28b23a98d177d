#pragma once

#include <string>
#include <vector>

#include "formats/text/style.hpp"
#include "model/event.hpp"

namespace pintrace {

// "load_config  app.cpp:31", printable, with long template arguments left out.
std::string describe_frame(const Frame& frame);

// A line for each of the application's frames, with the one to blame marked and other code folded.
std::vector<std::string> describe_stack(const Stack& stack, const std::vector<HeldMonitor>& held,
                                        const Style& style);

}  // namespace pintrace
