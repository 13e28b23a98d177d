# shellcheck shell=bash disable=SC2034,SC2154 # it shares its variables with bench.sh
# What tracing costs a saturated server with an event loop. wrk, the server and the tracer share the CPUs.

all_parts=(netty aiohttp uvloop)
rounds=15

prepare() {
  jdk=$(find_jdk 21) || fail "JDK 21 is missing; set JAVA21_HOME, or install micromamba"
  configure "$build" -DBUILD_TESTING=ON
  compile "$build" pintrace
  jars=$(paste -sd: "$root/tests/e2e/java/netty/libraries.txt")
  "$jdk/bin/javac" -cp "$jars" -d "$scratch" "$root/tests/e2e/java/netty/WebServer.java"
}

traced_rate() {
  exec 4< <(as_root "$bin/pintrace" -p "$server" -d 2.2s -o "$scratch/events.txt" 2>&1)
  read -r <&4
  requests_per_second "$url" 2s
  grep -q 'nothing lost' <&4 || fail "pintrace did not trace the server"
}

# rate_row LABEL FILE: the file has a rate and an untraced one on each line.
rate_row() {
  cut -d ' ' -f 1 "$2" >"$scratch/rates"
  echo "| $1 | $(median "$scratch/rates") | $(awk '{ print $1 / $2 }' "$2" | sort -g | awk '{ value[NR] = $1 } END {
    printf "%.3f | %.3f to %.3f", value[int((NR + 1) / 2)], value[int(NR / 4) + 1], value[NR - int(NR / 4)] }') |"
}

# compare LABEL WARM-UP COMMAND...: each traced run is set against the mean of the untraced ones around it.
compare() {
  local round before traced after
  start_server "${@:3}"
  requests_per_second "$url" "$2" >/dev/null
  after=$(requests_per_second "$url" 2s)
  : >"$scratch/untraced"
  for ((round = 0; round < rounds; round++)); do
    before=$after
    traced=$(traced_rate)
    after=$(requests_per_second "$url" 2s)
    echo "$after" >>"$scratch/untraced"
    echo "$traced $(((${before%.*} + ${after%.*}) / 2))"
  done >"$scratch/traced"
  stop_server
  echo "| $1 | Requests a second | To untraced | Middle half |"
  echo "|---|--:|--:|--:|"
  echo "| untraced | $(median "$scratch/untraced") | | |"
  rate_row pintrace "$scratch/traced"
}

# python_server LABEL LOOP
python_server() {
  local round command=(/usr/bin/python3 -B "$root/tests/e2e/python/web_server.py" "$2")
  compare "$1" 2s "${command[@]}"
  start_server env PYTHONASYNCIODEBUG=1 "${command[@]}"
  for ((round = 0; round < 4; round++)); do
    echo "$(requests_per_second "$url" 2s) $(median "$scratch/untraced")"
  done >"$scratch/debug"
  stop_server
  rate_row "asyncio's debug mode" "$scratch/debug"
}

netty() { compare "Netty's HTTP codec" 20s "$jdk/bin/java" -cp "$scratch:$jars" WebServer; }
aiohttp() { python_server aiohttp own; }
uvloop() { python_server "aiohttp on uvloop" uvloop; }
