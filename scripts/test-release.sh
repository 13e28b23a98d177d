#!/usr/bin/env bash
# Checks each way to get pintrace, outside the checkout. Build the tests first.
#   test-release.sh [archive] [image] [kubernetes] [git] [cross-compile]     default: all but the last
# shellcheck source=foreign.sh
source "$(dirname "$0")/foreign.sh"

checks=$root/tests/package
(($# > 0)) || set -- archive image kubernetes git
for part; do
  announce "$part"
  case $part in
    archive)
      archives=$("$root/scripts/release.sh")
      while read -r archive; do as_root "$checks/archive.sh" "$archive" "$build/bin/plain_c"; done <<<"$archives"
      ;;
    image)
      install_packages podman runc
      jdk=$(find_jdk 25) || fail "JDK 25 is missing; set JAVA25_HOME, or install micromamba"
      image=$("$root/scripts/image.sh" "$(uname -m)")
      as_root "$checks/image.sh" "$image" "$jdk" "$root/examples/PinningService.java"
      ;;
    kubernetes)
      install_packages jq openssl python3
      install_from_conda_forge kubernetes etcd kubernetes-client kubernetes-server ||
        fail "the API server comes from conda-forge; install micromamba"
      "$checks/kubernetes.sh" "$cache/kubernetes/bin"
      ;;
    git)
      scratch=$(mktemp -d)
      trap 'rm -rf "$scratch"' EXIT
      git clone --quiet "file://$root" "$scratch/source"
      root=$scratch/source configure "$scratch/source/build" -DBUILD_TESTING=OFF
      root=$scratch/source compile "$scratch/source/build"
      cmake --install "$scratch/source/build" --prefix "$scratch/prefix" >/dev/null
      rm -rf "$scratch/source"
      as_root "$scratch/prefix/bin/pintrace" --threshold 0 -- "$build/bin/plain_c" </dev/null | grep '> wait_for_disk'
      ;;
    # Without optimization, which is several times quicker.
    cross-compile)
      configure_static "$build/cross-debug" aarch64 -DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF -DPINTRACE_PRECOMPILE=ON
      compile "$build/cross-debug" pintrace pinning_service
      ;;
    *) fail "usage: test-release.sh [archive] [image] [kubernetes] [git] [cross-compile]" ;;
  esac
done
