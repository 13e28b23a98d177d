# shellcheck shell=bash disable=SC2154 # scripts/fuzz.sh sources it
# Starts the hung programs whose memory the fuzzer corrupts. They end with their input, which is the script's to close.
pythons=()
for program in /usr/bin/python3 "$(find_python 3.12)" "$(find_python 3.14)"; do
  [[ -n $program ]] || continue
  for shape in sleep task_line thread_locks; do
    exec {output}< <(exec "$program" -B "$root/tests/e2e/python/callbacks.py" "$shape" uvloop \
      < <(exec tail --pid $$ --follow /dev/null))
    pythons+=($!)
    read -r <&"$output"
  done
done
export PINTRACE_FUZZ_PYTHONS=${pythons[*]}
