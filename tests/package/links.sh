#!/usr/bin/env bash
# links.sh FOLDER: fails unless each link of the manual there leads to a file, and to a heading if it names one.
set -euo pipefail
cd "$1"

anchors_of() { sed -En 's/^#+ //p' "$1" | tr '[:upper:]' '[:lower:]' | tr --complement --delete 'a-z0-9_ \n-' | tr ' ' -; }

links=0 status=0
for page in README.md docs/*.md; do
  while IFS='#' read -r path anchor; do
    [[ $path != *://* ]] || continue
    links=$((links + 1))
    target=$page
    [[ -z $path ]] || target=$(dirname "$page")/$path
    if [[ ! -e $target ]]; then
      echo "$page links to $path, which is missing" && status=1
    elif [[ -n $anchor ]] && ! grep --quiet --line-regexp --fixed-strings -- "$anchor" <<<"$(anchors_of "$target")"; then
      echo "$page links to $path#$anchor, which is no heading" && status=1
    fi
  done < <(grep --only-matching --perl-regexp '\]\(\K[^) ]+(?=\))' "$page")
done
((links > 0)) || { echo "there are no links in $1" && status=1; }
exit "$status"
