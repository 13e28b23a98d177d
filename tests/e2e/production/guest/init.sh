#!/usr/bin/env bash
# init.sh JOB: the first process of the guest that scripts/test-guest.sh boots.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin TMPDIR=/run PINTRACE_DISPOSABLE_MACHINE=1
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t securityfs securityfs /sys/kernel/security
mount -t cgroup2 cgroup2 /sys/fs/cgroup
echo '+memory +pids' >/sys/fs/cgroup/cgroup.subtree_control
mount -t devtmpfs devtmpfs /dev
mount -t tmpfs tmpfs /run
ln -s /proc/self/fd /dev/fd
busybox ip link set lo up

echo "guest: Linux $(uname -r)"
# Through a pipe, so that no program takes the console for a terminal.
bash "$1" </dev/null 2>&1 | cat
echo "guest: status ${PIPESTATUS[0]}"
stty -echo # returns once the console has sent everything
busybox poweroff -f
