#!/usr/bin/env bash
# Boots Debian's Linux 6.1, the oldest that pintrace supports, in QEMU, and runs end-to-end tests there. The
# guest sees this machine's files read-only and has no network. Build the tests first; root is not needed.
#   test-old-kernel.sh              a short set of tests, and those that change the kernel's settings
#   test-old-kernel.sh COMMAND...   that instead, such as: build/bin/e2e_tests --gtest_filter='Events.*'
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# Each after those that it needs.
modules=(virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci netfs fscache 9pnet
  9pnet_virtio 9p overlay)

# fetch_kernel PACKAGE FOLDER: leaves vmlinux and the modules there.
fetch_kernel() {
  local package=$1 folder=$2 patterns=("${modules[@]/#/*/}") payload
  mkdir -p "$work/kernel" "${folder%/*}"
  (cd "$work" && apt-get download --quiet=2 -o APT::Sandbox::User="$(id -un)" "$package") ||
    fail "cannot download $package; run apt-get update"
  dpkg-deb --fsys-tarfile "$work/$package"_*.deb |
    tar --extract --directory "$work/kernel" --transform 's|.*/||' --wildcards '*/vmlinuz-*' "${patterns[@]/%/.ko}"
  # Unpacked here, since the emulator would take several seconds over it at each boot.
  payload=$(LC_ALL=C grep --text --byte-offset --only-matching --max-count 1 $'\xfd7zXZ' "$work"/kernel/vmlinuz-*)
  xz --decompress --single-stream < <(tail --bytes "+$((${payload%%:*} + 1))" "$work"/kernel/vmlinuz-*) \
    >"$work/kernel/vmlinux"
  rm "$work"/kernel/vmlinuz-*
  mv --no-target-directory "$work/kernel" "$folder.$$"
  mv --no-target-directory "$folder.$$" "$folder"
}

# make_initrd KERNEL_FOLDER COMMAND...
make_initrd() {
  mkdir -p "$work/initrd/host"
  cp "$(command -v busybox)" "$1"/*.ko "$work/initrd"
  shift
  printf 'cd %q && exec %s\n' "$PWD" "${*@Q}" >"$work/job"
  cat >"$work/initrd/init" <<END
#!/busybox sh
for module in ${modules[*]}; do /busybox insmod /\$module.ko; done
/busybox mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /host
exec /busybox switch_root /host /bin/bash ${root@Q}/tests/e2e/production/guest/init.sh ${work@Q}/job
END
  chmod +x "$work/initrd/init"
  (cd "$work/initrd" && find . | busybox cpio -o -H newc >../initrd.cpio 2>/dev/null)
}

command -v qemu-system-x86_64 >/dev/null || fail "QEMU is missing; run scripts/install-deps.sh test"
(($# > 0)) || set -- "$root/tests/e2e/production/guest/short-set.sh" "$build/bin"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

package=$(old_kernel_package)
[[ -n $package ]] || fail "apt has no Linux 6.1; this needs Debian 12's packages"
kernel=$cache/$package
[[ -d $kernel ]] || fetch_kernel "$package" "$kernel"
make_initrd "$kernel" "$@"

# Both CPUs share a thread: with one each, QEMU 7.2 can hang while the kernel patches a tracepoint into its code.
timeout --foreground 15m qemu-system-x86_64 -accel tcg,thread=single -smp 2 -m 2048 -nodefaults -nic none \
  -display none -serial stdio -no-reboot -kernel "$kernel/vmlinux" -initrd "$work/initrd.cpio" \
  -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
  -append "console=ttyS0 quiet panic=-1 softlockup_panic=1 watchdog_thresh=30 no_timer_check mitigations=off CI=true" \
  </dev/null | tee "$work/console"
grep --quiet '^guest: status 0\b' "$work/console" || fail "failed on $package"
