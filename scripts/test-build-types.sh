#!/usr/bin/env bash
# Builds pintrace and the runtime in every build type with GCC and Clang, and has each build trace its own example.
#   test-build-types.sh [--build-only] [COMPILER-TYPE...]     such as gcc-Release or clang-Debug; default: all eight
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

build_only=false
if [[ ${1:-} == --build-only ]]; then build_only=true && shift; fi
all=({gcc,clang}-{Debug,Release,RelWithDebInfo,MinSizeRel})
variants=("${@:-${all[@]}}")
for variant in "${variants[@]}"; do
  [[ " ${all[*]} " == *" $variant "* ]] || fail "unknown build '$variant'; choose from ${all[*]}"
done

# The tests are compiled without optimization in any build type, so one build of them with Clang stands for all.
with_tests='clang-Debug'

# The normal build is one of the eight.
folder_of() { if [[ $1 == gcc-RelWithDebInfo ]] && is_normal_build; then echo "$build"; else echo "$build/$1"; fi; }

is_normal_build() {
  grep -qsx 'CMAKE_BUILD_TYPE:STRING=RelWithDebInfo' "$build/CMakeCache.txt" &&
    grep -qsx 'PINTRACE_WERROR:BOOL=ON' "$build/CMakeCache.txt" &&
    grep -qs 'CMAKE_CXX_COMPILER_ID "GNU"' "$build"/CMakeFiles/*/CMakeCXXCompiler.cmake
}

build_variant() {
  local folder options=(-DCMAKE_BUILD_TYPE="${1#*-}" -DBUILD_TESTING=OFF) targets=(pintrace pinning_service http_server)
  folder=$(folder_of "$1")
  case $1 in
    gcc-*) options+=(-DCMAKE_C_COMPILER=gcc -DCMAKE_CXX_COMPILER=g++) ;;
    clang-*) options+=(-DCMAKE_C_COMPILER="$(find_clang clang)" -DCMAKE_CXX_COMPILER="$(find_clang clang++)") ;;
  esac
  if [[ $1 == "$with_tests" ]]; then options+=(-DBUILD_TESTING=ON) targets=(all); fi
  [[ $folder == "$build" ]] || configure "$folder" "${options[@]}"
  compile "$folder" "${targets[@]}"
}

# traces_its_example FOLDER_OF_PROGRAMS
traces_its_example() {
  exec 3< <(exec "$1/pinning_service")
  service=$!
  read -r <&3 # it prints a line once it is serving
  # pintrace ends quietly when its reader does. The duration only turns a hang into a failure.
  as_root "$1/pintrace" -p "$service" -d 120s | grep --max-count 1 'Blocked on monitor enter when initializing Config'
  kill "$service"
  service=
}

service=
trap '[[ -z $service ]] || kill "$service"' EXIT
"$root/scripts/install-deps.sh" test
for variant in "${variants[@]}"; do
  announce "$variant"
  build_variant "$variant"
  if $build_only; then continue; fi
  bin=$(folder_of "$variant")/bin
  traces_its_example "$bin"
  if [[ $variant == "$with_tests" ]]; then
    for program in runtime_tests tracer_tests; do RC_PARAMS=seed=1 "$bin/$program" --gtest_brief=1; done
  fi
done
