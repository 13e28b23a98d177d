#!/usr/bin/env bash
# Boots one of Debian's kernels in QEMU, and runs end-to-end tests there. The guest sees this machine's files
# read-only and has no network. Build the tests first; root is not needed.
#   test-guest.sh 6.1|6.12|aarch64              a short set of tests, on Debian 12's kernel, 13's, or 13's for arm64
#   test-guest.sh 6.1|6.12|aarch64 COMMAND...   that instead, such as: build/bin/e2e_tests --gtest_filter='Events.*'
#   test-guest.sh FILE [COMMAND...]             on a kernel for x86-64 that has 9p, virtio and overlayfs built in
# shellcheck source=foreign.sh
source "$(dirname "$0")/foreign.sh"

guest=${1:-}
case $guest in
  6.1) suite=bookworm architecture=amd64 ;;
  6.12) suite=trixie architecture=amd64 ;;
  aarch64) suite=trixie architecture=arm64 ;;
  *) [[ -f $guest ]] || fail "usage: test-guest.sh 6.1|6.12|aarch64|FILE [COMMAND...]" ;;
esac
shift
scripts=$root/tests/e2e/production/guest
# Each after those that it needs. A kernel has some of them built in.
modules=(virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci netfs fscache 9pnet
  9pnet_virtio 9p overlay)

# fetch_kernel PACKAGE FOLDER: leaves the kernel and the modules there.
fetch_kernel() {
  local payload files=$work/kernel
  mkdir -p "$files" "${2%/*}"
  (cd "$work" && foreign_apt "$suite" "$architecture" apt-get download "$1") || fail "cannot download $1"
  dpkg-deb --fsys-tarfile "$work/$1"_*.deb | tar --extract --directory "$files" --transform 's|.*/||' --wildcards \
    '*/vmlinuz-*' '*/virtio*.ko*' '*/9p*.ko*' '*/netfs.ko*' '*/overlay.ko*' '*/fs/*cache*.ko*'
  find "$files" -name '*.ko.xz' -exec xz --decompress {} +
  mv "$files"/vmlinuz-* "$files/kernel"
  # Unpacked here, since the emulator would take several seconds over xz at each boot.
  if [[ $guest == 6.1 ]]; then
    payload=$(LC_ALL=C grep --text --byte-offset --only-matching --max-count 1 $'\xfd7zXZ' "$files/kernel")
    xz --decompress --single-stream < <(tail --bytes "+$((${payload%%:*} + 1))" "$files/kernel") >"$files/unpacked"
    mv "$files/unpacked" "$files/kernel"
  fi
  mv --no-target-directory "$files" "$2.$$"
  mv --no-target-directory "$2.$$" "$2"
}

# make_initrd BUSYBOX MOUNTS COMMAND...: the guest's root is what MOUNTS leaves in /new.
make_initrd() {
  local module
  mkdir -p "$work"/initrd/{host,new,changes}
  cp "$1" "$work/initrd"
  for module in "${modules[@]}"; do [[ ! -e $kernel/$module.ko ]] || cp "$kernel/$module.ko" "$work/initrd"; done
  printf 'cd %q && exec%s\n' "$PWD" "$(printf ' %q' "${@:3}")" >"$work/job"
  cat >"$work/initrd/init" <<END
#!/busybox sh
for module in ${modules[*]}; do [ ! -e /\$module.ko ] || /busybox insmod /\$module.ko; done
/busybox mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /host
$2
exec /busybox switch_root /new /bin/bash ${scripts@Q}/init.sh ${work@Q}/job
END
  chmod +x "$work/initrd/init"
  (cd "$work/initrd" && find . | busybox cpio -o -H newc >../initrd.cpio 2>/dev/null)
}

prepare_x86_64() {
  (($# > 0)) || set -- "$scripts/short-set.sh" "$build/bin"
  make_initrd "$(command -v busybox)" '/busybox mount --move /host /new' "$@"
  # Both CPUs share a thread: with one each, QEMU 7.2 can hang while the kernel patches a tracepoint into its code.
  emulator=(qemu-system-x86_64 -accel 'tcg,thread=single')
  console=ttyS0
}

# Its root is Debian 13 for arm64, with this machine's checkout, build and scratch folders in their places.
prepare_aarch64() {
  local files folder mounts cross=$build/release-aarch64
  install_packages qemu-system-arm
  files=$(unpack_foreign trixie arm64 with-dependencies base-files bash busybox-static coreutils dash grep mount \
    openjdk-2{1,5}-jre-headless python3 python3-uvloop sed util-linux)
  configure_static "$cross" aarch64 -DBUILD_TESTING=ON
  compile "$cross" pintrace {e2e,hangs_e2e,kernel_e2e,loops_e2e,recording,runtime}_tests
  "$scripts/compile-classes.sh" "$work/classes"
  (($# > 0)) || set -- "$scripts/aarch64-set.sh" "$cross/bin"
  mounts="/busybox mount -t tmpfs tmpfs /changes && /busybox mkdir /changes/upper /changes/work
/busybox mount -t overlay -o lowerdir=/host${files@Q},upperdir=/changes/upper,workdir=/changes/work overlay /new"
  for folder in "$root" "$build" "$work"; do
    mounts+=$'\n'"/busybox mkdir -p /new${folder@Q} && /busybox mount --bind /host${folder@Q} /new${folder@Q}"
  done
  make_initrd "$files/usr/bin/busybox" "$mounts" env JAVA21_HOME=/usr/lib/jvm/java-21-openjdk-arm64 \
    JAVA25_HOME=/usr/lib/jvm/java-25-openjdk-arm64 PYTHON3_13=/usr/bin/python3 "PINTRACE_TEST_CLASSES=$work/classes" "$@"
  emulator=(qemu-system-aarch64 -accel tcg -machine virt -cpu neoverse-n1)
  console=ttyAMA0
}

command -v qemu-system-x86_64 >/dev/null || fail "QEMU is missing; run scripts/install-deps.sh test"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [[ -v suite ]]; then
  package=$(foreign_apt "$suite" "$architecture" apt-cache show "linux-image-$architecture" |
    sed -En 's/^Depends: (linux-image-[^ ,]+).*/\1/p' | sed -n 1p)
  kernel=$cache/$package
  [[ -d $kernel ]] || fetch_kernel "$package" "$kernel"
else
  kernel=$work
  cp "$guest" "$kernel/kernel"
fi
if [[ $guest == aarch64 ]]; then prepare_aarch64 "$@"; else prepare_x86_64 "$@"; fi

timeout --foreground 30m "${emulator[@]}" -smp 2 -m 3072 -nodefaults -nic none -display none -serial stdio -no-reboot \
  -kernel "$kernel/kernel" -initrd "$work/initrd.cpio" \
  -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
  -append "console=$console quiet panic=-1 softlockup_panic=1 watchdog_thresh=30 no_timer_check mitigations=off CI=true" \
  </dev/null | tee "$work/console"
grep --quiet '^guest: status 0\b' "$work/console" || fail "failed on ${package:-$guest}"
# The guest's recording, if it has printed one, must give the same report here.
if grep --quiet '^recording: ' "$work/console"; then
  sed -n 's/^recording: //p' "$work/console" | tr -d '\r' | base64 --decode >"$work/guest.rec"
  "$build/bin/pintrace" export "$work/guest.rec" -f json | sha256sum | cut -d ' ' -f 1 | grep --quiet -f - "$work/console" ||
    fail "the guest's recording reads differently here"
fi
