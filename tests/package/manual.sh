#!/usr/bin/env bash
# manual.sh SOURCE BUILD: the manual's links resolve, in the checkout and once installed.
set -euo pipefail
source=$1 build=$2
links=$source/tests/package/links.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$links" "$source"
# Only the folder that installs the manual, which leaves no manifest in the build folder.
cmake -DCMAKE_INSTALL_PREFIX="$scratch" -P "$build/packaging/cmake_install.cmake" >/dev/null
manual=$scratch/share/doc/pintrace
"$links" "$manual"

# The check itself notices both kinds of broken link.
echo '[a](lost.md) [b](../README.md#lost)' >"$manual/docs/broken.md"
if complaints=$("$links" "$manual"); then
  echo "broken links passed" >&2
  exit 1
fi
[[ $complaints == *'lost.md, which is missing'*'#lost, which is no heading' ]]
