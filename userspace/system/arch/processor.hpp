// What differs between the processors that pintrace is built for. Its targets run on the same one.
#pragma once

#ifdef __aarch64__
#include "system/arch/aarch64.hpp"
#else
#include "system/arch/x86_64.hpp"
#endif
