#!/usr/bin/env bash
# Installs the Debian packages that are missing.
#   install-deps.sh [build] [test] [lint] [bench] [incidents]     default: build
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

clang=$(clang_version)
clang=${clang:+-$clang}
# CPack needs dpkg-dev and file, and a plain cmake needs make.
packages=(bpftool ccache "clang$clang" cmake dpkg-dev file g++ libboost-dev libbpf-dev libbpfcc-dev libbz2-dev libcli11-dev
  libdw-dev libelf-dev libfmt-dev libiberty-dev liblzma-dev libncurses-dev libprotobuf-dev libprotozero-dev libzstd-dev make
  ninja-build nlohmann-json3-dev pkg-config protobuf-compiler systemtap-sdt-dev zlib1g-dev)
peers=(golang-go libboost-context-dev libboost-fiber-dev)
incident_jars=(libhttpclient-java liblogback-java)
for group in "$@"; do
  case $group in
    build) ;;
    test)
      packages+=(bash-completion binutils busybox-static ca-certificates chromium curl firefox-esr fonts-dejavu-core git
        golang-go libcap2-bin "libclang-rt$clang-dev" libdevel-nytprof-perl libgmock-dev libgtest-dev
        librapidcheck-dev libxml2-utils "lld$clang" man-db musl-tools qemu-system-x86 systemd tmux util-linux xz-utils zsh)
      # The test service.
      packages+=(libcaffeine-java libcommons-dbcp-java libhikaricp-java libjakarta-annotation-api-java libjetty9-java
        liblog4j1.2-java libpostgresql-jdbc-java libtomcat10-embed-java postgresql wrk)
      # The libraries whose executors and pools are read, and another compiler.
      packages+=(libeclipse-jdt-core-java libguava-java libhttpclient-java libhttpclient5-java libjboss-threads-java
        libquartz2-java libtomcat10-java)
      # The programs with event loops, and with another fiber library.
      packages+=(libboost-fiber-dev libnetty-java python3-aiohttp python3-uvloop)
      # The libraries whose pools are read.
      packages+=(python3-{anyio,asyncpg,greenlet,httpx,sqlalchemy,urllib3})
      # Debian's npm conflicts with Node.js from elsewhere.
      command -v npm >/dev/null || packages+=(nodejs npm)
      ;;
    # One version everywhere, since each formats and warns a little differently.
    lint) packages+=(clang-format-22 clang-tidy-22 flake8 jq mypy shellcheck "${peers[@]}" "${incident_jars[@]}") ;;
    bench) packages+=(bpftrace curl jq libbpf-tools time valgrind wrk "${peers[@]}") ;;
    # What score.sh --live runs, beside the packages of the tests. None of these has a system service.
    incidents)
      packages+=(gunicorn openssl procps python3-{asyncpg,django,fastapi,flask,gevent,httptools,httpx,psycopg2,redis,requests,uvicorn}
        redis-tools tomcat10-common "${incident_jars[@]}")
      ;;
    *) fail "unknown group '$group'; choose from build, test, lint, bench and incidents" ;;
  esac
done

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian. Going on as if you had its packages: ${packages[*]}" >&2
  exit 0
fi
install_packages "${packages[@]}"
