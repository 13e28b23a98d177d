#compdef pintrace
# Asks pintrace itself, so it knows the flags of whichever version is installed.

local help line name action
local -a subcommands specs match mbegin mend
local -i separator=${words[(i)--]}

if (( separator < CURRENT )); then
  shift $separator words
  (( CURRENT -= separator ))
  _normal
  return
fi

help=$($words[1] --help 2>/dev/null)
subcommands=(${(f)"$(sed -En '/^Subcommands/,/^$/ s/^  ([a-z]+) +/\1:/p' <<<$help)"})
if (( CURRENT == 2 )) && [[ $PREFIX != -* ]]; then
  _describe subcommand subcommands
  return
fi
(( ${subcommands[(I)${(b)words[2]}:*]} )) && help=$($words[1] $words[2] --help 2>/dev/null)

for line in ${(f)help}; do
  [[ $line == (#b)'  '(-[^ ]##)(' '[^ ]##|)(' '#)(*) ]] || continue
  case $match[2]:$match[4] in
    :*) action= ;;
    *:*(One|[Aa]ny)' of '*) action=":value:(${${${match[4]#* of }%%\(*}//,/})" ;;
    ' PID'*) action=:process:_pids ;;
    ' '(FILE|FOLDER|PATH)*) action=:file:_files ;;
    *) action=":${match[2]//[: ]/}: " ;;
  esac
  for name in ${(s:,:)match[1]}; do specs+=("*${name}[${match[4]//[][]/}]$action"); done
done
_arguments $specs '*:file:_files'
