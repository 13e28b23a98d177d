# shellcheck shell=bash disable=SC2034,SC2154 # it shares its variables with bench.sh
# pintrace beside Java Flight Recorder, on JDK 21.

all_parts=(service durations flood)

prepare() {
  jdk=$(find_jdk 21) || fail "JDK 21 is missing; set JAVA21_HOME, or install micromamba"
  configure "$build" -DBUILD_TESTING=ON
  compile "$build" pintrace java_natives
  "$jdk/bin/javac" -d "$scratch" "$root/tests/bench/JvmBench.java" "$root/tests/e2e/java/Support.java"
  workload=("$jdk/bin/java" -cp "$scratch" -Dsun.net.httpserver.nodelay=true
    "-Dnatives=$build/tests/e2e/libjava_natives.so" JvmBench)
}

milliseconds() { date +%s%3N; }

service_round() {
  local url=$1 start
  requests_per_second "$url" 3s >>"$scratch/alone.rps"

  start=$(milliseconds)
  exec 4< <(as_root "$bin/pintrace" -p "$server" -d 3.2s -o "$scratch/pins.txt" 2>&1)
  read -r <&4
  echo $(($(milliseconds) - start)) >>"$scratch/pintrace.ms"
  requests_per_second "$url" 3s >>"$scratch/pintrace.rps"
  grep -q 'events of 20ms or more.*nothing lost' <&4 || fail "pintrace did not see the pins"

  start=$(milliseconds)
  "$jdk/bin/jcmd" "$server" JFR.start name=pins settings=none +jdk.VirtualThreadPinned#enabled=true \
    +jdk.VirtualThreadPinned#threshold=20ms +jdk.VirtualThreadPinned#stackTrace=true >/dev/null
  echo $(($(milliseconds) - start)) >>"$scratch/jfr.ms"
  requests_per_second "$url" 3s >>"$scratch/jfr.rps"
  "$jdk/bin/jcmd" "$server" JFR.stop name=pins >/dev/null
}

service() {
  local round tool alone
  start_server "${workload[@]}" serve
  requests_per_second "$url" 12s >/dev/null # for the JIT compiler
  for ((round = 0; round < 5; round++)); do service_round "$url"; done
  stop_server
  alone=$(median "$scratch/alone.rps")
  echo "| HTTP service, 1% of requests pinning | Requests per second | Range | Ratio | Attach, ms |"
  echo "|---|--:|--:|--:|--:|"
  echo "| untraced | $alone | $(range "$scratch/alone.rps") | | |"
  for tool in pintrace jfr; do
    echo "| ${tool/jfr/JFR} | $(median "$scratch/$tool.rps") | $(range "$scratch/$tool.rps") |" \
      "$(ratio "$(median "$scratch/$tool.rps")" "$alone" 3) | $(median "$scratch/$tool.ms") |"
  done
}

durations() {
  as_root "$bin/pintrace" -f json -o "$scratch/pins.json" -- "${workload[@]}" durations >"$scratch/jfr.txt" 2>/dev/null
  jq --raw-output 'select(.thread) | "OURS \(.thread.name) \(.duration_ns)"' "$scratch/pins.json" |
    awk '$1 == "OURS" { ours[$2] = $3 } $1 == "JFR" && $2 ~ /^pin/ { print ($3 - ours[$2]) / 1000 }' - "$scratch/jfr.txt" >"$scratch/gaps.us"
  echo "JFR's duration less pintrace's, over $(wc -l <"$scratch/gaps.us") pins: median $(median "$scratch/gaps.us") us," \
    "range $(range "$scratch/gaps.us") us."
}

# flood_row LABEL THREADS COMMAND...: the command runs the workload.
flood_row() {
  local label=$1 threads=$2 rate counts=
  shift 2
  as_root rm -f "$scratch/flood.json"
  rate=$("$@" "${workload[@]}" loop "$threads" 2>/dev/null)
  [[ ! -e $scratch/flood.json ]] || counts=$(tail -n 1 "$scratch/flood.json" | jq --raw-output '"\(.events) shown, \(.lost) lost"')
  echo "| $label | $threads | $rate | $(ratio $((threads * 1000000)) "$rate" 0) | $counts |"
}

flood() {
  local tracer=("$bin/pintrace" -f json -o "$scratch/flood.json")
  echo "| A loop of the shortest pins | Threads | Pins per second | us for each | Events |"
  echo "|---|--:|--:|--:|---|"
  flood_row untraced 1 env
  flood_row "under the threshold" 1 as_root "${tracer[@]}" --
  flood_row "under the threshold, copied early as before Linux 6.16" 1 as_root env PINTRACE_COPY_EARLY=1 "${tracer[@]}" --
  flood_row "all decoded and written" 1 as_root "${tracer[@]}" --threshold 0 --
  flood_row "all decoded and written" 2 as_root "${tracer[@]}" --threshold 0 --
}
