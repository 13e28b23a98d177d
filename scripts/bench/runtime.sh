# shellcheck shell=bash disable=SC2034,SC2154 # it shares its variables with bench.sh
# green beside Boost.Fiber, Go and JDK 25.

all_parts=(switching memory http probes)

# The newest peers are conda-forge's. Without micromamba, they are the distribution's.
prepare() {
  local boost=()
  jdk=$(need_jdk 25)
  if install_from_conda_forge go go-nocgo=1.26; then PATH=$cache/go/bin:$PATH; fi
  if install_from_conda_forge boost libboost-devel=1.91; then
    boost=(-DBoost_ROOT="$cache/boost" "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined")
  fi
  configure "$build/peers" -DPINTRACE_BUILD_BENCHMARKS=ON -DPINTRACE_BUILD_TRACER=OFF -DBUILD_TESTING=OFF "${boost[@]}"
  compile "$build/peers" runtime_benchmarks
  bin=$build/peers/bin
  go build -o "$bin/go_bench" "$root/tests/bench/go/runtime_bench.go"
  go build -o "$bin/go_http_server" "$root/tests/bench/go/http_server.go"
  "$jdk/bin/javac" -d "$scratch" "$root/tests/bench/RuntimeBench.java"
}

# sample NAME COMMAND...: adds its best sample to NAME.ns.
sample() { best <("${@:2}") >>"$scratch/$1.ns"; }

# The contestants take turns, and in each round green is set against whichever peer was fastest.
switching_row() {
  local row=$1 carriers=$2 round name
  rm -f "$scratch"/*.ns
  for ((round = 0; round < 5; round++)); do
    sample jdk java_samples "$row" "$carriers"
    sample go "$bin/go_bench" "$row" "$carriers"
    sample green "$bin/green_bench" "$row" "$carriers"
    sample fiber "$bin/fiber_bench" "$row" "$carriers"
  done
  paste "$scratch"/{fiber,go,jdk}.ns | awk '{ least = $1 < $2 ? $1 : $2; print least < $3 ? least : $3 }' >"$scratch/fastest.ns"
  echo "| $row | $carriers | $(for name in green fiber go jdk; do printf '%s | ' "$(median "$scratch/$name.ns")"; done)$(paired green.ns fastest.ns) |"
}

java_samples() {
  "$jdk/bin/java" -cp "$scratch" RuntimeBench "$1" "$2"
  [[ $1 != handoff ]] || "$jdk/bin/java" -cp "$scratch" RuntimeBench lock "$2"
}

switching() {
  echo "| ns per operation | Carriers | green | Boost.Fiber $("$bin/fiber_bench" version 0) | Go $(go env GOVERSION | tr -d go) | JDK 25 | green / fastest peer |"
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
  run_wrk "$url/" 3s | cut -d ' ' -f 2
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
    echo "| wrk, 64 connections | $carriers | $ours | $go | $(paired green.rps go.rps) |"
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
