#pragma once

#include "formats/text/dump_text.hpp"

namespace pintrace {

// All that the group names: "debit #25, credit #27, and 3 more".
std::string describe_members(const Group& group);
// Whole lines: the groups that matter, and how many threads are left out.
std::string describe_groups(const Dump& dump, const Style& style, DumpParts parts);

}  // namespace pintrace
