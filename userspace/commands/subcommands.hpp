// Each of these is in a file of its own, and returns the exit status.
#pragma once

#include "commands/flags.hpp"

namespace pintrace {

int run_trace(Arguments arguments);
int run_dump(Arguments arguments);
int run_top(Arguments arguments);
int run_record(Arguments arguments);
int run_report(Arguments arguments);
int run_export(Arguments arguments);
int run_check(Arguments arguments);
int run_serve(Arguments arguments);
int run_doctor(Arguments arguments);

}  // namespace pintrace
