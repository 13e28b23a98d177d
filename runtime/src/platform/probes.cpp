#define PINTRACE_IMPLEMENTATION
#include <pintrace/probes.h>
