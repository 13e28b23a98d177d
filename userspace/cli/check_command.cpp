#include "base/error.hpp"
#include "cli/subcommands.hpp"

namespace pintrace {

int run_check(Arguments /*arguments*/) { throw Error("check is not built yet", ExitStatus::usage); }

}  // namespace pintrace
