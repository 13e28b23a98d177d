#!/usr/bin/env bash
# Installs the Debian packages that are missing.
#   install-deps.sh [build] [test] [lint] [bench]     default: build
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

packages=(bpftool ccache clang-16 cmake g++ libboost-dev libbpf-dev libbpfcc-dev libcli11-dev libdw-dev libelf-dev
  libfmt-dev libprotobuf-dev libprotozero-dev libzstd-dev ninja-build nlohmann-json3-dev pkg-config protobuf-compiler
  systemtap-sdt-dev zlib1g-dev)
peers=(golang-go libboost-context-dev libboost-fiber-dev)
for group in "$@"; do
  case $group in
    build) ;;
    test)
      packages+=(binutils busybox-static chromium curl fonts-dejavu-core git golang-go libclang-rt-16-dev
        libdevel-nytprof-perl libgmock-dev libgtest-dev librapidcheck-dev libxml2-utils lld-16 make qemu-system-x86
        util-linux xz-utils bash-completion dpkg-dev file libcap2-bin man-db systemd zsh)
      # Debian's npm conflicts with Node.js from elsewhere.
      command -v npm >/dev/null || packages+=(nodejs npm)
      ;;
    lint) packages+=(clang-format-16 clang-tidy-22 jq shellcheck "${peers[@]}") ;;
    bench) packages+=(bpftrace curl jq libbpf-tools time valgrind wrk "${peers[@]}") ;;
    *) fail "unknown group '$group'; choose from build, test, lint and bench" ;;
  esac
done

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian. Going on as if you had its packages: ${packages[*]}" >&2
  exit 0
fi
missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
    missing+=("$package")
done
if ((${#missing[@]} > 0)); then
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update --quiet=2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet=2 --no-install-recommends "${missing[@]}"
fi
