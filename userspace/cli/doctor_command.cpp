#include "base/error.hpp"
#include "cli/subcommands.hpp"

namespace pintrace {

int run_doctor(Arguments /*arguments*/) { throw Error("doctor is not built yet", ExitStatus::usage); }

}  // namespace pintrace
