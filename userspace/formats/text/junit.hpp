#pragma once

#include "analysis/gate/budget.hpp"
#include "base/output.hpp"

namespace pintrace {

// One suite, with a case for the budget, one for what was seen, one for the command, and one for each
// offence.
void write_junit(Output& output, const CheckResult& result);

}  // namespace pintrace
