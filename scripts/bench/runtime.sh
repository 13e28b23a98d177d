# shellcheck shell=bash disable=SC2034,SC2154 # it shares its variables with bench.sh
# green beside Boost.Fiber, Go and JDK 25.

all_parts=(switching memory http probes)
rounds=3

prepare() {
  jdk=$(find_jdk 25) || fail "JDK 25 is missing; set JAVA25_HOME, or install micromamba"
  configure "$build" -DPINTRACE_BUILD_BENCHMARKS=ON
  compile "$build" runtime_benchmarks
  go build -o "$bin/go_bench" "$root/tests/bench/go/runtime_bench.go"
  go build -o "$bin/go_http_server" "$root/tests/bench/go/http_server.go"
  "$jdk/bin/javac" -d "$scratch" "$root/tests/bench/RuntimeBench.java"
}

# The contestants take turns, so that a slow spell of the machine hits them all, and each one's best sample counts.
switching_row() {
  local row=$1 carriers=$2 round
  rm -f "$scratch"/*.ns
  for ((round = 0; round < rounds; round++)); do
    "$bin/green_bench" "$row" "$carriers" >>"$scratch/green.ns"
    "$bin/fiber_bench" "$row" "$carriers" >>"$scratch/fiber.ns"
    "$bin/go_bench" "$row" "$carriers" >>"$scratch/go.ns"
    "$jdk/bin/java" -cp "$scratch" RuntimeBench "$row" "$carriers" >>"$scratch/jdk.ns"
    [[ $row != handoff ]] || "$jdk/bin/java" -cp "$scratch" RuntimeBench lock "$carriers" >>"$scratch/lock.ns"
  done
  local ours fiber go java
  ours=$(best "$scratch/green.ns") fiber=$(best "$scratch/fiber.ns")
  go=$(best "$scratch/go.ns") java=$(best "$scratch/jdk.ns")
  [[ $row != handoff ]] || java=$(least "$java" "$(best "$scratch/lock.ns")")
  echo "| $row | $carriers | $ours | $fiber | $go | $java | $(ratio "$ours" "$(least "$fiber" "$go" "$java")") |"
}

switching() {
  echo "| ns per operation | Carriers | green | Boost.Fiber | Go | JDK 25 | green / fastest peer |"
  echo "|---|--:|--:|--:|--:|--:|--:|"
  local row carriers
  for row in yield serial batch handoff; do
    for carriers in 1 2; do switching_row "$row" "$carriers"; done
  done
  "$bin/switch_bench" green 1 10000000 >"$scratch/green.ns"
  "$bin/switch_bench" boost 1 10000000 >"$scratch/boost.ns"
  echo
  echo "A bare context switch: $(best "$scratch/green.ns") ns; Boost.Context's: $(best "$scratch/boost.ns") ns."
}

memory() {
  local resident tables
  read -r resident tables < <("$bin/green_bench" parked 2 1000000)
  echo "1,000,000 parked threads: $resident resident bytes each, and $tables bytes of page tables."
}

# load PROGRAM CARRIERS
load() {
  start_server "$bin/$1" 0 "$2"
  requests_per_second "$url" 3s
  stop_server
}

http() {
  echo "| Requests per second | Carriers | green | Go | green / Go |"
  echo "|---|--:|--:|--:|--:|"
  local carriers round ours go
  for carriers in 1 2; do
    rm -f "$scratch"/*.rps
    for ((round = 0; round < 5; round++)); do
      load http_server "$carriers" >>"$scratch/green.rps"
      load go_http_server "$carriers" >>"$scratch/go.rps"
    done
    ours=$(median "$scratch/green.rps") go=$(median "$scratch/go.rps")
    echo "| wrk, 64 connections | $carriers | $ours | $go | $(ratio "$ours" "$go") |"
  done
}

instructions() {
  valgrind --tool=callgrind --callgrind-out-file="$scratch/callgrind.out" "$bin/$1" "$2" 1 32000 >/dev/null 2>&1
  awk '/^summary:/ { print $2 }' "$scratch/callgrind.out"
}

probes() {
  echo "| Instructions | With probes | Without | Ratio |"
  echo "|---|--:|--:|--:|"
  local row with without
  for row in yield serial batch handoff; do
    with=$(instructions green_bench "$row") without=$(instructions green_bench_without_probes "$row")
    echo "| $row | $with | $without | $(ratio "$with" "$without" 4) |"
  done
}
