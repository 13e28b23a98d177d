#include "base/error.hpp"
#include "cli/subcommands.hpp"

namespace pintrace {

int run_report(Arguments /*arguments*/) { throw Error("report is not built yet", ExitStatus::usage); }

}  // namespace pintrace
