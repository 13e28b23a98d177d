#!/usr/bin/env bash
# Builds pintrace, starts an example service that pins in several ways, and traces it for three seconds.
#   demo.sh [java]     with java, the service runs on an unmodified JVM
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

case ${1:-} in
  '') example=("$build/bin/pinning_service") ;;
  java)
    jdk=$(find_jdk 21 || find_jdk 25) || fail "no JDK 21 or 25; set JAVA21_HOME, or install micromamba"
    example=("$jdk/bin/java" "$root/examples/PinningService.java")
    ;;
  *) fail "usage: demo.sh [java]" ;;
esac
"$root/scripts/install-deps.sh"
if [[ -f $build/CMakeCache.txt ]]; then configure "$build"; else configure "$build" -DBUILD_TESTING=OFF; fi
compile "$build" pintrace pinning_service

exec 3< <(exec "${example[@]}")
service=$!
trap 'kill "$service"' EXIT
read -r <&3 # it prints a line once it is serving

printf '\n$ sudo pintrace -p %s -d 3s\n' "$service"
as_root "$build/bin/pintrace" -p "$service" -d 3s
