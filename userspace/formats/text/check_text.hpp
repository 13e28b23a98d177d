// The result of a check, in words. All of it is printable.
#pragma once

#include <string>
#include <vector>

#include "analysis/gate/budget.hpp"
#include "base/output.hpp"
#include "formats/text/style.hpp"

namespace pintrace {

// "2 events against a budget of 0", whether or not the budget was exceeded.
std::string describe_budget(const CheckResult& result);
std::string describe_command(const CommandResult& command);
// Each with its remedy.
std::vector<std::string> describe_blind_spots(const CheckResult& result);
// "3 events, 180ms in all, 1 never ended"
std::string describe_counts(const Site& site);
// Several lines: the longest event with its stack, the site's counts, and the advice.
std::string describe_offence(const Offence& offence, const Style& style);

// The offending sites, and then the verdict, which the end of a build's log will show.
void write_check_text(Output& output, const CheckResult& result, const Style& style);

}  // namespace pintrace
