#!/usr/bin/env bash
# Builds and runs the tests: all of them in a normal build, then the runtime's under the sanitizers.
#   test.sh [--full]     --full adds the soaks, the fuzzers and a run under systemd, and repeats the runtime's tests
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

case ${1:-} in
  '') selection=(--exclude-regex '^Soak\.') repeats=1 ;;
  --full) selection=() repeats=30 ;;
  *) fail "usage: test.sh [--full]" ;;
esac

"$root/scripts/install-deps.sh" test
"$root/scripts/install-npm.sh"
"$root/scripts/install-prometheus.sh"
configure "$build" -DBUILD_TESTING=ON
compile "$build"

# JDK 17 is there to be refused.
environment=("CI=${CI:-}")
for version in 17 21 25; do
  home=$(find_jdk "$version") ||
    echo "No JDK $version, so the JVM tests will be skipped. Set JAVA${version}_HOME, or install micromamba." >&2
  environment+=("JAVA${version}_HOME=$home")
done

# The end-to-end tests need root. Without it they say that they were skipped, or under CI=true, fail.
privileged=()
if ((EUID != 0)) && command -v sudo >/dev/null; then privileged=(sudo); fi
ctest --test-dir "$build" --output-on-failure --label-exclude e2e_tests --parallel "$(nproc)"
# From a copy of the test list, so that root's log files do not end up in the build folder.
logs=$(mktemp -d)
trap '"${privileged[@]}" rm -rf "$logs"' EXIT
chmod a+rx "$logs"
environment+=("PINTRACE_TEST_CLASSES=$logs/classes")
echo "subdirs(\"$build/tests/e2e\")" >"$logs/CTestTestfile.cmake"
"${privileged[@]}" env "${environment[@]}" ctest --test-dir "$logs" --output-on-failure --no-tests=error "${selection[@]}"

for sanitizers in address,undefined thread; do
  folder=$build/sanitize-${sanitizers%,*}
  configure "$folder" -DPINTRACE_BUILD_TRACER=OFF -DCMAKE_BUILD_TYPE=None \
    "-DCMAKE_CXX_FLAGS=-O1 -g1 -fsanitize=$sanitizers -fno-sanitize-recover=all"
  compile "$folder" runtime_tests
  echo "The runtime's tests with -fsanitize=$sanitizers"
  TSAN_OPTIONS=halt_on_error=1 "$folder/bin/runtime_tests" --gtest_brief=1
done
if ((repeats > 1)); then
  for target in recording green hotspot; do "$root/scripts/fuzz.sh" "$target" 60; done
  "$root/scripts/test-old-kernel.sh" "$root/tests/e2e/production/guest/under-systemd.sh" "$build/bin"
  "$build/bin/runtime_tests" --gtest_brief=1 --gtest_repeat="$repeats"
fi
