#!/usr/bin/env bash
# Writes dist/pintrace-VERSION-linux-ARCH.tar.gz, whose binary needs no library, and its checksum.
#   release.sh [x86_64] [aarch64]     default: both, or on aarch64 only that
# shellcheck source=foreign.sh
source "$(dirname "$0")/foreign.sh"

(($# > 0)) || { [[ $(uname -m) == aarch64 ]] && set -- aarch64; } || set -- x86_64 aarch64
for processor; do [[ $processor =~ ^(x86_64|aarch64)$ ]] || fail "usage: release.sh [x86_64] [aarch64]"; done

version=$(sed -En 's/^project\(pintrace VERSION ([0-9.]+).*/\1/p' "$root/CMakeLists.txt")
dist=$root/dist
native=$build/release-$(uname -m)
libraries='-lbpf -ldw -lelf -lz -lzstd -llzma -lbz2 -lbcc-loader-static -liberty -lprotobuf-lite -lncursesw -ltinfo'
header_packages=(libcli11-dev libfmt-dev libprotozero-dev nlohmann-json3-dev)

# add_notices FOLDER PROCESSOR: each library's copyright file, and the licences that those refer to.
add_notices() {
  local package file cross=
  [[ $2 == "$(uname -m)" ]] || cross=-arm64-cross
  mkdir -p "$1/licenses"
  # The host has the same packages, and so the same notices, as the other processor.
  for package in "${linked_packages[@]}" "${header_packages[@]}" "libc6-dev$cross" \
    "$(dpkg-query --search "$(readlink -f "$(g++ -print-file-name=libstdc++.a)")" | cut -d : -f 1)" \
    "$(dpkg-query --search /usr/include/boost/version.hpp | cut -d : -f 1)"; do
    cp --dereference "/usr/share/doc/${package%"$cross"}/copyright" "$1/$package.txt"
    dpkg-query --show --showformat '${Package} ${Version}, from the source package ${source:Package}\n' "$package"
  done >"$scratch/versions"
  [[ -z $cross ]] || sed 's/\t/ /; s/$/, for arm64/' "$(arm64_libraries)/VERSIONS" |
    grep --fixed-strings --word-regexp "${linked_packages[@]/#/-e}" >>"$scratch/versions"
  grep --only-matching --no-filename 'common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$1"/*.txt | sort -u | while read -r file; do
    [[ ! -e /usr/share/$file ]] || cp --dereference "/usr/share/$file" "$1/licenses"
  done
  sed -e "s/@SUITE@/$(this_suite)/; s/@NAME@/$name/" "$root/packaging/release/NOTICES.in" | cat - "$scratch/versions" >"$1/README"
}

# pack NAME: of a folder in the scratch folder. The same files give the same bytes.
pack() {
  tar --create --directory "$scratch" --sort name --owner 0 --group 0 --numeric-owner --mode go-w,a+rX \
    --mtime "@${SOURCE_DATE_EPOCH:-$(git -C "$root" log -1 --format=%ct 2>/dev/null || date +%s)}" "$1" |
    gzip --best --no-name >"$dist/$1.tar.gz"
  (cd "$dist" && sha256sum "$1.tar.gz" >"$1.tar.gz.sha256")
  echo "$dist/$1.tar.gz"
}

release() {
  local folder=$build/release-$1 tools=
  [[ $folder == "$native" ]] || tools=aarch64-linux-gnu-
  name=pintrace-$version-linux-$1
  # The manual and the rest are the same for both, and only a native binary can write the man page.
  cmake -DCMAKE_INSTALL_PREFIX="$scratch/$name" -P "$native/packaging/cmake_install.cmake" >/dev/null
  mkdir "$scratch/$name"{/bin,-objects}
  "${tools}strip" -o "$scratch/$name/bin/pintrace" "$folder/bin/pintrace"
  add_notices "$scratch/$name/share/doc/pintrace/notices" "$1"
  pack "$name"

  find "$folder/userspace" \( -name '*.a' -o -name main.cpp.o \) -exec cp {} "$scratch/$name-objects" \;
  "${tools}strip" --strip-debug "$scratch/$name-objects"/*
  echo "${tools}g++ -static -o pintrace \"\$@\" main.cpp.o -Wl,--start-group ./*.a $libraries -Wl,--end-group" \
    >"$scratch/$name-objects/link.sh"
  pack "$name-objects" >/dev/null
}

"$root/scripts/install-deps.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$dist"
for processor in $(printf '%s\n' "$(uname -m)" "$@" | sort -u); do
  [[ -e $build/release-$processor/CMakeCache.txt ]] ||
    configure_static "$build/release-$processor" "$processor" -DBUILD_TESTING=OFF
  compile "$build/release-$processor" pintrace
done >&2
compile "$native" man_page >&2
for processor; do release "$processor"; done
