# shellcheck shell=bash disable=SC2034,SC2154 # it shares its variables with bench.sh
# pintrace on green, beside bpftrace, offcputime, and empty programs on the same hooks.
all_parts=(pins flood start bystander)

prepare() { prepare_tracers pin_bench http_server; }

# added_row LABEL OURS THEIRS
added_row() { echo "| $1 | $(in_ns "$3.added") | $(paired "$2.added" "$3.added") |"; }

pins() {
  local round tool
  start_workload "$bin/pin_bench"
  for ((round = 0; round < rounds; round++)); do
    for tool in hooks-and-probe pintrace bpftrace bpftrace-notable bpftrace-both offcputime; do
      pace_under "$tool" "$tool" "$server" 20000000
    done
    for tool in pintrace bpftrace; do pace_under "$tool-shown" "$tool" "$server" 0; done
  done
  stop_server
  echo "| Added to a pin of $(in_ns alone.time) ns | ns | pintrace / that |"
  echo "|---|--:|--:|"
  echo "| pintrace, under the threshold | $(in_ns pintrace.added) | |"
  added_row "empty hooks, and an empty program on \`pin_end\`" pintrace hooks-and-probe
  added_row "bpftrace on \`pin_end\`" pintrace bpftrace
  added_row "bpftrace on \`notable_pin_end\`" pintrace bpftrace-notable
  added_row "bpftrace on \`pin_start\` and \`pin_end\`" pintrace bpftrace-both
  added_row offcputime pintrace offcputime
  echo "| pintrace, shown with its stack | $(in_ns pintrace-shown.added) | |"
  added_row "bpftrace, shown with its stack" pintrace-shown bpftrace-shown
}

flood() {
  local round
  start_workload "$bin/pin_bench"
  for ((round = 0; round < 3; round++)); do
    flood_once pintrace '^{"type":"pinned"'
    flood_once bpftrace '^pin '
  done
  stop_server
  echo "| 100,000 pins at full speed, of which pintrace lost $(lost_in_floods) | pintrace | bpftrace | Ratio |"
  echo "|---|--:|--:|--:|"
  peer_row "events a second, named and written" rate 0 bpftrace
  peer_row "the tracer's us for each" cpu 1 bpftrace
}

# peer_row LABEL SUFFIX DIGITS PEER...
peer_row() {
  local peer row
  row="| $1 | $(median "$scratch/pintrace.$2" "$3") |"
  for peer in "${@:4}"; do row+=" $(median "$scratch/$peer.$2" "$3") | $(paired "pintrace.$2" "$peer.$2") |"; done
  echo "$row"
}

# memory_mib FIELD: that field of the tracer's status, with all of its BPF maps, programs and perf buffers, once each.
memory_mib() {
  cat "/proc/$tracer"/{status,smaps,fdinfo/*} 2>/dev/null >"$scratch/memory" || true # a descriptor may just have closed
  awk -v field="$1:" '
    $1 == field { kib += $2 }
    /^[0-9a-f]+-/ { name = $6 }
    $1 == "Rss:" && name ~ /^anon_inode:/ { kib -= $2 }
    $1 == "Size:" && name ~ /perf_event/ { kib += $2 }
    $1 == "memlock:" { bytes = $2 }
    bytes && ($1 == "map_id:" || $1 == "prog_id:") { if (!seen[$0]++) kib += bytes / 1024; bytes = 0 }
    END { print kib / 1024 }' "$scratch/memory"
}

start() {
  local round tool tracer_cpus=0-1
  start_workload "$bin/pin_bench"
  for ((round = 0; round < rounds; round++)); do
    for tool in pintrace bpftrace-plain bpftrace-count; do
      attach "$tool" "$server" 0
      echo $((attach_us / 1000)) >>"$scratch/$tool.ms"
      ask workload 100
      sleep 0.5
      memory_mib VmRSS >>"$scratch/$tool.mib"
      memory_mib VmHWM >>"$scratch/$tool.peak"
      detach
      sleep 0.5 # while the kernel clears up
    done
  done
  stop_server
  echo "| | pintrace | bpftrace, the same join | Ratio | bpftrace, only counting | Ratio |"
  echo "|---|--:|--:|--:|--:|--:|"
  peer_row "ms to attach" ms 0 bpftrace-plain bpftrace-count
  peer_row "MiB after 100 events, with maps and rings" mib 0 bpftrace-plain bpftrace-count
  peer_row "the same at its peak" peak 0 bpftrace-plain bpftrace-count
}

# The tracers watch an idle server, while the workload goes untraced.
bystander() {
  local round tool idle
  start_job idle "$bin/http_server" 0 2
  idle=${job_pids[idle]}
  start_workload "$bin/pin_bench"
  for ((round = 0; round < rounds; round++)); do
    for tool in hooks pintrace bpftrace; do pace_under "$tool" "$tool" "$idle" 20000000; done
  done
  stop_server
  echo "| A context switch of $(in_ns alone.time) ns in an untraced process | ns added | With pintrace / with that |"
  echo "|---|--:|--:|"
  echo "| pintrace | $(in_ns pintrace.added) | |"
  echo "| empty hooks | $(in_ns hooks.added) | $(paired pintrace.time hooks.time) |"
  echo "| bpftrace | $(in_ns bpftrace.added) | $(paired pintrace.time bpftrace.time) |"
}
