#!/usr/bin/env bash
# Builds and runs the tests: all but the soaks in a normal build, then those that need no kernel under the sanitizers.
#   test.sh [--full]     --full tests the release, and adds soaks, matrices, other kernels, the fuzzers and every build type
# Tests mostly wait, so the later builds go on meanwhile, in the time that the tests leave.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

case ${1:-} in
  '') full=false ;;
  --full) full=true ;;
  *) fail "usage: test.sh [--full]" ;;
esac

jdk_versions=(17 21.0.2 21 22 23 24 25)
# Beside the distribution's own.
python_versions=(3.11 3.12 3.13 3.14)
sanitizer_sets=('address,undefined' thread)
sanitized_tests=(runtime_tests replay_tests)
if $full; then sanitized_tests+=(tracer_tests); fi
# The inner cells of the long matrices. Each JDK, Python and browser still has a test without --full.
long_matrices='(EachRelease\..*|TheTableInTheManualHolds)/(21_0_2|22|23|24)$|AsyncioOn\.(EachHold|ADumpFollows).*/3_1[123]_'
long_matrices+='|ReportPage\.(Folds|SaysSo|Selects|ShowsADeadlock|StaysSmall|Zooms).*/firefox'

environment=("CI=${CI:-}")
left_out=()

# leave_out WHAT: for lack of a tool or a privilege.
leave_out() {
  [[ ${CI:-} != true ]] || fail "CI must not leave out $1"
  left_out+=("$1")
}

find_jdks() {
  local version variable home unwanted
  for version in "${jdk_versions[@]}"; do
    variable=$(jdk_variable "$version")
    # The tests want a later update of 21 beside that early one.
    if [[ $version == 21 ]]; then unwanted=21.0.2; else unwanted=; fi
    home=$(find_jdk "$version" "$unwanted") ||
      leave_out "the tests on JDK $version, which this distribution lacks (set $variable, or install micromamba)"
    environment+=("$variable=$home")
  done
}

find_pythons() {
  local version variable program
  for version in "${python_versions[@]}"; do
    variable=$(python_variable "$version")
    program=$(find_python "$version") ||
      leave_out "the tests on Python $version (set $variable, or install micromamba)"
    environment+=("$variable=$program")
  done
}

# end_to_end CTEST OPTION...
end_to_end() {
  "${privileged[@]}" env "${environment[@]}" PINTRACE_TEST_CLASSES="$scratch/classes" \
    ctest --test-dir "$scratch" --output-on-failure --no-tests=error "$@"
}

build_with_sanitizers() {
  local sanitizers folder
  for sanitizers in "${sanitizer_sets[@]}"; do
    folder=$build/sanitize-${sanitizers%,*}
    # The instrumented code draws false warnings from GCC. The other builds report the true ones.
    configure "$folder" -DPINTRACE_BUILD_TRACER=ON -DCMAKE_BUILD_TYPE=Debug -DPINTRACE_WERROR=OFF \
      "-DCMAKE_CXX_FLAGS=-Og -fsanitize=$sanitizers -fno-sanitize-recover=all"
    compile "$folder" "${sanitized_tests[@]}"
  done
}

run_with_sanitizers() {
  local sanitizers program
  for program in "${sanitized_tests[@]}"; do
    for sanitizers in "${sanitizer_sets[@]}"; do
      start_job "$program-$sanitizers" env "${environment[@]}" TSAN_OPTIONS=halt_on_error=1 RC_PARAMS=seed=1 \
        "$build/sanitize-${sanitizers%,*}/bin/$program" --gtest_brief=1
    done
    for sanitizers in "${sanitizer_sets[@]}"; do
      announce "$program with -fsanitize=$sanitizers"
      finish_job "$program-$sanitizers"
    done
  done
}

in_x86_guests() {
  "$root/scripts/test-guest.sh" 6.1 "$root/tests/e2e/production/guest/under-systemd.sh" "$build/bin"
  "$root/scripts/test-guest.sh" 6.12
}

# The end-to-end tests need root.
privileged=()
if ((EUID != 0)); then
  if command -v sudo >/dev/null; then privileged=(sudo); else leave_out "the tests that need root, for lack of sudo"; fi
fi

"$root/scripts/install-deps.sh" test
scratch=$(mktemp -d)
trap 'stop_jobs; "${privileged[@]}" rm -rf "$scratch"' EXIT
# They run from a copy of their list, so that root's log files do not end up in the build folder.
chmod a+rx "$scratch"
echo "subdirs(\"$build/tests/e2e\")" >"$scratch/CTestTestfile.cmake"

announce "Building"
configure "$build" -DBUILD_TESTING=ON
start_job build compile "$build"
"$root/scripts/install-npm.sh"
"$root/scripts/install-prometheus.sh"
find_jdks
find_pythons
finish_job build
if $full; then
  # The end-to-end tests then run on the static binary, as it is shipped.
  tar --extract --file "$("$root/scripts/release.sh" "$(uname -m)")" --directory "$scratch" --strip-components 2 \
    --wildcards '*/bin/pintrace'
  environment+=("PINTRACE_UNDER_TEST=$scratch/pintrace")
fi
start_job sanitizer-builds at_low_priority build_with_sanitizers

announce "Tests that need no root"
env "${environment[@]}" ctest --test-dir "$build" --output-on-failure --no-tests=error --label-exclude e2e_tests \
  --parallel "$(nproc)"

announce "End-to-end tests"
end_to_end --exclude-regex "Soak\\.$($full || echo "|$long_matrices")" --parallel $(($(nproc) + 1))

announce "Building with the sanitizers"
finish_job sanitizer-builds
run_with_sanitizers

if $full; then
  start_job build-types at_low_priority "$root/scripts/test-build-types.sh" --build-only
  announce "Soaks"
  end_to_end --tests-regex 'Soak\.' --parallel $(($(nproc) + 1))

  # An emulator leaves a core to other work.
  start_job x86-guests in_x86_guests
  announce "The release, its image and manifest, and a build from a git URL"
  "$root/scripts/test-release.sh"
  announce "Repeats of the runtime's tests"
  "$build/bin/runtime_tests" --gtest_brief=1 --gtest_repeat=30
  announce "The unit under systemd on Linux 6.1, and a short set on 6.12"
  finish_job x86-guests

  install_packages qemu-system-arm
  start_job aarch64 "$root/scripts/test-guest.sh" aarch64
  announce "Fuzzers"
  "$root/scripts/fuzz.sh" all 60
  announce "aarch64"
  finish_job aarch64

  announce "Every build type, with GCC and Clang"
  finish_job build-types
  "$root/scripts/test-build-types.sh"
fi

announce "Passed"
for part in "${left_out[@]}"; do echo "Skipped: $part."; done
