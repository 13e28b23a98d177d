#!/usr/bin/env bash
# Makes the README's pictures, docs/top.png and docs/page.png, from real runs.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

((EUID == 0)) || fail "run this as root"
"$root/scripts/install-deps.sh" test
"$root/scripts/install-npm.sh"
jdk21=$(find_jdk 21) || fail "JDK 21 is missing; set JAVA21_HOME, or install micromamba"
jdk25=$(find_jdk 25) || fail "JDK 25 is missing; set JAVA25_HOME, or install micromamba"
configure "$build" -DBUILD_TESTING=ON
compile "$build" pintrace pinning_service http_server java_natives

scratch=$(mktemp -d)
terminal=(tmux -u -f /dev/null -S "$scratch/tmux")
pids=()
trap 'kill "${pids[@]}"; "${terminal[@]}" kill-server; rm -rf "$scratch"' EXIT

# start NAME COMMAND...: waits for its first line.
start() {
  "${@:2}" >"$scratch/$1" 2>/dev/null < <(sleep 120) &
  pids+=($!)
  until [[ -s $scratch/$1 ]]; do kill -0 $! && sleep 0.1; done
}

"$jdk21/bin/javac" -d "$scratch" "$root"/{examples/PinningService,tests/e2e/java/Support}.java
"$jdk25/bin/javac" -d "$scratch" -cp "$scratch" "$root"/tests/e2e/java/{Incidents,Jams}.java
options=(-cp "$scratch" -Djdk.virtualThreadScheduler.parallelism=2 "-Dnatives=$build/tests/e2e/libjava_natives.so")
start pinning "$jdk21/bin/java" "${options[@]}" PinningService
start deadlock "$jdk25/bin/java" "${options[@]}" Incidents monitors
start pool "$jdk25/bin/java" "${options[@]}" Jams second-borrow virtual
start lock "$jdk25/bin/java" "${options[@]}" Jams turns virtual
start green "$build/bin/http_server" 0 2
start python /usr/bin/python3 -B "$root/tests/e2e/python/web_server.py" aiohttp
start load sh -c "echo; exec wrk -t1 -c4 -d2m $(grep -o 'http.*' "$scratch/python")/slow"

targets=$(IFS=, && echo "${pids[*]:0:6}")
"${terminal[@]}" new-session -d -x 124 -y 16 "env -u NO_COLOR $build/bin/pintrace top -p $targets"
# The page names the host.
# shellcheck disable=SC2016 # the inner shell expands them
unshare --uts sh -c 'hostname app1 && exec "$@"' sh "$build/bin/pintrace" record -p "${pids[0]}" -d 8s -o "$scratch/app.rec"
"${terminal[@]}" capture-pane -p -e >"$scratch/top.txt"
(cd "$scratch" && "$build/bin/pintrace" report app.rec -o page.html)
NODE_PATH=$build/node_modules node "$root/scripts/pictures.js" "$scratch" "$root/docs"
