#!/usr/bin/env bash
# layers.sh SOURCE: in a small project that uses cmake/layers.cmake, the build fails on exactly the forbidden includes.
set -euo pipefail
source=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

for header in userspace/{low/low,low/inner/inner,high/own,other/other,lower/lower} bpf/{abi/abi,core/core,core/one}; do
  mkdir -p "${header%/*}"
  touch "$header.h"
done
mkdir -p bpf/shared/deep
touch bpf/shared/deep/deep.h userspace/high/user.hpp
cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.25)
project(layers NONE)
include("$source/cmake/layers.cmake")
pintrace_add_layer(low)
pintrace_add_layer(high USES low bpf/abi bpf/shared/ bpf/core/one.h)
add_custom_target(program ALL)
add_dependencies(program pintrace_high)
END
cmake -B build -G 'Unix Makefiles' >/dev/null

# builds_with LINE
builds_with() {
  echo "$1" >userspace/high/user.hpp
  # File times may be too coarse to show that it changed.
  rm -f build/*.checked
  cmake --build build >log 2>&1
}

status=0
for allowed in '"own.h"' '"high/own.h"' '"low/low.h"' '"bpf/abi/abi.h"' '"bpf/shared/deep/deep.h"' '"bpf/core/one.h"' \
  '<vector>'; do
  builds_with "#include $allowed" || { echo "$allowed was refused:" && cat log && status=1; }
done
for line in '#include "other/other.h"' '#include <other/other.h>' ' #  include "../other/other.h"' \
  '#include "userspace/other/other.h"' '#include "low/inner/inner.h"' '#include "lower/lower.h"' \
  '#include "bpf/core/core.h"' $'#include <array>  // [0, n)\n#include "other/other.h"'; do
  if builds_with "$line" || ! grep --quiet 'userspace/high/user.hpp includes' log; then
    echo "$line was not refused:" && cat log && status=1
  fi
done
exit "$status"
