# shellcheck shell=bash
# passes PROGRAM TEST...: a test that has been renamed must not drop out unnoticed.
passes() {
  local program=$1 IFS=:
  shift
  "./$program" --gtest_filter="$*" | tee "$TMPDIR/results"
  for test in "$@"; do
    grep --quiet "OK \] $test " "$TMPDIR/results" || { echo "$program has no test $test" && return 1; }
  done
}
