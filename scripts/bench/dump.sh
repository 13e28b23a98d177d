# shellcheck shell=bash disable=SC2034,SC2154 # it shares its variables with bench.sh
# pintrace dump on 100,000 threads that wait for one lock, and on a JVM beside jcmd's thread dump.
all_parts=(crowd)

prepare() {
  configure "$build" -DBUILD_TESTING=ON
  compile "$build" pintrace incidents java_natives
}

# measure NAME COMMAND...: prints the median seconds and MiB of five runs, as two cells.
measure() {
  local name=$1 run seconds kib
  shift
  for run in 1 2 3 4 5; do
    as_root /usr/bin/time --quiet --format '%e %M' --output "$scratch/time" "$@" >"$scratch/$name.out" || (($? == 1))
    read -r seconds kib <"$scratch/time"
    awk -v seconds="$seconds" 'BEGIN { print seconds * 1000 }' >>"$scratch/$name.ms"
    echo $((kib / 1024)) >>"$scratch/$name.mib"
  done
  echo "$(median "$scratch/$name.ms") | $(median "$scratch/$name.mib")"
}

# crowd_row LABEL JDK COMMAND...
crowd_row() {
  local label=$1 jdk=$2 text json peer=
  shift 2
  rm -f "$scratch"/*.ms "$scratch"/*.mib "$scratch/input"
  mkfifo "$scratch/input"
  exec 3< <(exec "$@" sleeper 100000 <>"$scratch/input")
  server=$!
  read -r <&3
  text=$(measure text "$bin/pintrace" dump -p "$server")
  json=$(measure json "$bin/pintrace" dump -p "$server" -f json)
  [[ $(jq '.waits | length' "$scratch/json.out") == 100002 ]] || fail "the dump misses some threads"
  [[ -z $jdk ]] || peer=$(measure jcmd "$jdk/bin/jcmd" "$server" Thread.dump_to_file -overwrite "$scratch/threads.txt")
  stop_server
  peer=${peer%% *}
  echo "| $label | $text | $json | $peer | ${peer:+$(ratio "${text%% *}" "$peer")} |"
}

crowd() {
  local version jdk
  echo "| 100,000 waiting threads | Text, ms | MiB | JSON, ms | MiB | jcmd, ms | Text / jcmd |"
  echo "|---|--:|--:|--:|--:|--:|--:|"
  crowd_row green "" "$bin/incidents"
  for version in 21 25; do
    jdk=$(find_jdk "$version") || fail "JDK $version is missing; set JAVA${version}_HOME, or install micromamba"
    "$jdk/bin/javac" --enable-preview --source "$version" -d "$scratch/$version" "$root"/tests/e2e/java/{Incidents,Support}.java 2>/dev/null
    crowd_row "JDK $version" "$jdk" "$jdk/bin/java" --enable-preview --enable-native-access=ALL-UNNAMED -cp "$scratch/$version" \
      "-Dnatives=$build/tests/e2e/libjava_natives.so" -Djdk.virtualThreadScheduler.parallelism=2 Incidents
  done
}
