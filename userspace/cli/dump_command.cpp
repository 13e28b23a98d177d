#include "base/error.hpp"
#include "cli/subcommands.hpp"

namespace pintrace {

int run_dump(Arguments /*arguments*/) { throw Error("dump is not built yet", ExitStatus::usage); }

}  // namespace pintrace
