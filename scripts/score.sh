#!/usr/bin/env bash
# Grades pintrace's answer to each incident in tests/incidents.
#   score.sh [PATTERN...]            judges the saved snapshots, without root
#   score.sh --live [PATTERN...]     runs the programs anew
#   score.sh --record [PATTERN...]   the same, and replaces their snapshots
#   score.sh --help                  has the other options
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

is_live=false
needs_binary=true
for option; do
  case $option in
    --live | --record | --add | --add=*) is_live=true ;;
    --list | --help | -h)
      is_live=false needs_binary=false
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

# In a folder of their own, so that their stacks do not name this checkout.
build_green_programs() {
  configure "$build/incidents" -DBUILD_TESTING=ON "-DCMAKE_CXX_FLAGS=-ffile-prefix-map=$root=. -ffile-prefix-map=$build=build"
  compile "$build/incidents" drip incidents jams
}

build_pintrace() {
  if [[ ! -e $build/CMakeCache.txt ]]; then
    "$root/scripts/install-deps.sh"
    configure "$build" -DBUILD_TESTING=OFF
  fi
  compile "$build" pintrace
}

if $is_live; then
  install_without_services
  find_software
  build_green_programs >&2
fi
if $needs_binary && [[ -z ${PINTRACE_UNDER_TEST:-} ]]; then build_pintrace >&2; fi

# Under sudo, pintrace would write as the caller into the folders that root has made.
scoreboard=(env --unset SUDO_UID "${environment[@]}" /usr/bin/python3 -B -m scoreboard
  --built "$build/incidents/bin" --pintrace "${PINTRACE_UNDER_TEST:-$build/bin/pintrace}" "$@")
if ! $is_live || ((EUID == 0)); then exec "${scoreboard[@]}"; fi
trap 'as_root chown --recursive "$UID:$(id --group)" "$root/tests/incidents/cases"' EXIT
as_root "${scoreboard[@]}"
