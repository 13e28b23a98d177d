#!/usr/bin/env bash
# check.sh SOURCE BUILD: builds a project against the installed package, and through FetchContent.
set -euo pipefail
source=$1 build=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/project" "$scratch/repository"
cp "$source"/tests/package/{CMakeLists.txt,outside.cpp} "$scratch/project"

# builds_and_runs FOLDER CMAKE_OPTION
builds_and_runs() {
  cmake -S "$scratch/project" -B "$scratch/$1" "$2"
  cmake --build "$scratch/$1" --parallel "$(nproc)"
  [[ $("$scratch/$1/outside") == worker ]]
}

cmake --install "$build" --prefix "$scratch/prefix"
"$scratch/prefix/bin/pintrace" --version
builds_and_runs installed "-DCMAKE_PREFIX_PATH=$scratch/prefix"

# A repository of the tree as it is now, committed or not.
cp -r "$source"/{CMakeLists.txt,bpf,cmake,runtime,tests,userspace} "$scratch/repository"
git -C "$scratch/repository" init --quiet --initial-branch main
git -C "$scratch/repository" add .
git -C "$scratch/repository" -c user.name=test -c user.email=test@localhost commit --quiet --message Snapshot
builds_and_runs fetched "-DGIT_URL=file://$scratch/repository"
if grep -Ei '^[a-z0-9_]*(bpf|bcc|libdw|cli11|fmt|nlohmann|gtest|boost)' "$scratch/fetched/CMakeCache.txt"; then
  echo "the runtime alone looked for these dependencies of the tracer" >&2
  exit 1
fi
