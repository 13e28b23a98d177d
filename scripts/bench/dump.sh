# shellcheck shell=bash disable=SC2034,SC2154 # it shares its variables with bench.sh
# pintrace dump on a crowd of threads that wait for one lock, on a usual service, and on many sockets; on a JVM, beside
# jcmd's dump.
all_parts=(crowd service sockets)

prepare() {
  configure "$build" -DBUILD_TESTING=ON
  compile "$build" pintrace incidents java_natives
}

# measure NAME COMMAND...: prints the median seconds and MiB of five runs, as two cells.
measure() {
  local name=$1 run seconds kib
  shift
  rm -f "$scratch/$name".{ms,mib}
  for run in 1 2 3 4 5; do
    as_root /usr/bin/time --quiet --format '%e %M' --output "$scratch/time" "$@" >"$scratch/$name.out" || (($? == 1))
    read -r seconds kib <"$scratch/time"
    awk -v seconds="$seconds" 'BEGIN { print seconds * 1000 }' >>"$scratch/$name.ms"
    echo $((kib / 1024)) >>"$scratch/$name.mib"
  done
  echo "$(median "$scratch/$name.ms") | $(median "$scratch/$name.mib")"
}

# time_jcmd JDK: prints the milliseconds of a thread dump of the server.
time_jcmd() { measure jcmd "$1/bin/jcmd" "$server" Thread.dump_to_file -overwrite "$scratch/threads.txt" | cut -d ' ' -f 1; }

# measure_crowd FORMAT COUNT
measure_crowd() {
  measure "$1" "$bin/pintrace" dump -p "$server" -f "$1"
  if [[ $1 == json ]]; then
    jq --exit-status "(.waits | length) > $2 and any(.groups[]; .count == $2 and .blame)" "$scratch/json.out" >/dev/null
  else
    grep --quiet "^ *$2  wait" "$scratch/text.out"
  fi || fail "the dump misses some threads"
}

# crowd_row LABEL JDK COMMAND...
crowd_row() {
  local label=$1 jdk=$2 text json million peer=
  shift 2
  start_waiting "$@" sleeper 100000
  text=$(measure_crowd text 100000)
  json=$(measure_crowd json 100000)
  [[ -z $jdk ]] || peer=$(time_jcmd "$jdk")
  stop_server
  start_waiting "$@" sleeper 1000000
  million=$(measure_crowd text 1000000)
  stop_server
  echo "| $label | $text | $json | $peer | ${peer:+$(ratio "${text%% *}" "$peer")} | $million |" \
    "$(ratio "${million%% *}" "${text%% *}" 1) |"
}

crowd() {
  local version jdk
  echo "| 100,000 waiting threads | Text, ms | MiB | JSON, ms | MiB | jcmd, ms | Text / jcmd | A million, ms | MiB | To 100,000 |"
  echo "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|"
  crowd_row green "" "$bin/incidents"
  for version in 21 25; do
    jdk=$(need_jdk "$version")
    "$jdk/bin/javac" --enable-preview --source "$version" -d "$scratch/$version" "$root"/tests/e2e/java/{Incidents,Support}.java 2>/dev/null
    crowd_row "JDK $version" "$jdk" "$jdk/bin/java" --enable-preview --enable-native-access=ALL-UNNAMED -cp "$scratch/$version" \
      "-Dnatives=$build/tests/e2e/libjava_natives.so" -Djdk.virtualThreadScheduler.parallelism=2 Incidents
  done
}

# service_row VERSION PATH CONNECTIONS
service_row() {
  local jdk ours peer
  jdk=$(need_jdk "$1")
  start_tomcat "$jdk/bin/java"
  start_job clients wrk --threads 1 --connections "$3" --duration 2m "$url$2"
  sleep 5 # to load its classes
  ours=$(measure json "$bin/pintrace" dump -p "$server" -f json)
  peer=$(time_jcmd "$jdk")
  kill "${job_pids[clients]}"
  stop_server
  echo "| JDK $1, \`$2\` | $(jq --raw-output '"\(.verdict) | \(.threads)"' "$scratch/json.out") | $ours | $peer |"
}

service() {
  echo "| Tomcat under load | Verdict | Threads | ms | MiB | jcmd, ms |"
  echo "|---|---|--:|--:|--:|--:|"
  service_row 25 /quiet 2
  service_row 21 /seats 32
  service_row 25 /seats 32
  service_row 25 /refund 32
}

# measure_sockets COUNT
measure_sockets() {
  start_waiting /usr/bin/python3 -B "$root/scripts/bench/shared/many_sockets.py" "$1"
  sleep 1 # for the last ACKs
  measure json "$bin/pintrace" dump -p "$server" -f json
  stop_server
}

# Where the hard limit on descriptors is lower, it measures as many as that allows.
sockets() {
  local count=100000 room few many
  room=$(($(ulimit -Hn) - 100))
  ((count <= room)) || count=$room
  few=$(measure_sockets 2)
  many=$(measure_sockets "$count")
  echo "| Sockets | ms | MiB | With 2 sockets, ms | MiB | Added, ms |"
  echo "|--:|--:|--:|--:|--:|--:|"
  echo "| $count | $many | $few | $((${many%% *} - ${few%% *})) |"
}
