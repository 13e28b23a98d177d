# shellcheck shell=bash
# Asks pintrace itself, so it knows the flags of whichever version is installed.

# _pintrace_offer WORDS [PREFIX]
_pintrace_offer() {
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -P "${2:-}" -W "$1" -- "${cur#"${2:-}"}")
}

# _pintrace_value LINE_OF_HELP
_pintrace_value() {
  local listed=${cur%"${cur##*,}"} choices='(One|[Aa]ny) of ([^(]*)'
  if [[ $1 =~ $choices ]]; then
    _pintrace_offer "${BASH_REMATCH[2]//,/}" "$listed"
  elif [[ $1 == *' PID'* ]]; then
    _pintrace_offer "$(cd /proc && echo [0-9]*)" "$listed"
  elif [[ $1 =~ ' '(FILE|FOLDER|PATH) ]]; then
    _filedir
  fi
}

_pintrace() {
  local cur prev words cword index help subcommands line
  _init_completion -s || return
  for ((index = 1; index < cword; index++)); do
    if [[ ${words[index]} == -- ]]; then
      _command_offset $((index + 1))
      return
    fi
  done

  help=$("$1" --help 2>/dev/null)
  subcommands=$(sed -En '/^Subcommands/,/^$/ s/^  ([a-z]+) .*/\1/p' <<<"$help")
  if ((cword > 1)) && grep -qxF -- "${words[1]}" <<<"$subcommands"; then
    help=$("$1" "${words[1]}" --help 2>/dev/null)
  fi
  while IFS= read -r line; do
    if [[ $line =~ ^'  '(-[^ ]+)' '[^\ ] && ,${BASH_REMATCH[1]}, == *,"$prev",* ]]; then
      _pintrace_value "$line"
      return
    fi
  done <<<"$help"

  if [[ $cur == -* ]]; then
    _pintrace_offer "$(sed -En 's/^  (-.,)?(--[^ ]+).*/\2/p' <<<"$help")"
  elif ((cword == 1)); then
    _pintrace_offer "$subcommands"
  else
    _filedir
  fi
}

complete -F _pintrace pintrace
