# shellcheck shell=bash disable=SC2034,SC2154 # it shares its variables with bench.sh
# Starts and stops pintrace and its peers. A tracer has CPU 1, unless tracer_cpus says otherwise.

prepare_tracers() {
  ((EUID == 0)) || fail "run this one as root"
  configure "$build" -DBUILD_TESTING=ON -DPINTRACE_BUILD_BENCHMARKS=ON
  compile "$build" pintrace floor_tracer speed_gauge "$@"
}

# bpftrace_command SCRIPT PROBE PID THRESHOLD_NS
bpftrace_command() {
  sed "s|usdt:\*|usdt:$(readlink "/proc/$3/exe")|; s|:pin_end|:$2|" "$root/tests/bench/$1" >"$scratch/pins.bt"
  # Without these settings it loses events in a flood.
  command=(env BPFTRACE_CACHE_USER_SYMBOLS=1 BPFTRACE_PERF_RB_PAGES=4096 bpftrace -p "$3" "$scratch/pins.bt" "$4")
}

# tracer_command TOOL PID THRESHOLD_NS: sets command.
tracer_command() {
  case $1 in
    pintrace) command=("$bin/pintrace" -f json -p "$2" --threshold "$3ns") ;;
    pintrace-default) command=("$bin/pintrace" -p "$2") ;;
    hooks) command=("$bin/floor_tracer" "$build/tests/bench/floor.bpf.o") ;;
    hooks-and-probe) command=("$bin/floor_tracer" "$build/tests/bench/floor.bpf.o" "$2") ;;
    offcputime) command=(stdbuf -oL offcputime -p "$2") ;;
    bpftrace) bpftrace_command pins.bt pin_end "$2" "$3" ;;
    bpftrace-plain) bpftrace_command pins.bt pin_end "$2" "$3" && command=(bpftrace "$scratch/pins.bt" "$3") ;;
    bpftrace-count) bpftrace_command count.bt pin_end "$2" "$3" && command=(bpftrace "$scratch/pins.bt") ;;
    bpftrace-notable) bpftrace_command pins.bt notable_pin_end "$2" "$3" ;;
    bpftrace-both) bpftrace_command pins_from_both_probes.bt pin_end "$2" "$3" ;;
  esac
}

has_attached() {
  if [[ $1 == offcputime ]]; then # it says nothing
    [[ -n $(find "/proc/$tracer/fd" -lname '*bpf*link*' 2>/dev/null) ]]
  else
    [[ $(<"$scratch/out") == *tracing* ]]
  fi
}

# attach TOOL PID THRESHOLD_NS: sets tracer, and attach_us. Each tool gets a tracefs, which only bpftrace needs.
attach() {
  local command start limit=$((SECONDS + 60))
  tracer_command "$@"
  : >"$scratch/out"
  [[ -p $scratch/never ]] || mkfifo "$scratch/never"
  # shellcheck disable=SC2016 # the inner shell expands them
  unshare --mount bash -c 'mount -t tracefs none /sys/kernel/tracing && echo "${EPOCHREALTIME/./}" >"$0" && exec "$@"' \
    "$scratch/started" taskset --cpu-list "${tracer_cpus:-1}" "${command[@]}" >>"$scratch/out" 2>&1 &
  tracer=$!
  until has_attached "$1"; do
    if ! kill -0 "$tracer" || ((SECONDS > limit)); then fail "$1 did not attach: $(<"$scratch/out")"; fi
    read -r -t 0.002 <>"$scratch/never" || true # a sleep that starts no process
  done
  read -r start <"$scratch/started"
  attach_us=$((${EPOCHREALTIME/./} - start))
}

detach() {
  ! grep -qE '^Lost [0-9]+ events' "$scratch/out" || fail "bpftrace lost events"
  kill -KILL "$tracer"
  wait "$tracer" 2>/dev/null || true
  tracer=
}

# flood_once TOOL PATTERN: has the workload make 100,000 waits that are all shown. Adds to TOOL.rate the events a second,
# from the first wait until the last has been written, and to TOOL.cpu the tracer's microseconds for each. What pintrace
# has lost goes to pintrace.lost.
flood_once() {
  local start size='' written events cpu
  attach "$1" "$server" 0
  ask workload 1000 # so that the symbols are loaded
  sleep 1
  : >"$scratch/out"
  cpu=$(cpu_ns "$tracer") start=${EPOCHREALTIME/./}
  ask workload 100000
  until [[ $size == $(stat --format %s "$scratch/out") ]]; do
    size=$(stat --format %s "$scratch/out")
    sleep 0.5
  done
  written=$(stat --format %.6Y "$scratch/out") cpu=$(($(cpu_ns "$tracer") - cpu))
  events=$(grep -c "$2" "$scratch/out")
  echo $((events * 1000000 / (${written/./} - start))) >>"$scratch/$1.rate"
  echo $((cpu / events))e-3 >>"$scratch/$1.cpu"
  [[ $1 == pintrace ]] || { detach && return; }
  kill -TERM "$tracer"
  wait "$tracer"
  tracer=
  grep '^{"type":"summary"' "$scratch/out" | jq .lost >>"$scratch/pintrace.lost"
}

lost_in_floods() { awk '{ sum += $1 } END { print sum }' "$scratch/pintrace.lost"; }
