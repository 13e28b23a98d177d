# shellcheck shell=bash disable=SC2034,SC2154 # it shares its variables with bench.sh
# The CPU time for each request of a saturated service, with the tracer's own. A service's speed drifts by far more than
# a tracer costs, so two copies of it share CPU 0, and take turns at being traced. All else has CPU 1.
all_parts=(green tomcat21 tomcat25 netty aiohttp)
rounds=${PINTRACE_BENCH_ROUNDS:-7}

# As on a machine of two CPUs, where a JVM has two carriers and its usual collector.
java_options=(-XX:ActiveProcessorCount=2 -XX:+UseG1GC)

# The hooks slow the untraced copy too, so what they cost is measured first.
prepare() {
  local round
  prepare_tracers http_server pin_bench
  start_workload "$bin/pin_bench"
  for ((round = 0; round < 5; round++)); do pace_under hooks hooks "$server" 0; done
  stop_server
  hook_ns=$(in_ns hooks.added)
}

switches() { { cat "/proc/$1"/task/*/schedstat 2>/dev/null || true; } | awk '{ sum += $3 } END { printf "%.0f\n", sum }'; }

# load_both DURATION: sets requests, with the count for each copy.
load_both() {
  local other
  exec {other}< <(run_wrk "${urls[1]}" "$1")
  read -r 'requests[0]' _ < <(run_wrk "${urls[0]}" "$1")
  read -r 'requests[1]' _ <&"$other"
  exec {other}<&-
}

counters() { echo "$(cpu_ns "${pids[$1]}") $(cpu_ns "${pids[1 - $1]}") $(cpu_ns "${tracer:-none}") $(switches "${pids[1 - $1]}") ${EPOCHREALTIME/./}"; }

# measure_round TRACED: prints the traced copy's CPU for a request to the other's, the shares of the tracer's process and
# of the hooks, the other's microseconds for a request, and how busy their CPU was.
measure_round() {
  local before
  before=$(counters "$1")
  load_both 2s
  echo "$before $(counters "$1")" | awk -v own="${requests[$1]}" -v other="${requests[1 - $1]}" -v hook="${tracer:+$hook_ns}" '{
    traced = $6 - $1; untraced = $7 - $2
    print traced / own / (untraced / other), ($8 - $3) / (traced + untraced), ($9 - $4) * hook / untraced,
      untraced / other / 1000, (traced + untraced) / ($10 - $5) / 10 }'
}

compilers_ns() {
  local pid task
  for pid in "${pids[@]}"; do
    for task in "/proc/$pid"/task/*; do [[ $(cat "$task/comm" 2>/dev/null) != C[12]\ Compiler* ]] || cat "$task/schedstat"; done
  done | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# Loads both in runs like the measured ones, until their compilers have all but rested for five, or for five minutes.
warm_up() {
  local before quiet=0 limit=$((SECONDS + 300))
  while ((quiet < 5 && SECONDS < limit)); do
    before=$(compilers_ns)
    load_both 2s
    if (($(compilers_ns) - before < 40000000)); then quiet=$((quiet + 1)); else quiet=0; fi
  done
  echo "Warmed up for $((SECONDS + 300 - limit)) s" >&2
}

start_pintrace() { attach pintrace-default "$1"; }
stop_pintrace() { detach; }
start_jfr() { "$jdk/bin/jcmd" "$1" JFR.start name=bench settings=default >/dev/null; }
stop_jfr() { "$jdk/bin/jcmd" "$1" JFR.stop name=bench >/dev/null; }

# rounds_under pintrace|jfr SETTLING: a round is one run with each copy traced, which cancels their own difference.
rounds_under() {
  local traced round
  for traced in 0 1; do
    "start_$1" "${pids[traced]}"
    load_both "$2"
    for ((round = 0; round < rounds; round++)); do measure_round "$traced"; done >"$scratch/runs$traced"
    "stop_$1" "${pids[traced]}"
  done
  paste "$scratch"/runs{0,1} | awk -v to="$scratch/$1" '{
    inside = sqrt($1 * $6) - 1; process = ($2 + $7) / 2; hooks = ($3 + $8) / 2
    print 1 + inside + process + hooks >to ".total"
    print 100 * inside >to ".inside"; print 100 * process >to ".process"; print 100 * hooks >to ".hooks"
    print ($4 + $9) / 2 >to ".us"; print ($5 + $10) / 2 >to ".busy" }'
}

# service_row LABEL PATH START...: the last starts one copy, and sets server and url. jdk is set for a JVM.
service_row() {
  local pid peer=''
  "${@:3}"
  neighbour=$server urls=("$url$2")
  "${@:3}"
  pids=("$neighbour" "$server") urls+=("$url$2")
  # JFR's first start rewrites classes, and compiling those again is no part of its steady cost.
  for pid in ${jdk:+"${pids[@]}"}; do start_jfr "$pid" && stop_jfr "$pid"; done
  warm_up
  for pid in "${pids[@]}"; do taskset --all-tasks --cpu-list --pid 0 "$pid" >/dev/null; done
  (
    taskset --cpu-list --pid 1 "$BASHPID" >/dev/null
    trap 'kill $tracer 2>/dev/null || true' EXIT
    rounds_under pintrace 8s
    [[ -z $jdk ]] || rounds_under jfr 8s
  )
  [[ -z $jdk ]] || peer=$(spread "$scratch/jfr.total" 3)
  stop_server
  echo "| Service | us for a request | CPU busy | With pintrace | In the service | Its own process | Hooks | With JFR |"
  echo "|---|--:|--:|--:|--:|--:|--:|--:|"
  echo "| $1 | $(median "$scratch/pintrace.us") | $(median "$scratch/pintrace.busy")% | $(spread "$scratch/pintrace.total" 3) |" \
    "$(median "$scratch/pintrace.inside" 1)% | $(median "$scratch/pintrace.process" 1)% | $(median "$scratch/pintrace.hooks" 1)% | $peer |"
}

green() { jdk='' service_row "green's example server" / start_server "$bin/http_server" 0 2; }

# tomcat VERSION
tomcat() {
  jdk=$(need_jdk "$1")
  service_row "Tomcat, HikariCP and PostgreSQL, JDK $1" /quiet start_tomcat "$jdk/bin/java" "${java_options[@]}"
}
tomcat21() { tomcat 21; }
tomcat25() { tomcat 25; }

netty() {
  local jars
  jdk=$(need_jdk 21)
  jars=$(paste --serial --delimiters : "$root/tests/e2e/java/netty/libraries.txt")
  "$jdk/bin/javac" -cp "$jars" -d "$scratch" "$root/tests/e2e/java/netty/WebServer.java"
  service_row "Netty's HTTP codec, JDK 21" / start_server "$jdk/bin/java" "${java_options[@]}" -cp "$scratch:$jars" WebServer
}

aiohttp() { jdk='' service_row aiohttp / start_server /usr/bin/python3 -B "$root/tests/e2e/python/web_server.py" own; }
