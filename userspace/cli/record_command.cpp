#include "base/error.hpp"
#include "cli/subcommands.hpp"

namespace pintrace {

int run_record(Arguments /*arguments*/) { throw Error("record is not built yet", ExitStatus::usage); }

}  // namespace pintrace
