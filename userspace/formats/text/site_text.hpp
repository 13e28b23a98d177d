// The words that every list of sites has in common.
#pragma once

#include <string>

#include "analysis/events/sites.hpp"
#include "formats/text/style.hpp"

namespace pintrace {

// Its own time, with "~" in front if that includes an estimate.
std::string describe_total(const Site& site);
// "about 1.20s in waits under the threshold; 12 victims waited 3.00s behind it". Empty if it has neither.
std::string describe_further_harm(const Site& site);
// "2 never ended", "1 still open when the recording ended". Empty if all have ended. `run` is "recording" or
// "trace".
std::string describe_open_events(const Site& site, std::string_view run);
// The same in brackets, after two spaces, and as an alarm only if one has hung.
std::string remark_on_open_events(const Site& site, std::string_view run, const Style& style);

}  // namespace pintrace
