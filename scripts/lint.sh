#!/usr/bin/env bash
# Checks the format of all code, and runs each language's linter on it.
#   lint.sh
#   lint.sh --format         rewrites the C and C++ files in the project's format instead
#   lint.sh --tidy FILE...   runs only clang-tidy, on these files
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

files() { git ls-files --cached --others --exclude-standard "$@"; }
clang_format() { files '*.c' '*.h' '*.cpp' '*.hpp' | xargs clang-format-22 "$@"; }

[[ $# == 0 || $* == --format || ($1 == --tidy && $# -gt 1) ]] || fail "usage: lint.sh [--format | --tidy FILE...]"
scripts/install-deps.sh test lint
case ${1:-} in
  --format) clang_format -i; exit ;;
  --tidy) exec scripts/tidy.sh "${@:2}" ;;
esac

clang_format --dry-run --Werror
files '*.sh' '*.bash' .ci/run 'packaging/debian/*' | xargs shellcheck --external-sources --source-path=SCRIPTDIR
files '*.go' | xargs gofmt -d | diff /dev/null -
files '*.go' | xargs --max-args 1 go vet
files '*.py' | xargs /usr/bin/python3 -m flake8 --max-line-length 110
files 'examples/*.py' 'tests/incidents/scoreboard/*.py' |
  xargs /usr/bin/python3 -m mypy --strict --no-error-summary --cache-dir "$build/mypy"
scripts/lint-js.sh
jdk=$(find_jdk 25) || fail "JDK 25 is missing; set JAVA25_HOME, or install micromamba"
files '*.java' | xargs "$jdk/bin/javac" -Xlint:all,-path,-classfile -Werror -proc:none \
  --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED -cp "$(files '*/libraries.txt' | xargs cat | paste -sd:)" \
  -d "$build/lint-classes"
scripts/tidy.sh
echo "Format and lint are clean."
