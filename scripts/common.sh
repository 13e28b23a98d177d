# shellcheck shell=bash
# Sourced by the other scripts.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034 # the other scripts use it
build=${PINTRACE_BUILD_DIR:-$root/build}
# What is slow to make and safe to share between checkouts.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/pintrace

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# A script that runs as root makes folders of root's, which pintrace would otherwise open as the caller of sudo.
((EUID != 0)) || unset SUDO_UID

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    fail "this needs root, and sudo is not installed; run it as root"
  fi
}

# Packages

is_installed() { [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

# apt_get ARGUMENT...: runs it as root, and waits for another apt, such as that of a new machine's first boot.
# DPkg::Lock::Timeout would not do: it covers neither the lock on the lists nor that on the archives.
apt_get() {
  local errors status said='' deadline=$((SECONDS + 1800))
  while :; do
    status=0
    { errors=$(as_root env LC_ALL=C DEBIAN_FRONTEND=noninteractive apt-get --quiet=2 "$@" 2>&1 >&3) || status=$?; } 3>&2
    [[ $status != 0 && $errors == *'Could not get lock'* && $SECONDS -lt $deadline ]] || break
    [[ -n $said ]] || echo "Waiting up to 30 minutes for another apt to finish" >&2
    said=yes
    sleep 1
  done
  [[ -z $errors ]] || echo "$errors" >&2
  return "$status"
}

# Fetches apt's lists if it has none, as in a new container.
ensure_package_lists() { [[ -n $(apt-get indextargets 'Created-By: Packages') ]] || apt_get update; }

distribution_has() {
  command -v apt-get >/dev/null && ensure_package_lists >&2 &&
    [[ $(LC_ALL=C apt-cache policy "^$1\$") == *'Candidate: '[0-9]* ]]
}

# install_packages PACKAGE...: installs those that are missing.
install_packages() {
  local package missing=()
  for package; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  apt_get update
  apt_get install --yes --no-install-recommends "${missing[@]}"
}

# install_from_conda_forge FOLDER PACKAGE...: into that folder of the cache, unless it is there. Fails without micromamba.
install_from_conda_forge() {
  [[ ! -d $cache/$1/bin ]] || return 0
  command -v micromamba >/dev/null || return
  echo "Installing ${*:2} from conda-forge" >&2
  micromamba create --yes --quiet --prefix "$cache/$1" --override-channels --channel conda-forge "${@:2}" >&2
}

# Prints the version of Clang to use: 16 on Debian 12, whose default is too old for C++20, and 19 on Debian 13.
# bpf/CMakeLists.txt prefers them in the same order. Prints nothing if there is neither.
clang_version() {
  local version
  for version in 16 19; do
    if command -v "clang-$version" >/dev/null || distribution_has "clang-$version"; then
      echo "$version"
      return
    fi
  done
}

# find_clang clang|clang++
find_clang() {
  local version
  version=$(clang_version)
  echo "$1${version:+-$version}"
}

# Building

# configure FOLDER [CMAKE OPTION...]
configure() {
  local folder=$1
  shift
  # A folder that was set up by hand keeps its generator. -g1 has the lines of a stack but no variables, and is
  # far quicker to compile than -g.
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$folder" -DCMAKE_C_COMPILER_LAUNCHER=ccache \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache '-DCMAKE_CXX_FLAGS_RELWITHDEBINFO=-O2 -g1 -DNDEBUG' \
    -DCMAKE_CXX_FLAGS_DEBUG=-g1 -DPINTRACE_WERROR="${PINTRACE_WERROR:-ON}" --log-level=WARNING "$@"
}

# compile FOLDER [TARGET...]
compile() {
  local folder=$1
  shift
  CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 cmake --build "$folder" \
    --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:-all}"
}

# JDKs. A version is a release, such as 21, or one update of it, such as 21.0.2.

# The environment variable that names a JDK: JAVA21_HOME, or JAVA21_0_2_HOME.
jdk_variable() { echo "JAVA${1//./_}_HOME"; }

# jdks_of VERSION HOME...: prints those that are a JDK of this version, each after its full version and a space.
jdks_of() {
  local version=$1 home full
  shift
  for home; do
    [[ -x $home/bin/javac && -e $home/release ]] || continue
    full=$(sed -En 's/^JAVA_VERSION="([0-9.]+).*/\1/p' "$home/release")
    [[ $full == *.* ]] || full+=.0.0
    [[ $full. != "$version".* ]] || echo "$full $home"
  done
}

# installed_jdk VERSION [UNWANTED]: prints the home that the version's variable names, or else the newest one that is
# not of the version UNWANTED. Fails if there is none.
installed_jdk() {
  local variable found
  variable=$(jdk_variable "$1")
  found=$(jdks_of "$1" "${!variable:-}")
  [[ -n $found ]] || found=$(jdks_of "$1" "${JAVA_HOME:-}" /usr/lib/jvm/* "$cache/jdk$1/lib/jvm" |
    awk -v unwanted="${2:-}" '$1 "" != unwanted' | sort --stable --version-sort --reverse --key 1,1 | sed -n 1p)
  [[ -n $found ]] && echo "${found#* }"
}

# find_jdk VERSION [UNWANTED]: the same, but first installs one if need be: the distribution's, or else conda-forge's.
find_jdk() {
  installed_jdk "$@" && return
  if [[ $1 != *.* ]] && distribution_has "openjdk-$1-jdk-headless"; then
    install_packages "openjdk-$1-jdk-headless"
  else
    install_from_conda_forge "jdk$1" "openjdk=$1" || return
  fi
  installed_jdk "$@"
}

# Python

python_variable() { echo "PYTHON${1/./_}"; }

# find_python VERSION: prints the program of a CPython that has uvloop: the one that the version's variable names, or
# else conda-forge's, which it installs if need be. Fails if there is none.
find_python() {
  local variable program=$cache/python$1/bin/python
  variable=$(python_variable "$1")
  if [[ -n ${!variable:-} ]]; then
    program=${!variable}
  else
    install_from_conda_forge "python$1" "python=$1" uvloop || return
  fi
  [[ -x $program ]] && echo "$program"
}

# Work in the background

declare -A job_pids=()
job_logs=

# start_job NAME COMMAND...: its output is kept until finish_job. It cannot ask for a password, so it must not use
# sudo. A script that starts jobs calls stop_jobs on exit.
start_job() {
  local name=$1
  shift
  [[ -n $job_logs ]] || job_logs=$(mktemp -d)
  : >"$job_logs/$name" # so that finish_job finds it at once
  set -m # a process group of its own, which can be ended as a whole
  "$@" </dev/null >"$job_logs/$name" 2>&1 &
  set +m
  job_pids[$name]=$!
}

# at_low_priority COMMAND...: for start_job. The job gets little more than the time that the tests leave.
at_low_priority() {
  renice --priority 10 --pid "$BASHPID" >/dev/null 2>&1 || true # it may be lower already
  "$@"
}

# finish_job NAME: waits for it, shows its output, and fails if it did.
finish_job() {
  local status=0
  tail --lines +1 --follow --sleep-interval 0.1 --pid "${job_pids[$1]}" "$job_logs/$1"
  wait "${job_pids[$1]}" || status=$?
  unset "job_pids[$1]"
  ((status == 0)) || fail "$1 failed with status $status"
}

stop_jobs() {
  local pid
  for pid in "${job_pids[@]}"; do kill -- "-$pid" 2>/dev/null || true; done
  [[ -z $job_logs ]] || rm -rf "$job_logs"
}

# Marks a step in a long log.
announce() { printf '\n== %s (%s at %d:%02d)\n' "$*" "${0##*/}" $((SECONDS / 60)) $((SECONDS % 60)); }
