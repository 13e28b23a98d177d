#!/usr/bin/env bash
# generate.sh PINTRACE: writes the man page, from what each subcommand's --help says.
set -euo pipefail
pintrace=$1

# help_of [SUBCOMMAND]: with what is special to roff escaped.
help_of() {
  "$pintrace" "$@" --help | sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/^\./\\\&./'
}

# The options become a list. The other lines after the first are aligned by hand, and stay as they are.
to_roff() {
  sed --regexp-extended --expression '
    1b
    /^$/ { s/.*/.PP/; b }
    /^  \\-/ {
      /^  [^ ]+( [^ ]+)?$/ { N; s/\n/  / }
      s/^  ([^ ]+)( [^ ]+)? {2,}(.*)/.TP\n\\fB\1\\fI\2\\fR\n\\\&\3/
      s/,\\-/, \\-/
      b
    }
    s/.*/.nf\n&\n.fi/'
}

echo ".TH PINTRACE 1 \"\" \"$("$pintrace" --version)\""
cat <<'END'
.nh
.ad l
.SH NAME
pintrace \- show which green thread is pinned to its carrier, and why
.SH DESCRIPTION
END
help_of | to_roff
for subcommand in $("$pintrace" --help | sed --quiet --regexp-extended '/^Subcommands/,/^$/ s/^  ([a-z]+) .*/\1/p'); do
  echo ".SH \"PINTRACE ${subcommand^^}\""
  help_of "$subcommand" | to_roff
done
cat "$(dirname "$0")/closing.roff"
