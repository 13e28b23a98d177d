#!/usr/bin/env bash
# deb.sh SOURCE BUILD: makes the .deb, installs it with dpkg, and uses all that it holds. It needs root, and new
# mount and pid namespaces, in which the system's folders are overlays and the checkout is hidden.
set -euo pipefail
source=$1 build=$2
trap 'echo "deb.sh:$LINENO: failed: $BASH_COMMAND" >&2' ERR
(($$ == 1))

work=/run/pintrace-test
mount -t tmpfs tmpfs /run
mkdir --mode 1777 "$work"
cd "$work"
# As the owner of the build folder, since CPack leaves a file there.
setpriv --reuid "$(stat --format %u "$build")" cpack --config "$build/CPackConfig.cmake" -B "$work"
cp "$build/bin/plain_c" "$source"/tests/package/{complete.zsh,links.sh} .
for folder in etc usr var; do
  mkdir -p "$folder"/{changes,work}
  mount -t overlay overlay -o "lowerdir=/$folder,upperdir=$folder/changes,workdir=$folder/work" "/$folder"
done
for folder in "$build" "$source"; do mount -t tmpfs tmpfs "$folder"; done
export PATH=/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C.UTF-8
unset SUDO_UID # the unit acts as root itself

dpkg --install --no-triggers --path-include '*' pintrace_*.deb
[[ $(dpkg-query --show --showformat '${Depends}' pintrace) == *libbpf1* ]]
[[ -s /usr/share/pintrace/prometheus/alerts.yml && -s /usr/share/doc/pintrace/docs/production.md ]]
./links.sh /usr/share/doc/pintrace

echo "The main job"
pintrace doctor
pintrace --threshold 0 -- ./plain_c </dev/null >trace
grep --quiet '> wait_for_disk  plain_fibers.c' trace

# completions WORD...: what bash offers for the last word.
completions() {
  COMP_LINE="pintrace $*" bash -c '
    source /usr/share/bash-completion/bash_completion
    source /usr/share/bash-completion/completions/pintrace
    COMP_WORDS=(pintrace "$@") COMP_CWORD=$# COMP_POINT=${#COMP_LINE}
    _pintrace pintrace 2>/dev/null
    printf "%s\n" "${COMPREPLY[@]}" | sort | xargs' bash "$@"
}

echo "The man page and the completions have every flag of every subcommand"
MANWIDTH=200 man --warnings pintrace >page 2>warnings
diff /dev/null warnings
[[ $(completions '') == 'check doctor dump export record report serve top' ]]
for subcommand in '' $(completions ''); do
  heading=${subcommand:+PINTRACE ${subcommand^^}}
  flags=$(pintrace ${subcommand:+"$subcommand"} --help | grep -E '^  -' | cut -c 3- | cut -d ' ' -f 1 |
    grep -oE -- '--.*' | sort | xargs)
  [[ $flags == *--help* ]]
  [[ $(completions ${subcommand:+"$subcommand"} --) == "$flags" ]]
  [[ $(zsh complete.zsh "pintrace $subcommand --") == "$flags" ]]
  [[ $(sed -En "/^${heading:-DESCRIPTION}$/,/^[A-Z]/ s/^ {7}(-., )?(--[^ ]+).*/\2/p" page | sort | xargs) == "$flags" ]]
done
[[ $(completions -f js) == json && $(zsh complete.zsh 'pintrace -f js') == json ]]
[[ $(completions --events pinned,bl) == pinned,blocked ]]
[[ $(completions report --operation pag) == page_fault && $(completions report --baseline trac) == trace ]]
[[ " $(completions dump -p 1) " == *' 1 '* && $(completions report trac) == trace ]]

echo "The unit is valid, and its command works with its capabilities"
unit=/usr/lib/systemd/system/pintrace.service
systemd-analyze verify --man=no --recursive-errors=no "$unit" 2>&1 | diff /dev/null -
command=$(sed -n 's/^ExecStart=//p' "$unit")
capabilities=$(sed -n '/^CapabilityBoundingSet=/ { s/.*=//; s/ *CAP_/,+/g; p }' "$unit")
mkdir state
mkfifo go ready
./plain_c <go >ready &
target=$!
exec 3>go
read -r <ready
exec {messages}< <(STATE_DIRECTORY=$work/state OPTIONS='--listen 127.0.0.1:0 --threshold 0 --events pinned' \
  exec setpriv "--bounding-set=-all${capabilities,,}" sh -c "exec $command" 2>&1)
service=$!
sed '/^pintrace: tracing/q' <&"$messages"
echo >&3
wait "$target"
kill -TERM "$service"
wait "$service"
pintrace export state/pins.rec --format folded >stacks
grep --quiet wait_for_disk stacks

dpkg --purge --no-triggers pintrace
[[ ! -e /usr/bin/pintrace && ! -e $unit ]]
