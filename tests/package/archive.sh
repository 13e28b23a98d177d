#!/usr/bin/env bash
# archive.sh ARCHIVE PROGRAM, as root: checks a release. One for this processor traces the program from a root that has
# nothing else.
set -euo pipefail
archive=$1 program=$2 name=$(basename "$1" .tar.gz) links=$(dirname "$0")/links.sh
trap 'echo "archive.sh:$LINENO: failed: $BASH_COMMAND" >&2' ERR
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
chmod a+rx "$scratch"

(cd "$(dirname "$archive")" && sha256sum --check "$name"{,-objects}.tar.gz.sha256)
tar --extract --file "$archive" --directory "$scratch"
"$links" "$scratch/$name/share/doc/pintrace"
cd "$scratch/$name"
(($(stat --format %s bin/pintrace) < 12 * 1024 * 1024))
[[ $(file bin/pintrace) == *"${name##*-linux-}"*'statically linked'*', stripped' ||
  $(file bin/pintrace) == *x86-64*'statically linked'*', stripped' && $name == *x86_64 ]]
for file in lib/systemd/system/pintrace.service share/{man/man1/pintrace.1.gz,bash-completion/completions/pintrace} \
  share/{zsh/vendor-completions/_pintrace,pintrace/prometheus/alerts.yml} \
  share/pintrace/kubernetes/{daemonset,podmonitor,prometheusrule}.yaml \
  share/doc/pintrace/notices/{README,libelf-dev.txt,licenses/LGPL-2.1}; do
  [[ -s $file ]]
done
[[ $name == *"$(uname -m)" ]] || exit 0

echo "From an empty root"
mkdir -p "$scratch"/root/{proc,sys}
cp bin/pintrace "$scratch/root"
mkfifo "$scratch"/{go,ready}
"$program" <"$scratch/go" >"$scratch/ready" &
target=$!
exec 3>"$scratch/go" 4<"$scratch/ready"
read -r <&4
# shellcheck disable=SC2016 # the inner shell expands them
exec 5< <(exec unshare --mount sh -c 'mount --bind /proc "$0/proc" && mount --rbind /sys "$0/sys" &&
  exec chroot "$0" /pintrace --threshold 0 -p "$1" 2>&1' "$scratch/root" "$target")
sed --unbuffered '/^pintrace: tracing/q' <&5
echo >&3
grep '> wait_for_disk  plain_fibers.c' <&5
wait "$target"

echo "A command runs as the caller of sudo"
# shellcheck disable=SC2016 # the command's shell expands it
[[ $(SUDO_UID=$(id -u nobody) SUDO_GID=$(id -g nobody) bin/pintrace -o /dev/null -- sh -c 'echo "$(id -u) $USER"') == \
  "$(id -u nobody) nobody" ]]

echo "Its objects link again"
tar --extract --file "${archive%.tar.gz}-objects.tar.gz" --directory "$scratch"
cd "$scratch/$name-objects"
sh link.sh
./pintrace --version
