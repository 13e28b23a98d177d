#!/usr/bin/env bash
# Writes an OCI image of each release, as dist/pintrace-VERSION-linux-ARCH.oci.tar. It needs no registry or daemon.
#   image.sh [x86_64] [aarch64]     default: as for release.sh
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

archives=$("$root/scripts/release.sh" "$@")
install_packages buildah ncurses-base
scratch=$(mktemp -d)
trap 'as_root rm -rf "$scratch"' EXIT
builder() { as_root buildah --root "$scratch/store" --runroot "$scratch/run" --storage-driver vfs "$@"; }

while read -r archive; do
  name=$(basename "$archive" .tar.gz)
  IFS=- read -r _ version _ processor <<<"$name"
  files=$scratch/$name/usr
  mkdir -p "$files/share/terminfo" "${files%/usr}/tmp"
  tar --extract --file "$archive" --directory "$files" --strip-components 1 "$name"/{bin,share/doc/pintrace/notices}
  # For pintrace top.
  dpkg-query --listfiles ncurses-base | grep -E '/terminfo/./(xterm|screen|tmux|linux|vt100)[^/]*$' | while read -r entry; do
    install -D --mode 644 "$entry" "$files/share/terminfo/${entry#*/terminfo/}"
  done
  chmod 1777 "${files%/usr}/tmp"

  container=$(builder from scratch)
  builder copy --quiet "$container" "${files%/usr}" /
  builder config --os linux --arch "$([[ $processor == aarch64 ]] && echo arm64 || echo amd64)" --env PATH=/usr/bin \
    --entrypoint '["pintrace"]' --cmd top --workingdir /tmp --label "org.opencontainers.image.version=$version" "$container"
  builder commit --quiet --rm "$container" "oci-archive:$scratch/image.tar:localhost/pintrace:$version" >/dev/null
  as_root cat "$scratch/image.tar" >"${archive%.tar.gz}.oci.tar"
  echo "${archive%.tar.gz}.oci.tar"
done <<<"$archives"
