# shellcheck shell=bash disable=SC2034,SC2154 # it shares its variables with bench.sh
# The size of recordings, and a report beside `jfr view` on the same events.

all_parts=(size report)

prepare() {
  jdk21=$(need_jdk 21)
  jdk25=$(need_jdk 25)
  configure "$build" -DBUILD_TESTING=ON
  compile "$build" pintrace pinning_service http_server scenarios
}

# record NAME OPTION...
record() {
  as_root "$bin/pintrace" record -o "$scratch/$1.rec" "${@:2}" >/dev/null 2>"$scratch/$1.log" </dev/null ||
    fail "$(cat "$scratch/$1.log")"
}

events_in() { "$bin/pintrace" export "$1" -f json | tail -n 1 | jq .events; }

# size_row LABEL NAME
size_row() {
  local file=$scratch/$2.rec events bytes packed_json
  events=$(events_in "$file")
  ((events > 0)) || fail "$1 made no events"
  bytes=$(wc -c <"$file")
  packed_json=$("$bin/pintrace" export "$file" -f json | gzip | wc -c)
  echo "| $1 | $events | $bytes | $(ratio "$bytes" "$events" 1) | $(ratio "$packed_json" "$events" 1) |"
}

size() {
  local recorder
  start_server "$jdk21/bin/java" "$root/examples/PinningService.java"
  record java -p "$server" -d 60s &
  recorder=$!
  record green -- "$bin/pinning_service" 60
  wait "$recorder"
  stop_server

  start_server "$bin/http_server" 0 4
  record http -p "$server" -d 60s &
  recorder=$!
  wrk --threads 1 --connections 8 --duration 60s "$url/pin" >/dev/null
  wait "$recorder"
  stop_server
  echo "| Recorded for a minute | Events | Bytes | Bytes an event | As JSON with gzip |"
  echo "|---|--:|--:|--:|--:|"
  size_row "\`pinning_service\`" green
  size_row "\`PinningService.java\` on JDK 21" java
  size_row "\`http_server\`, 8 connections to \`/pin\`" http
}

# timed NAME COMMAND...: adds to the files of wall time, CPU time and memory.
timed() {
  local seconds user system memory
  /usr/bin/time --format '%e %U %S %M' --output "$scratch/time.txt" "${@:2}" >"$scratch/$1.txt"
  read -r seconds user system memory <"$scratch/time.txt"
  awk "BEGIN { print $seconds * 1000 }" >>"$scratch/$1.ms"
  awk "BEGIN { print ($user + $system) * 1000 }" >>"$scratch/$1.cpu"
  echo $((memory / 1024)) >>"$scratch/$1.mib"
}

# report_row LABEL NAME
report_row() {
  echo "| $1 | $(median "$scratch/$2.ms") | $(range "$scratch/$2.ms") | $(median "$scratch/$2.cpu") |" \
    "$(median "$scratch/$2.mib") | $(ratio "$(median "$scratch/ours.ms")" "$(median "$scratch/$2.ms")") |"
}

report() {
  local file=$scratch/million.rec events round name
  record million --events pinned --threshold 0 --buffer-size 64MiB -- "$bin/scenarios" many 500000
  events=$(events_in "$file")
  ((events == 1000000)) || fail "only $events of a million pins were recorded; run this on an idle machine"
  "$bin/pintrace" export "$file" -f jfr -o "$scratch/million.jfr"
  for ((round = 0; round < 5; round++)); do
    timed ours "$bin/pintrace" report "$file"
    timed jfr21 "$jdk21/bin/jfr" view pinned-threads "$scratch/million.jfr"
    timed jfr25 "$jdk25/bin/jfr" view pinned-threads "$scratch/million.jfr"
  done
  for name in ours jfr21 jfr25; do
    grep -Eq '1,?000,?000' "$scratch/$name.txt" || fail "$name did not count a million pins"
  done
  echo "| A million pins, $(ratio "$(wc -c <"$file")" "$events" 1) bytes each | ms | Range | CPU, ms | Memory, MiB |" \
    "pintrace / this |"
  echo "|---|--:|--:|--:|--:|--:|"
  report_row "\`pintrace report\`" ours
  report_row "\`jfr view pinned-threads\`, JDK 21" jfr21
  report_row "\`jfr view pinned-threads\`, JDK 25" jfr25
}
