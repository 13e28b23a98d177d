// The words that every list of sites has in common.
#pragma once

#include <string>

#include "analysis/sites.hpp"

namespace pintrace {

// Its own time, with "~" in front if that includes an estimate.
std::string describe_total(const Site& site);
// "about 1.20s in waits under the threshold; 12 victims waited 3.00s behind it". Empty if it has neither.
std::string describe_further_harm(const Site& site);

}  // namespace pintrace
