#!/usr/bin/env bash
# Installs what package-lock.json lists into the cache, and links it as node_modules in the build folder.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

command -v npm >/dev/null || fail "npm is missing; install it with scripts/install-deps.sh test"
key=$(sha256sum <"$root/package-lock.json")
tools=$cache/npm/${key:0:16}
mkdir -p "$tools" "$build"
# Other checkouts share the folder.
exec {lock}<"$tools"
flock "$lock"
if [[ ! -e $tools/installed ]]; then
  cp "$root/package.json" "$root/package-lock.json" "$tools"
  npm ci --prefix "$tools" --ignore-scripts --no-audit --no-fund --loglevel=error >&2
  touch "$tools/installed"
fi
ln -sfn "$tools/node_modules" "$build/node_modules"
