# shellcheck shell=bash disable=SC2034,SC2154 # it shares its variables with bench.sh
# pintrace beside bpftrace, offcputime, and empty programs on the same hooks. The workload has CPU 0, the tracer CPU 1.
all_parts=(pins flood start http bystander)
rounds=${PINTRACE_BENCH_ROUNDS:-9}

prepare() {
  ((EUID == 0)) || fail "run this one as root"
  configure "$build" -DPINTRACE_BUILD_BENCHMARKS=ON
  compile "$build" pintrace pin_bench floor_tracer http_server
}

start_workload() {
  mkfifo "$scratch/to" "$scratch/from"
  # As a batch job, so that waking the other thread never preempts, and each turn is a pin.
  chrt --batch 0 taskset --cpu-list 0 "$bin/pin_bench" <"$scratch/to" >"$scratch/from" &
  exec 5>"$scratch/to" 6<"$scratch/from"
  rm "$scratch/to" "$scratch/from"
  read -r server <&6
}

# make_pins COUNT: prints the nanoseconds for each.
make_pins() {
  local each
  echo "$1" >&5
  read -r each <&6
  echo "$each"
}

# tracer_command TOOL PID THRESHOLD_NS
tracer_command() {
  local script=pins.bt
  case $1 in
    pintrace) command=("$bin/pintrace" -f json -p "$2" --threshold "$3ns") ;;
    floor) command=("$bin/floor_tracer" "$build/tests/bench/floor.bpf.o" "$2") ;;
    offcputime) command=(stdbuf -oL offcputime -p "$2") ;;
    bpftrace*)
      [[ $1 == bpftrace ]] || script=pins_from_both_probes.bt
      sed "s|usdt:\*|usdt:$(readlink "/proc/$2/exe")|" "$root/tests/bench/$script" >"$scratch/pins.bt"
      command=(env BPFTRACE_CACHE_USER_SYMBOLS=1 BPFTRACE_PERF_RB_PAGES=4096 bpftrace -p "$2" "$scratch/pins.bt" "$3")
      ;;
  esac
}

# attach TOOL PID THRESHOLD_NS: sets tracer, and attach_us. Each tool gets a tracefs, which only bpftrace needs.
attach() {
  local command start
  tracer_command "$@"
  : >"$scratch/out"
  # shellcheck disable=SC2016 # the inner shell expands them
  unshare --mount bash -c 'mount -t tracefs none /sys/kernel/tracing && echo "${EPOCHREALTIME/./}" >"$0" && exec "$@"' \
    "$scratch/started" taskset --cpu-list 1 "${command[@]}" >>"$scratch/out" 2>&1 &
  tracer=$!
  if [[ $1 == offcputime ]]; then # it says nothing
    until [[ -n $(find "/proc/$tracer/fd" -lname '*bpf*link*' 2>/dev/null) ]]; do sleep 0.002; done
  else
    until grep -q tracing "$scratch/out"; do
      kill -0 "$tracer" || fail "$1 did not attach: $(cat "$scratch/out")"
      sleep 0.002
    done
  fi
  read -r start <"$scratch/started"
  attach_us=$((${EPOCHREALTIME/./} - start))
}

detach() {
  kill -KILL "$tracer"
  wait "$tracer" 2>/dev/null || true
}

# pace NAME: adds fifteen runs, each longer than the time between two of pintrace's reads of its rings.
pace() {
  local run
  for ((run = 0; run < 15; run++)); do make_pins 2000; done | tee --append "$scratch/$1.ns" >"$scratch/latest"
}

# sample_under NAME TOOL PID THRESHOLD_NS
sample_under() {
  local before after
  pace alone
  before=$(best "$scratch/latest")
  attach "$2" "$3" "$4"
  pace "$1"
  ! grep -qE '^Lost [0-9]+ events' "$scratch/out" || fail "$2 lost events"
  detach
  pace alone
  after=$(best "$scratch/latest")
  echo $((before > after ? before : after)) >>"$scratch/$1.around"
}

