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

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    fail "this needs root, and sudo is not installed; run it as root"
  fi
}

# configure FOLDER [CMAKE OPTION...]
configure() {
  local folder=$1
  shift
  # A folder that was set up by hand keeps its generator.
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$folder" -DCMAKE_C_COMPILER_LAUNCHER=ccache \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache --log-level=WARNING "$@"
}

# compile FOLDER [TARGET...]
compile() {
  local folder=$1
  shift
  CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 cmake --build "$folder" --parallel "$(nproc)" --target "${@:-all}"
}

# Prints the home of a JDK of the given version, installing one if need be. Fails if there is none.
find_jdk() {
  local version=$1 variable=JAVA$1_HOME home
  for home in "${!variable:-}" "${JAVA_HOME:-}" /usr/lib/jvm/* "$cache/jdk$version/lib/jvm"; do
    if [[ -x $home/bin/javac ]] && grep -qs "^JAVA_VERSION=\"${version}[.\"]" "$home/release"; then
      echo "$home"
      return
    fi
  done
  command -v micromamba >/dev/null &&
    micromamba create --yes --quiet --prefix "$cache/jdk$version" --channel conda-forge "openjdk=$version" >&2 &&
    echo "$cache/jdk$version/lib/jvm"
}
