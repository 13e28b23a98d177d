# shellcheck shell=bash
# Sourced by the scripts that need Debian's packages of another release or processor. These are unpacked in the
# cache, and never installed.
# shellcheck source=common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

this_suite() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# foreign_apt SUITE ARCHITECTURE PROGRAM ARGUMENT...: runs one of apt's programs on lists of its own.
foreign_apt() {
  local home=$cache/apt/$1-$2 mirror
  local options=(-o "Dir::State=$home" -o "Dir::State::status=$home/status" -o "Dir::Cache=$home"
    -o "Dir::Etc::SourceList=$home/sources.list" -o Dir::Etc::SourceParts=/dev/null -o "APT::Architecture=$2"
    -o "APT::Architectures=$2" -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1 --quiet=2)
  if [[ -z $(find "$home/status" -mtime -1 2>/dev/null) ]]; then
    ensure_package_lists >&2
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    [[ -n $mirror ]] || fail "this needs Debian's package archive among apt's sources"
    mkdir -p "$home"/{lists,archives}/partial
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$home/sources.list"
    apt-get "${options[@]}" --error-on=any update >&2 || fail "cannot list the packages of Debian $1 for $2"
    touch "$home/status"
  fi
  "$3" "${options[@]}" "${@:4}"
}

# unpack_foreign SUITE ARCHITECTURE alone|with-dependencies PACKAGE...: prints the folder, in which VERSIONS lists them.
unpack_foreign() {
  local folder draft package packages=("${@:4}")
  folder=$cache/foreign/$1-$2-$(echo "${@:3}" | cksum | cut -d ' ' -f 1)
  if [[ ! -d $folder ]]; then
    echo "Unpacking packages of Debian $1 for $2" >&2
    [[ $3 == alone ]] || mapfile -t packages < <(
      foreign_apt "$1" "$2" apt-get install --simulate --no-install-recommends -o quiet=0 "${@:4}" | awk '/^Inst/ { print $2 }')
    mkdir -p "$cache/foreign"
    draft=$(mktemp -d "$folder.XXXXXX")
    mkdir "$draft/root"
    (cd "$draft" && foreign_apt "$1" "$2" apt-get download "${packages[@]}" >&2) || fail "cannot download ${*:4}"
    for package in "$draft"/*.deb; do
      dpkg-deb --extract "$package" "$draft/root"
      dpkg-deb --show "$package" >>"$draft/root/VERSIONS"
    done
    mv --no-target-directory "$draft/root" "$folder"
    rm -rf "$draft"
  fi
  echo "$folder"
}

# What is linked into a release, besides the C and C++ libraries.
linked_packages=(libbpf-dev libbpfcc-dev libbz2-dev libdw-dev libelf-dev libiberty-dev liblzma-dev libncurses-dev
  libprotobuf-dev libzstd-dev zlib1g-dev)

arm64_libraries() {
  unpack_foreign "$(this_suite)" arm64 alone "${linked_packages[@]}" libgmock-dev libgtest-dev \
    librapidcheck-dev systemtap-sdt-dev
}

# configure_static FOLDER x86_64|aarch64 [CMAKE OPTION...]
configure_static() {
  local options=(-DPINTRACE_STATIC=ON) libraries
  if [[ $2 != "$(uname -m)" ]]; then
    [[ $2 == aarch64 ]] || fail "a release for $2 can be built only on $2"
    install_packages g++-aarch64-linux-gnu
    libraries=$(arm64_libraries)
    options+=(--toolchain "$root/cmake/aarch64.cmake" "-DPINTRACE_LIBRARIES=$libraries")
  fi
  configure "$1" "${options[@]}" "${@:3}"
}
