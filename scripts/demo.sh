#!/usr/bin/env bash
# Builds pintrace, starts an example service that pins in several ways, and traces it for three seconds.
#   demo.sh [java|python]     the service then runs on an unmodified JVM, or on asyncio
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# It uses the build that is there. Otherwise it makes one without optimization, which is quicker, and keeps that
# apart so that nobody packages it.
folder=$build
[[ -f $build/CMakeCache.txt ]] || folder=$build/demo

case ${1:-} in
  '') example=("$folder/bin/pinning_service") ;;
  java)
    jdk=$(installed_jdk 21 || installed_jdk 25 || find_jdk 21) ||
      fail "this needs JDK 21 or 25, and the distribution has neither; set JAVA21_HOME, or install micromamba"
    example=("$jdk/bin/java" "$root/examples/PinningService.java")
    ;;
  python)
    install_packages python3
    example=(/usr/bin/python3 "$root/examples/blocking_service.py")
    ;;
  *) fail "usage: demo.sh [java|python]" ;;
esac
"$root/scripts/install-deps.sh"
# A new compiler's warning is no reason to go without the demo.
[[ $folder == "$build" ]] ||
  configure "$folder" -DCMAKE_BUILD_TYPE=Debug -DBUILD_TESTING=OFF -DPINTRACE_PRECOMPILE=ON -DPINTRACE_WERROR=OFF
compile "$folder" pintrace pinning_service

exec 3< <(exec "${example[@]}")
service=$!
trap 'kill "$service"' EXIT
read -r <&3 # it prints a line once it is serving

printf '\n$ sudo %s -p %s -d 3s\n' "${folder#"$PWD/"}/bin/pintrace" "$service"
as_root "$folder/bin/pintrace" -p "$service" -d 3s
