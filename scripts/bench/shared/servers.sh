# shellcheck shell=bash disable=SC2034,SC2154 # it shares its variables with bench.sh
# Starts and stops the programs that are measured. Each function that starts one sets server to its pid.

need_jdk() { find_jdk "$1" || fail "JDK $1 is missing; set JAVA$1_HOME, or install micromamba"; }

# start_server COMMAND...: for one that prints its address. It sets url.
start_server() {
  exec 3< <(exec "$@")
  server=$!
  read -r _ _ url <&3
}

# start_waiting COMMAND...: for a program that runs until its input ends. It sets server and first_line.
start_waiting() {
  [[ -p $scratch/input ]] || mkfifo "$scratch/input"
  exec 3< <(exec "$@" <>"$scratch/input")
  server=$!
  read -r first_line <&3
}

stop_server() {
  kill "$server" ${neighbour:+"$neighbour"}
  wait "$server" ${neighbour:+"$neighbour"} || true
  server='' neighbour=''
}

# run_wrk URL DURATION: prints the count of the requests, and how many that is a second.
run_wrk() {
  wrk --threads 1 --connections 64 --timeout 20s --duration "$2" "$1" | awk '
    /Non-2xx|Socket errors/ { print "the server failed some requests:" $0 >"/dev/stderr"; exit 1 }
    / requests in / { count = $1 }
    /^Requests\/sec/ { print count, $2 }'
}

# database COMMAND...: PostgreSQL refuses to run as root.
database() {
  local programs=(/usr/lib/postgresql/*/bin)
  as_root taskset --cpu-list 1 setpriv --reuid=nobody --regid=nogroup --clear-groups env --chdir=/ "${programs[-1]}/$1" \
    --pgdata "$scratch/database/data" "${@:2}" >/dev/null
}

start_database() {
  chmod a+x "$scratch"
  mkdir --mode a+rwx "$scratch/database"
  database initdb --no-sync --auth=trust --username=tickets
  database pg_ctl start --options "-p $1 -h 127.0.0.1 -k ''"
}

stop_database() {
  [[ -d $scratch/database ]] || return 0
  database pg_ctl stop --mode immediate
  as_root rm -rf "$scratch/database"
}

# start_tomcat JAVA_COMMAND...: the tests' service, with HikariCP and PostgreSQL. It sets url.
start_tomcat() {
  local class_path database_port=25432
  class_path=$scratch/tickets:$(paste --serial --delimiters : "$root/tests/e2e/java/service/libraries.txt")
  if [[ ! -d $scratch/tickets ]]; then
    "$(need_jdk 21)/bin/javac" -proc:none -cp "$class_path" -d "$scratch/tickets" "$root"/tests/e2e/java/service/com/example/tickets/*.java
    start_database "$database_port"
  fi
  start_waiting "$@" -Xmx256m -cp "$class_path" com.example.tickets.Server "$scratch/tomcat" "$database_port" 2>/dev/null
  url=http://127.0.0.1:${first_line%% *}
}
