#!/usr/bin/env bash
# Runs tests/fuzz/TARGET_fuzzer.cpp under libFuzzer, ASan and UBSan. Fails at the first finding.
#   fuzz.sh TARGET SECONDS
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

targets=$(basename --suffix _fuzzer.cpp "$root"/tests/fuzz/*_fuzzer.cpp | paste --serial --delimiters '|')
[[ $# == 2 && $1 =~ ^($targets)$ && $2 =~ ^[1-9][0-9]*$ ]] || fail "usage: fuzz.sh $targets SECONDS"
target=$1

"$root/scripts/install-deps.sh" test
folder=$build/fuzz
configure "$folder" -DBUILD_TESTING=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_COMPILER=clang++-16 -DPINTRACE_WERROR=OFF \
  "-DCMAKE_CXX_FLAGS=-w -O1 -g1 -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
compile "$folder" "${target}_fuzzer"

# shellcheck source=/dev/null
[[ ! -e $root/tests/fuzz/${target}_setup.sh ]] || source "$root/tests/fuzz/${target}_setup.sh"

# What it learns is kept for the next run.
corpus=$cache/fuzz/$target
mkdir -p "$corpus"
seeds=("$corpus")
[[ ! -d $root/tests/fuzz/${target}_seeds ]] || seeds+=("$root/tests/fuzz/${target}_seeds")
"$folder/bin/${target}_fuzzer" -max_total_time="$2" -timeout=30 -print_final_stats=1 \
  -artifact_prefix="$folder/$target-" "${seeds[@]}"
