#!/usr/bin/env bash
# Gives the tests prometheus and promtool, in build/prometheus. Debian's package is unpacked and not installed, since
# installing it would start a server that listens on every interface.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

if command -v prometheus >/dev/null && command -v promtool >/dev/null; then exit 0; fi
if ! command -v apt-get >/dev/null; then
  echo "This is not Debian. Put prometheus and promtool on the PATH, or their tests will be skipped." >&2
  exit 0
fi

if [[ ! -x $cache/prometheus/promtool ]]; then
  echo "Unpacking prometheus" >&2
  mkdir -p "$cache"
  scratch=$(mktemp -d "$cache/download.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  apt_get update
  packages=(prometheus)
  # Debian 12 has it inside prometheus.
  if distribution_has promtool; then packages+=(promtool); fi
  (cd "$scratch" && apt-get download --quiet=2 --option APT::Sandbox::User="$(id -un)" "${packages[@]}")
  for package in "$scratch"/*.deb; do dpkg-deb --extract "$package" "$scratch/files"; done
  mv --no-target-directory "$scratch/files/usr/bin" "$cache/prometheus"
fi
mkdir -p "$build"
ln --symbolic --force --no-dereference "$cache/prometheus" "$build/prometheus"
