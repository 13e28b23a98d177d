#!/usr/bin/env bash
# Runs tests/fuzz/TARGET_fuzzer.cpp under libFuzzer, ASan and UBSan. Fails at the first finding.
#   fuzz.sh TARGET SECONDS     the target "all" runs them side by side
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

mapfile -t targets < <(basename --suffix _fuzzer.cpp "$root"/tests/fuzz/*_fuzzer.cpp)
choices=$(printf '%s|' "${targets[@]}")all
[[ $# == 2 && $1 =~ ^($choices)$ && $2 =~ ^[1-9][0-9]*$ ]] || fail "usage: fuzz.sh $choices SECONDS"
[[ $1 == all ]] || targets=("$1")
seconds=$2

"$root/scripts/install-deps.sh" test
folder=$build/fuzz
configure "$folder" -DBUILD_TESTING=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_COMPILER="$(find_clang clang++)" \
  -DPINTRACE_WERROR=OFF \
  "-DCMAKE_CXX_FLAGS=-w -O1 -g1 -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
compile "$folder" "${targets[@]/%/_fuzzer}"

for target in "${targets[@]}"; do
  # shellcheck source=/dev/null
  [[ ! -e $root/tests/fuzz/${target}_setup.sh ]] || source "$root/tests/fuzz/${target}_setup.sh"
done

trap stop_jobs EXIT
for target in "${targets[@]}"; do
  # What it learns is kept for the next run.
  corpus=$cache/fuzz/$target
  mkdir -p "$corpus"
  seeds=("$corpus")
  [[ ! -d $root/tests/fuzz/${target}_seeds ]] || seeds+=("$root/tests/fuzz/${target}_seeds")
  start_job "$target" "$folder/bin/${target}_fuzzer" -max_total_time="$seconds" -timeout=30 -print_final_stats=1 \
    -artifact_prefix="$folder/$target-" "${seeds[@]}"
done
for target in "${targets[@]}"; do
  announce "The fuzzer of $target"
  finish_job "$target"
done
