#!/usr/bin/env bash
# Builds pintrace, starts an example service that pins in several ways, and traces it for three seconds.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

(($# == 0)) || fail "usage: demo.sh"
"$root/scripts/install-deps.sh"
if [[ -f $build/CMakeCache.txt ]]; then configure "$build"; else configure "$build" -DBUILD_TESTING=OFF; fi
compile "$build" pintrace pinning_service

exec 3< <(exec "$build/bin/pinning_service")
service=$!
trap 'kill "$service"' EXIT
read -r <&3 # it prints a line once it is serving

printf '\n$ sudo pintrace -p %s -d 3s\n' "$service"
as_root "$build/bin/pintrace" -p "$service" -d 3s
