# zsh complete.zsh LINE: prints what an interactive zsh offers at the end of that line.
zmodload zsh/zpty
zpty shell zsh --no-rcs --interactive
zpty -w shell 'autoload compinit; compinit -u -D; compadd() {
  local -a found
  if (( ${@[(I)-(O|A|D)]} )); then builtin compadd "$@"; return; fi
  builtin compadd -O found "$@"
  (( $#found )) && print -l "" offer:$^found
}; comppostfuncs=(exit)'
zpty -w -n shell "$1"$'\t'
while zpty -r shell line; do
  [[ $line == offer:* ]] && offers+=(${${line#offer:}%%[[:space:]]*})
done
print -r -- ${(ou)offers}