# The machine's speed drifts by more than a tracer adds, so each contestant's best run counts. That is fair only once
# each has had a turn at full speed, as the untraced runs on both sides of it show.
all_had_full_speed() {
  local file
  for file in "$scratch"/*.around; do (($(best "$file") * 100 <= $(in_all alone) * 105)) || return 1; done
}

needs_round() {
  ((round < 5 * rounds)) || fail "the machine's speed is too unsteady; try again when it is idle"
  ((round < rounds)) || ! all_had_full_speed
}

in_all() { best "$scratch/$1.ns"; }
added() { echo $(($(in_all "$1") - $(in_all alone))); }
beside() { echo "$(added "$2") ($(ratio "$(added "$1")" "$(added "$2")"))"; }

pins() {
  local round=0 tool
  rm -f "$scratch"/*.{ns,around}
  start_workload
  while needs_round && ((++round)); do
    for tool in floor pintrace bpftrace bpftrace-both offcputime; do sample_under "$tool" "$tool" "$server" 20000000; done
    for tool in pintrace bpftrace bpftrace-both; do sample_under "$tool-shown" "$tool" "$server" 0; done
  done
  stop_server
  echo "| ns added to a pin of $(in_all alone) ns (pintrace / that) | pintrace | Floor | bpftrace | bpftrace, both probes | offcputime |"
  echo "|---|--:|--:|--:|--:|--:|"
  echo "| under the threshold | $(added pintrace) | $(beside pintrace floor) | $(beside pintrace bpftrace) |" \
    "$(beside pintrace bpftrace-both) | $(beside pintrace offcputime) |"
  echo "| shown with its stack | $(added pintrace-shown) | | $(beside pintrace-shown bpftrace-shown) |" \
    "$(beside pintrace-shown bpftrace-both-shown) | |"
}

# flood_once TOOL PATTERN: adds the events a second, from the first pin until the last has been written.
flood_once() {
  local start size written
  attach "$1" "$server" 0
  make_pins 1000 >/dev/null # so that the symbols are loaded
  sleep 1
  : >"$scratch/out"
  start=${EPOCHREALTIME/./}
  make_pins 100000 >/dev/null
  until [[ ${size:-} == $(stat --format %s "$scratch/out") ]]; do
    size=$(stat --format %s "$scratch/out")
    sleep 0.5
  done
  written=$(stat --format %.6Y "$scratch/out")
  echo $(($(grep -c "$2" "$scratch/out") * 1000000 / (${written/./} - start))) >>"$scratch/$1.rate"
  kill -TERM "$tracer"
  [[ $1 == bpftrace ]] && detach || wait "$tracer" || true
  ! grep -qE '^Lost [0-9]+ events|"lost":[1-9]' "$scratch/out" || fail "$1 lost events"
}

flood() {
  local round
  start_workload
  for ((round = 0; round < 3; round++)); do
    flood_once pintrace '^{"type":"pinned"'
    flood_once bpftrace '^pin '
  done
  stop_server
  echo "| 100,000 pins at full speed, none lost | pintrace | bpftrace | Ratio |"
  echo "|---|--:|--:|--:|"
  echo "| events a second, named and written | $(median "$scratch/pintrace.rate") | $(median "$scratch/bpftrace.rate") |" \
    "$(ratio "$(median "$scratch/pintrace.rate")" "$(median "$scratch/bpftrace.rate")") |"
}

start() {
  local round tool
  start_workload
  for ((round = 0; round < rounds; round++)); do
    for tool in pintrace bpftrace offcputime; do
      attach "$tool" "$server" 0
      echo $((attach_us / 1000)) >>"$scratch/$tool.ms"
      make_pins 100 >/dev/null
      sleep 0.5
      awk '/^VmHWM/ { print $2 / 1024 }' "/proc/$tracer/status" >>"$scratch/$tool.mib"
      detach
    done
  done
  stop_server
  echo "| | pintrace | bpftrace | offcputime | To bpftrace |"
  echo "|---|--:|--:|--:|--:|"
  start_row "ms to attach" ms
  start_row "peak resident MiB, after 100 events" mib
}

start_row() {
  echo "| $1 | $(median "$scratch/pintrace.$2") | $(median "$scratch/bpftrace.$2") | $(median "$scratch/offcputime.$2") |" \
    "$(ratio "$(median "$scratch/pintrace.$2")" "$(median "$scratch/bpftrace.$2")") |"
}

mixed_requests_per_second() {
  echo 'n = 0 request = function() n = n + 1 return wrk.format("GET", n % 100 == 0 and "/pin" or "/") end' >"$scratch/mix.lua"
  requests_per_second "$url" 2s --script "$scratch/mix.lua"
}

http() {
  local carriers round
  echo "| Example HTTP server, 1% of requests pinning | Untraced requests a second | Range | Traced | Range | Ratio |"
  echo "|---|--:|--:|--:|--:|--:|"
  for carriers in 2 8; do
    rm -f "$scratch"/*.rps
    start_server "$bin/http_server" 0 "$carriers"
    for ((round = 0; round < rounds; round++)); do
      mixed_requests_per_second >>"$scratch/alone.rps"
      attach pintrace "$server" 20000000
      mixed_requests_per_second >>"$scratch/traced.rps"
      grep -q '"type":"pinned"' "$scratch/out" || fail "pintrace did not see the pins"
      detach
    done
    stop_server
    echo "| $carriers carriers | $(median "$scratch/alone.rps") | $(range "$scratch/alone.rps") | $(median "$scratch/traced.rps") |" \
      "$(range "$scratch/traced.rps") | $(ratio "$(median "$scratch/traced.rps")" "$(median "$scratch/alone.rps")" 3) |"
  done
}

# The tracers watch an idle server, while the workload goes untraced.
bystander() {
  local round=0 tool idle
  rm -f "$scratch"/*.{ns,around}
  start_server "$bin/http_server" 0 2
  idle=$server
  start_workload
  while needs_round && ((++round)); do
    for tool in floor pintrace bpftrace; do sample_under "$tool" "$tool" "$idle" 20000000; done
  done
  stop_server
  server=$idle
  stop_server
  echo "| A context switch of an untraced process | No tracer | pintrace | Floor | bpftrace | To the floor |"
  echo "|---|--:|--:|--:|--:|--:|"
  echo "| ns in all | $(in_all alone) | $(in_all pintrace) | $(in_all floor) |" \
    "$(in_all bpftrace) | $(ratio "$(in_all pintrace)" "$(in_all floor)") |"
  echo "| ns added | | $(added pintrace) | $(added floor) | $(added bpftrace) | $(ratio "$(added pintrace)" "$(added floor)") |"
}
