#pragma once

#include "formats/text/dump_text.hpp"

namespace pintrace {

// Whole lines: the groups that matter, and how many threads are left out.
std::string describe_groups(const Dump& dump, const Style& style, DumpParts parts);

}  // namespace pintrace
