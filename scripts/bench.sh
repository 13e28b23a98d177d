#!/usr/bin/env bash
# Measures us beside our peers, in one run, and prints Markdown tables. Run it on an idle machine.
#   bench.sh runtime [switching] [memory] [http] [probes]     default: all parts
#   bench.sh jvm [service] [durations] [flood]
#   bench.sh loops [netty] [aiohttp] [uvloop]
#   bench.sh dump [crowd] [service]
#   bench.sh recording [size] [report]
#   bench.sh tracer [pins] [flood] [start] [http] [bystander]
#   bench.sh serve [idle] [soak]
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# shellcheck source=bench/runtime.sh
case ${1:-} in
  runtime | jvm | loops | dump | recording | tracer | serve) source "$root/scripts/bench/$1.sh" ;;
  *) fail "usage: bench.sh runtime|jvm|loops|dump|recording|tracer|serve [PART...]" ;;
esac
shift
parts=("${@:-${all_parts[@]}}")
for part in "${parts[@]}"; do
  [[ " ${all_parts[*]} " == *" $part "* ]] || fail "unknown part '$part'; choose from ${all_parts[*]}"
done

bin=$build/bin
scratch=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$scratch"' EXIT

# These take a file with a number on each line.
median() { sort -g "$1" | awk '{ value[NR] = $1 } END { printf "%.0f\n", value[int((NR + 1) / 2)] }'; }
best() { sort -g "$1" | awk 'NR == 1 { printf "%.0f\n", $1 }'; }
range() { sort -g "$1" | awk 'NR == 1 { low = $1 } END { printf "%.0f to %.0f\n", low, $1 }'; }

ratio() { awk -v ours="$1" -v theirs="$2" -v digits="${3:-2}" 'BEGIN { printf "%." digits "f", ours / theirs }'; }
least() { printf '%s\n' "$@" | sort -g | sed -n 1p; }

# start_server COMMAND...: sets server and url.
start_server() {
  exec 3< <(exec "$@")
  server=$!
  read -r _ _ url <&3
}

stop_server() {
  kill "$server"
  wait "$server" || true
  server=
}

# requests_per_second URL DURATION [WRK OPTION...]
requests_per_second() {
  wrk --threads 1 --connections 64 --duration "$2" "${@:3}" "$1/" >"$scratch/wrk.txt"
  ! grep -E 'Non-2xx|Socket errors' "$scratch/wrk.txt" >&2 || fail "the server failed some requests"
  awk '/^Requests\/sec/ { print $2 }' "$scratch/wrk.txt"
}

{
  "$root/scripts/install-deps.sh" test bench
  prepare
} >&2
for part in "${parts[@]}"; do
  "$part"
  echo
done
