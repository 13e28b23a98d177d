# shellcheck shell=bash disable=SC2034,SC2154 # it shares its variables with bench.sh
# `pintrace serve -a` while processes come and go. SOAK_SECONDS sets the length (default: 1200).

all_parts=(soak)

prepare() {
  local version
  soak_seconds=${SOAK_SECONDS:-1200}
  [[ $soak_seconds =~ ^[1-9][0-9]*$ ]] || fail "SOAK_SECONDS must be a whole number of seconds, such as 1200"
  for version in 21 25; do
    jdks[version]=$(find_jdk "$version") ||
      fail "JDK $version is missing; set JAVA${version}_HOME, or install micromamba"
  done
  configure "$build" -DBUILD_TESTING=ON
  compile "$build" pintrace pinning_service scenarios stalling
  "${jdks[21]}/bin/javac" -d "$scratch" "$root/examples/PinningService.java"
}

# Five processes: a green service, a burst of pins, a stall and two Java services. Then a scrape of each route.
soak_round() {
  local version visitors=()
  # A copy is a file that the tracer has never seen, as after each deployment.
  cp "$bin/pinning_service" "$scratch/service"
  "$scratch/service" 2 >/dev/null &
  visitors+=($!)
  { echo && sleep 2; } | "$bin/stalling" >/dev/null &
  visitors+=($!)
  { sleep 0.5 && echo; } | "$bin/scenarios" many 2000 >/dev/null &
  visitors+=($!)
  for version in 21 25; do
    timeout 3 "${jdks[version]}/bin/java" -Xmx64m -cp "$scratch" PinningService >/dev/null &
    visitors+=($!)
  done
  sleep 1.5
  curl --silent --fail --noproxy '*' "$url/metrics" "$url/debug/pprof/pins" >/dev/null || fail "serve does not answer"
  wait "${visitors[@]}" || true # timeout gives 124
  rm "$scratch/service"
}

metric() {
  awk -v name="pintrace_$1" '$1 == name || index($1, name "{") == 1 { sum += $NF } END { print sum + 0 }' "$scratch/metrics"
}

# soak_row LABEL ROUNDS: after a pause, since the tracer keeps a file's probes for 30 s after its last process.
soak_row() {
  sleep 45
  curl --silent --fail --noproxy '*' --output "$scratch/metrics" "$url/metrics"
  echo "| $1 | $((SECONDS - started)) | $(($2 * 5)) | $(metric events_total) | $(metric events_lost_total) |" \
    "$(metric stalls_total) | $(ratio "$(awk '/^VmRSS/ { print $2 }' "/proc/$tracer/status")" 1024 1) |" \
    "$(as_root ls "/proc/$tracer/fd" | wc -l) | $(grep --count '^pintrace' "$scratch/metrics") |"
}

soak() {
  local rounds=0 label end
  # shellcheck disable=SC2016 # the inner shell prints its own pid, which pintrace then has
  exec 4< <(as_root sh -c 'echo $$ && exec "$@" 2>&1' sh "$bin/pintrace" serve -a --listen 127.0.0.1:0 --threshold 0 \
    --record "$scratch/pins.rec" --max-size 1MiB --dump-dir "$scratch/dumps" --max-dumps 10)
  read -r tracer <&4
  trap 'as_root kill "$tracer"; rm -rf "$scratch"' EXIT
  url=$(sed --unbuffered --quiet --regexp-extended 's|^pintrace: serving (http://[^/]+)/.*|\1|p; T; q' <&4)
  [[ -n $url ]] || fail "pintrace serve did not start; run pintrace doctor"
  cat <&4 >/dev/null &
  local log_reader=$!

  echo "| \`serve -a\` | Seconds | Processes | Events | Lost | Stalls | Resident MiB | Descriptors | Series |"
  echo "|---|--:|--:|--:|--:|--:|--:|--:|--:|"
  started=$SECONDS
  # The start is after a twentieth, when every kind of process has been seen.
  for label in start:1 middle:10 end:20; do
    end=$((started + soak_seconds * ${label#*:} / 20))
    while soak_round && ((++rounds && SECONDS < end)); do :; done
    soak_row "${label%:*}" "$rounds"
  done
  as_root kill "$tracer"
  wait "$log_reader"
  trap 'rm -rf "$scratch"' EXIT
}
