#pragma once

#include "runtimes/runtime.hpp"

namespace pintrace {

Runtimes all_runtimes();

}  // namespace pintrace
