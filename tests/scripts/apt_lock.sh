#!/usr/bin/env bash
# apt_lock.sh SOURCE: the scripts wait for each of apt's locks, and fail at once on any other error. The real apt-get
# runs on a folder of its own, which has no sources.
# shellcheck source=../../scripts/common.sh
source "$1/scripts/common.sh"
command -v apt-get >/dev/null || exit 77
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p lists/partial archives/partial dpkg parts
touch dpkg/status sources.list
cat >apt.conf <<END
Dir::State "$scratch"; Dir::State::status "$scratch/dpkg/status"; Dir::Cache "$scratch"; Dir::Log "$scratch";
Dir::Etc "$scratch"; Dir::Etc::Parts "parts"; Dir::Etc::SourceParts "parts"; Dir::Etc::PreferencesParts "parts";
END
export APT_CONFIG=$scratch/apt.conf
as_root() { "$@"; }

# waits_for LOCK ARGUMENT...
waits_for() {
  local line
  coproc holder { python3 -c '
import fcntl, sys
lock = open(sys.argv[1], "w")
fcntl.lockf(lock, fcntl.LOCK_EX)
print("held", flush=True)
input()' "$1"; }
  # shellcheck disable=SC2154 # coproc sets it
  local pid=$holder_PID release
  exec {release}>&"${holder[1]}"
  read -r line <&"${holder[0]}"
  apt_get "${@:2}" 2>&1 | {
    read -r line || true
    echo >&"$release"
    [[ $line == Waiting* ]] || fail "apt_get ${*:2} did not wait for $1: $line"
    cat
  }
  wait "$pid"
}

waits_for lists/lock update
waits_for dpkg/lock-frontend install --yes
waits_for archives/lock install --yes
if apt_get install --yes no-such-package 2>errors; then fail "a missing package was no error"; fi
grep --quiet 'Unable to locate package' errors
