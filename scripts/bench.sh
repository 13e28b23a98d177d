#!/usr/bin/env bash
# Measures us beside our peers, in one run, and prints Markdown tables. Run it on an idle machine.
#   bench.sh runtime [switching] [memory] [http] [probes]     default: all parts
#   bench.sh tracer [pins] [flood] [start] [bystander]
#   bench.sh jvm [handoff] [deep] [shown] [durations]
#   bench.sh services [green] [tomcat21] [tomcat25] [netty] [aiohttp]
#   bench.sh dump [crowd] [service] [sockets]
#   bench.sh recording [size] [report]
#   bench.sh serve [idle] [soak]
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# shellcheck source=bench/shared/rounds.sh
source "$root/scripts/bench/shared/rounds.sh"
# shellcheck source=bench/shared/tracers.sh
source "$root/scripts/bench/shared/tracers.sh"
# shellcheck source=bench/shared/servers.sh
source "$root/scripts/bench/shared/servers.sh"

# shellcheck source=bench/runtime.sh
case ${1:-} in
  runtime | tracer | jvm | services | dump | recording | serve) source "$root/scripts/bench/$1.sh" ;;
  *) fail "usage: bench.sh runtime|tracer|jvm|services|dump|recording|serve [PART...]" ;;
esac
shift
parts=("${@:-${all_parts[@]}}")
for part in "${parts[@]}"; do
  [[ " ${all_parts[*]} " == *" $part "* ]] || fail "unknown part '$part'; choose from ${all_parts[*]}"
done

bin=$build/bin
scratch=$(mktemp -d)
server=
tracer=
neighbour=
trap 'kill $server $neighbour $tracer 2>/dev/null || true; stop_jobs; stop_database; rm -rf "$scratch"' EXIT

{
  "$root/scripts/install-deps.sh" test bench
  prepare
} >&2
for part in "${parts[@]}"; do
  "$part"
  echo
done
