# shellcheck shell=bash disable=SC2034,SC2154 # it shares its variables with bench.sh
# What pintrace adds to the waits of a JVM, on JDK 21.
all_parts=(handoff deep shown durations)

prepare() {
  jdk=$(need_jdk 21)
  prepare_tracers java_natives
  "$jdk/bin/javac" -d "$scratch" "$root"/tests/bench/{Wait,Duration}Bench.java "$root/tests/e2e/java/Support.java"
  java=("$jdk/bin/java" -XX:+UseG1GC -cp "$scratch")
}

# Two JVMs take turns at being traced, since no two run at quite the same speed.
handoff() {
  local round first second
  start_workload "${java[@]}" WaitBench platform 0
  talk_to neighbour chrt --batch 0 "${java[@]}" WaitBench platform 0
  neighbour=$answer
  for ((round = 0; round < rounds; round++)); do
    first=$(compare_with_neighbour "$server")
    second=$(compare_with_neighbour "$neighbour")
    awk -v first="$first" -v second="$second" 'BEGIN { print sqrt(first / second) }' >>"$scratch/handoff.time"
  done
  stop_server
  echo "A hand-off between platform threads, in a traced JVM to one beside it: $(spread "$scratch/handoff.time" 3)."
}

# compare_with_neighbour TRACED_PID: prints the workload's time to the neighbour's.
compare_with_neighbour() {
  local run own
  attach pintrace "$1" 20000000
  for ((run = 0; run < 40; run++)); do
    ask workload 2000
    own=$answer
    ask neighbour 2000
    echo $((1000000 * own / answer))e-6
  done >"$scratch/turns"
  detach
  median "$scratch/turns" 6
}

deep() {
  local round tool
  start_workload "${java[@]}" WaitBench pinned 200
  for ((round = 0; round < rounds; round++)); do
    for tool in hooks pintrace; do pace_under "$tool" "$tool" "$server" 20000000; done
  done
  stop_server
  echo "A pin of $(in_ns alone.time) ns, 200 frames deep and under the threshold: pintrace adds $(in_ns pintrace.added) ns," \
    "and empty hooks $(in_ns hooks.added). Its time to that under empty hooks: $(paired pintrace.time hooks.time)."
}

shown() {
  local round
  start_workload "${java[@]}" WaitBench pinned 0
  for ((round = 0; round < rounds; round++)); do pace_under shown pintrace "$server" 0; done
  for ((round = 0; round < 5; round++)); do flood_once pintrace '^{"type":"pinned"'; done
  stop_server
  awk -v ns="$(best "$scratch/all.gauge")" '{ print $1 * ns / 1000 }' "$scratch/shown.added" >"$scratch/shown.us"
  echo "A shown pin adds $(spread "$scratch/shown.us" 1) us. Of five times 100,000 at full speed, $(lost_in_floods) are lost, $(spread "$scratch/pintrace.rate" 0)" \
    "are written a second, and the tracer takes $(spread "$scratch/pintrace.cpu" 1) us for each."
}

durations() {
  "$bin/pintrace" -f json -o "$scratch/pins.json" -- "${java[@]}" "-Dnatives=$build/tests/e2e/libjava_natives.so" DurationBench \
    >"$scratch/jfr.txt" 2>/dev/null
  jq --raw-output 'select(.thread) | "OURS \(.thread.name) \(.duration_ns)"' "$scratch/pins.json" |
    awk '$1 == "OURS" { ours[$2] = $3 } $1 == "JFR" && $2 ~ /^pin/ { print ($3 - ours[$2]) / 1000 }' - "$scratch/jfr.txt" >"$scratch/gaps.us"
  echo "JFR's duration less pintrace's, over $(wc -l <"$scratch/gaps.us") pins: median $(median "$scratch/gaps.us") us," \
    "range $(range "$scratch/gaps.us") us."
}
