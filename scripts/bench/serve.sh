# shellcheck shell=bash disable=SC2034,SC2154 # it shares its variables with bench.sh
# What watching a host costs: while it is idle, and while processes come and go. SOAK_SECONDS sets the length of the
# second part (default: 1200).

all_parts=(idle soak)

prepare() {
  local version
  soak_seconds=${SOAK_SECONDS:-1200}
  [[ $soak_seconds =~ ^[1-9][0-9]*$ ]] || fail "SOAK_SECONDS must be a whole number of seconds, such as 1200"
  for version in 21 25; do jdks[version]=$(need_jdk "$version"); done
  configure "$build" -DBUILD_TESTING=ON
  compile "$build" pintrace pinning_service scenarios stalling
  "${jdks[21]}/bin/javac" -d "$scratch" "$root"/{examples/PinningService,tests/bench/SmallServer}.java
}

cpu_ticks() { awk '{ sub(/.*\) /, ""); print $12 + $13 }' "/proc/$1/stat"; }
resident_mib() { awk '/^VmRSS/ { printf "%.1f", $2 / 1024 }' "/proc/$1/status"; }

# idle_row LABEL PID: for two minutes, after every process has had its first looks. Prometheus scrapes every 15 s.
idle_row() {
  local step ticks memory=()
  sleep 20
  ticks=$(cpu_ticks "$2")
  for ((step = 0; step < 8; step++)); do
    ((step % 4 != 0)) || memory+=("$(resident_mib "$2")")
    [[ $1 != serve ]] || curl --silent --fail --noproxy '*' --output "$scratch/metrics" "$url/metrics"
    sleep 15
  done
  echo "| \`$1\` | $(ratio $(($(cpu_ticks "$2") - ticks)) "$(($(getconf CLK_TCK) * 120))e-2")% | ${memory[0]} |" \
    "${memory[1]} | $(resident_mib "$2") |"
}

# Both watch at once, and each is charged its own time.
idle() {
  local count terminal=(as_root tmux -f /dev/null -S "$scratch/tmux")
  jvms=()
  trap 'kill "${jvms[@]}"; rm -rf "$scratch"' EXIT
  for ((count = 0; count < 30; count++)); do
    start_server "${jdks[count % 2 ? 21 : 25]}/bin/java" -Xmx64m -cp "$scratch" SmallServer
    jvms+=("$server")
    curl --silent --fail --noproxy '*' "$url/" >/dev/null
  done
  start_serve
  trap 'kill "${jvms[@]}"; as_root kill "$tracer"; as_root tmux -S "$scratch/tmux" kill-server; rm -rf "$scratch"' EXIT
  "${terminal[@]}" new-session -d -x 120 -y 40 "exec $bin/pintrace top"
  echo "| Over 30 idle JVMs | Of a core | Resident MiB | A minute later | Two minutes later |"
  echo "|---|--:|--:|--:|--:|"
  idle_row top "$("${terminal[@]}" display-message -p '#{pane_pid}')" >"$scratch/top" &
  idle_row serve "$tracer"
  wait $!
  cat "$scratch/top"
  (($(grep --count 'verdict="healthy",' "$scratch/metrics") >= 30)) || fail "serve did not judge every JVM"
  "${terminal[@]}" capture-pane -p | grep -q '3[0-9] healthy' || fail "top did not judge every JVM"
  "${terminal[@]}" kill-server
  stop_serve
  kill "${jvms[@]}"
  server=
}

# start_serve OPTION...: sets tracer and url.
start_serve() {
  # shellcheck disable=SC2016 # the inner shell prints its own pid, which pintrace then has
  exec 4< <(as_root sh -c 'echo $$ && exec "$@" 2>&1' sh "$bin/pintrace" serve -a --listen 127.0.0.1:0 "$@")
  read -r tracer <&4
  url=$(sed --unbuffered --quiet --regexp-extended 's|^pintrace: serving (http://[^/]+)/.*|\1|p; T; q' <&4)
  [[ -n $url ]] || fail "pintrace serve did not start; run pintrace doctor"
  cat <&4 >/dev/null &
  log_reader=$!
}

stop_serve() {
  as_root kill "$tracer"
  wait "$log_reader"
  trap 'rm -rf "$scratch"' EXIT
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
    "$(metric stalls_total) | $(resident_mib "$tracer") |" \
    "$(as_root ls "/proc/$tracer/fd" | wc -l) | $(grep --count '^pintrace' "$scratch/metrics") |"
}

soak() {
  local rounds=0 label end
  start_serve --threshold 0 --record "$scratch/pins.rec" --max-size 1MiB --dump-dir "$scratch/dumps" --max-dumps 10
  trap 'as_root kill "$tracer"; rm -rf "$scratch"' EXIT

  echo "| \`serve -a\` | Seconds | Processes | Events | Lost | Stalls | Resident MiB | Descriptors | Series |"
  echo "|---|--:|--:|--:|--:|--:|--:|--:|--:|"
  started=$SECONDS
  # The start is after a twentieth, when every kind of process has been seen.
  for label in start:1 middle:10 end:20; do
    end=$((started + soak_seconds * ${label#*:} / 20))
    while soak_round && ((++rounds && SECONDS < end)); do :; done
    soak_row "${label%:*}" "$rounds"
  done
  stop_serve
}
