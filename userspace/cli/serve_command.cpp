#include "base/error.hpp"
#include "cli/subcommands.hpp"

namespace pintrace {

int run_serve(Arguments /*arguments*/) { throw Error("serve is not built yet", ExitStatus::usage); }

}  // namespace pintrace
