#!/usr/bin/env bash
# container.sh IMAGE COMMAND...: in a new mount namespace, runs the command with an overlay on the folder IMAGE as
# its root. Of the machine's files, it sees only /usr.
set -euo pipefail
image=$1 top=$1.top
shift
mkdir -p "$top" "$image/usr"
mount -t tmpfs tmpfs "$top"
mkdir "$top"/{changes,work,root}
mount -t overlay overlay -o "lowerdir=$image,upperdir=$top/changes,workdir=$top/work" "$top/root"
cd "$top/root"
mount -t overlay overlay -o "lowerdir=$image/usr:/usr" usr
ln -s usr/{bin,lib,lib64} .
mkdir proc sys old
mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
pivot_root . old
umount --lazy --no-mtab /old
exec "$@"
