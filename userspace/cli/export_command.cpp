#include "base/error.hpp"
#include "cli/subcommands.hpp"

namespace pintrace {

int run_export(Arguments /*arguments*/) { throw Error("export is not built yet", ExitStatus::usage); }

}  // namespace pintrace
