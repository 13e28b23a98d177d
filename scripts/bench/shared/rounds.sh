# shellcheck shell=bash disable=SC2034,SC2154 # it shares its variables with bench.sh
# Paired rounds and their figures. A shared machine's speed drifts by more than a tracer costs, so work is measured
# against a gauge that takes turns with it on the same CPU. Each part has a fixed number of rounds.

rounds=${PINTRACE_BENCH_ROUNDS:-9}

# These take a file with a number on each line.
median() { sort -g "$1" | awk -v digits="${2:-0}" '{ value[NR] = $1 } END { printf "%." digits "f\n", (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2 }'; }
best() { sort -g "$1" | awk 'NR == 1 { printf "%.0f\n", $1 }'; }
range() { sort -g "$1" | awk 'NR == 1 { low = $1 } END { printf "%.0f to %.0f\n", low, $1 }'; }

# spread FILE DIGITS: the median, and the middle half.
spread() {
  sort -g "$1" | awk -v digits="$2" -v middle="$(median "$1" "$2")" '{ value[NR] = $1 } END {
    printf "%s (%." digits "f to %." digits "f)\n", middle, value[int(NR / 4) + 1], value[NR - int(NR / 4)] }'
}

# paired OURS THEIRS [DIGITS]: the spread of the ratios of two files of the scratch folder, round by round.
paired() {
  paste "$scratch/$1" "$scratch/$2" | awk '{ print $1 / $2 }' >"$scratch/ratios"
  spread "$scratch/ratios" "${3:-2}"
}

ratio() { awk -v ours="$1" -v theirs="$2" -v digits="${3:-2}" 'BEGIN { printf "%." digits "f", ours / theirs }'; }

# talk_to NAME COMMAND...: starts a program on CPU 0 that prints its pid, and then answers each line with a line.
declare -A inputs=() outputs=()
talk_to() {
  local input output
  mkfifo "$scratch/to" "$scratch/from"
  taskset --cpu-list 0 "${@:2}" <"$scratch/to" >"$scratch/from" &
  exec {input}>"$scratch/to" {output}<"$scratch/from"
  rm "$scratch/to" "$scratch/from"
  inputs[$1]=$input outputs[$1]=$output
  read -r answer <&"$output"
}

# ask NAME NUMBER: sets answer.
ask() {
  echo "$2" >&"${inputs[$1]}"
  read -r answer <&"${outputs[$1]}"
}

# start_workload COMMAND...: for one that is asked for so many waits, and answers with the nanoseconds for each. As a
# batch job, so that waking a thread never preempts, and each turn is a wait.
start_workload() {
  rm -f "$scratch"/*.{time,added,gauge}
  [[ -v inputs[gauge] ]] || talk_to gauge "$bin/speed_gauge"
  talk_to workload chrt --batch 0 "$@"
  server=$answer
}

# pace: prints the time of a wait in rounds of the gauge, as the median of 15 runs that take turns with it.
pace() {
  local run before wait
  ask gauge 500
  for ((run = 0; run < 15; run++)); do
    before=$answer
    ask workload 2000
    wait=$answer
    ask gauge 500
    echo "$answer" >>"$scratch/all.gauge"
    echo $((2000000 * wait / (before + answer)))e-6
  done >"$scratch/paces"
  median "$scratch/paces" 6
}

# pace_under NAME TOOL PID THRESHOLD_NS: adds one round to NAME.time and to NAME.added, between two untraced paces.
pace_under() {
  local before traced after
  before=$(pace)
  attach "${@:2}"
  ask workload 4000 # so that it has loaded its symbols
  traced=$(pace)
  detach
  after=$(pace)
  echo "$traced" >>"$scratch/$1.time"
  echo "$before $traced $after" | awk '{ print $2 - ($1 + $3) / 2 }' >>"$scratch/$1.added"
  printf '%s\n' "$before" "$after" >>"$scratch/alone.time"
}

# in_ns FILE: its median, at the fastest that the machine has been.
in_ns() { awk -v rounds="$(median "$scratch/$1" 6)" -v ns="$(best "$scratch/all.gauge")" 'BEGIN { printf "%.0f", rounds * ns }'; }

# cpu_ns PID: of the threads that it has now.
cpu_ns() { { cat "/proc/$1"/task/*/schedstat 2>/dev/null || true; } | awk '{ sum += $1 } END { printf "%.0f\n", sum }'; }
