#!/usr/bin/env bash
# Checks the format of all code, and runs each language's linter on it.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

# tidy FILE: runs clang-tidy, unless this very input has passed before. Version 22 is the first that does not
# search system headers, which took most of the time.
tidy() {
  local file=$1 command arguments key
  if [[ $file == *.bpf.c ]]; then
    command="clang-16 @bpf/compile_flags.txt -Iruntime/include $file"
    mapfile -t arguments <bpf/compile_flags.txt
    arguments=(-- "${arguments[@]}" -Iruntime/include)
  else
    command=$(jq --raw-output --arg file "$root/$file" 'first(.[] | select(.file == $file)).command' \
      "$build/compile_commands.json" | sed -E 's/ -o [^ ]+ -c / /')
    # GCC 12's stable_sort calls a deprecated function. The build reports such calls in our own code.
    arguments=(-p "$build" --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-deprecated-declarations)
    if [[ -z $command ]]; then # it belongs to no target of ours
      command="c++ -std=c++20 -Iruntime/include $file"
      arguments=(-- -std=c++20 -Iruntime/include)
    fi
  fi
  # The file with all that it includes, comments too, wherever the checkout is.
  key=$({ clang-tidy-22 --version && cat .clang-tidy && eval "$command -E -C -P"; } |
    sed "s|$build||g; s|$root||g" | sha256sum)
  [[ ! -e $cache/tidy/${key%% *} ]] || return 0
  clang-tidy-22 --quiet "$file" "${arguments[@]}" 2>&1 | { grep -v ' generated\.$' || true; }
  touch "$cache/tidy/${key%% *}"
}

if [[ ${1:-} == --tidy ]]; then
  tidy "$2"
  exit
fi

files() { git ls-files --cached --others --exclude-standard "$@"; }

scripts/install-deps.sh test lint
configure "$build" -DBUILD_TESTING=ON -DPINTRACE_BUILD_BENCHMARKS=ON
compile "$build" pintrace_tracer_skeleton pintrace_tracer_without_jvms_skeleton pintrace_recording_schema

files '*.c' '*.h' '*.cpp' '*.hpp' | xargs clang-format-16 --dry-run --Werror
files '*.sh' '*.bash' .ci/run 'packaging/debian/*' | xargs shellcheck --external-sources --source-path=SCRIPTDIR
files '*.go' | xargs gofmt -d | diff /dev/null -
files '*.go' | xargs --max-args 1 go vet
scripts/lint-js.sh
jdk=$(find_jdk 25) || fail "JDK 25 is missing; set JAVA25_HOME, or install micromamba"
files '*.java' | xargs "$jdk/bin/javac" -Xlint:all -Werror --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED \
  -d "$build/lint-classes"

mkdir -p "$cache/tidy"
files '*.c' '*.cpp' | xargs --max-procs "$(nproc)" --max-args 1 scripts/lint.sh --tidy
echo "Format and lint are clean."
