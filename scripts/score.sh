#!/usr/bin/env bash
# Grades pintrace's answer to each incident in tests/incidents.
#   score.sh [PATTERN...]            judges the saved snapshots, without root
#   score.sh --live [PATTERN...]     runs the programs anew
#   score.sh --record [PATTERN...]   the same, and replaces their snapshots
#   score.sh --help                  has the other options
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

is_live=false
targets=()
[[ -n ${PINTRACE_UNDER_TEST:-} ]] || targets=(pintrace)
for option; do
  case $option in
    --live | --record | --add | --add=*) is_live=true ;;
    --list | --help | -h)
      is_live=false targets=()
      break
      ;;
  esac
done
environment=("PYTHONPATH=$root/tests/incidents")

# Debian starts the service of a package that it installs, unless this file forbids that.
install_without_services() (
  policy=/usr/sbin/policy-rc.d
  if [[ ! -e $policy ]]; then
    trap 'as_root rm -f "$policy"' EXIT
    printf '#!/bin/sh\nexit 101\n' | as_root install --mode 755 /dev/stdin "$policy"
  fi
  "$root/scripts/install-deps.sh" test incidents
)

# A case whose software is missing fails by itself, and names the variable to set.
find_software() {
  local version
  for version in 17 21 25; do
    environment+=("$(jdk_variable "$version")=$(find_jdk "$version" 21.0.2 || true)")
  done
  environment+=("$(python_variable 3.14)=$(find_python 3.14 || true)")
  if [[ -z ${SPARK_HOME:-} ]] && install_from_conda_forge spark --no-deps python=3.11 pyspark=4; then
    SPARK_HOME=$cache/spark/lib/python3.11/site-packages/pyspark
  fi
  environment+=("SPARK_HOME=${SPARK_HOME:-}")
}

if $is_live; then
  install_without_services
  find_software
  targets+=(drip incidents jams)
fi
if ((${#targets[@]} > 0)); then
  [[ -e $build/CMakeCache.txt ]] || { "$root/scripts/install-deps.sh" test && configure "$build" -DBUILD_TESTING=ON; } >&2
  compile "$build" "${targets[@]}" >&2
fi

# Under sudo, pintrace would write as the caller into the folders that root has made.
scoreboard=(env --unset SUDO_UID "${environment[@]}" /usr/bin/python3 -B -m scoreboard
  --built "$build/bin" --pintrace "${PINTRACE_UNDER_TEST:-$build/bin/pintrace}" "$@")
if ! $is_live || ((EUID == 0)); then exec "${scoreboard[@]}"; fi
trap 'as_root chown --recursive "$UID:$(id --group)" "$root/tests/incidents/cases"' EXIT
as_root "${scoreboard[@]}"
