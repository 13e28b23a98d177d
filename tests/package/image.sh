#!/usr/bin/env bash
# image.sh IMAGE JDK SERVICE.java, as root: with just the manual's capabilities, the image traces a JVM that runs as
# another user in another container. Neither has a network, and podman keeps all its state in a scratch folder.
set -euo pipefail
image=$1 jdk=$2 service=$3
trap 'echo "image.sh:$LINENO: failed: $BASH_COMMAND" >&2' ERR
# On a machine that has both versions of control groups, the containers get one group of the second.
if [[ $(stat --file-system --format %T /sys/fs/cgroup) != cgroup2fs ]]; then
  # shellcheck disable=SC2016 # the inner shell expands them
  exec unshare --mount sh -c 'mount -t cgroup2 none /sys/fs/cgroup && exec "$0" "$@"' "$0" "$@"
fi
scratch=$(mktemp -d)
pod() {
  podman --root "$scratch/store" --runroot "$scratch/run" --tmpdir "$scratch/tmp" --storage-driver vfs \
    --events-backend none --cgroup-manager cgroupfs --runtime runc "$@"
}
# Podman's own limits may be higher than we are allowed.
start() {
  pod run --network none --cgroups no-conmon --cgroup-parent "/pintrace-test-$$" --pids-limit -1 \
    --ulimit "nofile=$(ulimit -n)" --ulimit nproc=4096 "$@"
}
trap 'pod rm --all --force --time 0 >/dev/null; find "/sys/fs/cgroup/pintrace-test-$$" -type d -delete || true; rm -rf "$scratch"' EXIT

name=$(pod load --quiet --input "$image" | sed 's/^Loaded image.*: //')
mkdir -p "$scratch"/app/tmp
chmod 1777 "$scratch/app/tmp"
for folder in bin lib lib64; do ln -s "usr/$folder" "$scratch/app/$folder"; done
cp "$service" "$scratch/app"
start --detach --name app --user 61002 --volume /usr:/usr:ro --volume /etc:/etc:ro --volume "$jdk:/jdk:ro" \
  --rootfs "$scratch/app" /jdk/bin/java "/${service##*/}" >/dev/null
until [[ -n $(pod logs app) ]]; do [[ $(pod inspect --format '{{.State.Running}}' app) == true ]] && sleep 0.2; done
pid=$(pod inspect --format '{{.State.Pid}}' app)
capable=(--rm --read-only --cap-drop all --cap-add 'SYS_ADMIN,SYS_PTRACE,DAC_READ_SEARCH')

echo "In the host's pid namespace"
start "${capable[@]}" --pid host "$name" doctor -p "$pid"
start "${capable[@]}" --pid host "$name" -p "$pid" -d 3s | grep '> PinningService.renderInvoice'
echo "In the target's, and by its name"
start "${capable[@]}" --pid container:app "$name" dump -p PinningService -f json | grep --only-matching '"pid":1,'
start "${capable[@]}" --pid container:app "$name" | grep -E '^ +1 PinningService'
echo "Without the capabilities, it says so"
[[ $(start --rm --cap-drop all --pid container:app "$name" -p 1 2>&1 || true) == *CAP_* ]]
