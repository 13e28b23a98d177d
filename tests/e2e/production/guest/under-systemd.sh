#!/usr/bin/env bash
# under-systemd.sh FOLDER_OF_PROGRAMS: in the guest of scripts/test-guest.sh, runs the package's unit under a real
# systemd, with its whole sandbox, and expects it to record the pins of another user's service.
set -euo pipefail

if [[ $1 == --inside ]]; then
  systemctl start pintrace
  until [[ $(journalctl --unit pintrace) == *'pintrace: tracing'* ]]; do systemctl is-active --quiet pintrace; done
  setpriv --reuid 61001 --regid 61001 --clear-groups pinning_service >/dev/null &
  until [[ $(curl --silent --noproxy '*' 127.0.0.1:9464/metrics) == *'cause="class_initializer"'* ]]; do
    systemctl is-active --quiet pintrace
  done
  kill $!
  systemctl stop pintrace
  [[ $(systemctl show --value --property Result pintrace) == success ]]
  [[ $(pintrace report /var/lib/pintrace/pins.rec) == *'load_config  pinning_service.cpp:'* ]]
  echo "The unit works"
  exit
fi

[[ -n ${PINTRACE_DISPOSABLE_MACHINE:-} ]] || { echo "run this through scripts/test-guest.sh" && exit 2; }
for folder in etc var; do
  mkdir -p "/run/$folder"/{changes,work}
  mount -t overlay overlay -o "lowerdir=/$folder,upperdir=/run/$folder/changes,workdir=/run/$folder/work" "/$folder"
done
mount -t tmpfs tmpfs /usr/local/bin
cp "$1"/{pintrace,pinning_service} "$0" /usr/local/bin
cp "$(dirname "$0")/../../../../packaging/systemd/pintrace.service" /etc/systemd/system

# Nothing else of the machine's is started.
rm -rf /etc/systemd/system/*.wants
for folder in /tmp /var/tmp /lib/systemd/{system/sysinit.target.wants,system-generators}; do mount -t tmpfs tmpfs "$folder"; done
for target in sysinit basic; do printf '[Unit]\nDefaultDependencies=no\n' >"/etc/systemd/system/$target.target"; done
cat >/etc/systemd/system/check.service <<END
[Unit]
Wants=systemd-journald.service systemd-journald.socket
After=systemd-journald.service
SuccessAction=exit-force
FailureAction=exit-force

[Service]
Type=oneshot
TimeoutStartSec=5min
ExecStart=/usr/local/bin/${0##*/} --inside
ExecStopPost=journalctl --unit pintrace
StandardOutput=append:/var/outcome
END
container=other unshare --pid --fork --mount-proc /lib/systemd/systemd --show-status=no --unit check.service || true
cat /var/outcome
grep --quiet '^The unit works' /var/outcome
