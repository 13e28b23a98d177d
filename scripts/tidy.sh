#!/usr/bin/env bash
# Runs clang-tidy on the C and C++ files, or on those given. scripts/lint.sh calls it.
#   tidy.sh [FILE...]
# Most of clang-tidy's time goes into headers, so the files that the build compiles together are checked together.
# They are pasted into one file rather than included, since some checks look only at the main file.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

folder=$build/lint
marker='#undef PINTRACE_TIDY_NEXT_FILE // '

# Any #undef also makes readability-duplicate-include forget the includes so far.
paste_files() {
  local file
  for file; do
    printf '#define PINTRACE_TIDY_NEXT_FILE\n%s%s\n' "$marker" "$file"
    cat "$file"
  done
}

# with_original_places BATCH: turns each BATCH:LINE in the input into the FILE:LINE that it was pasted from.
with_original_places() {
  awk -v batch="$1" -v marker="$marker" '
    FILENAME == batch {
      if (index($0, marker) == 1) { file = substr($0, length(marker) + 1); start = FNR }
      place[FNR] = file ":" (FNR - start)
      next
    }
    index($0, batch ":") == 1 {
      rest = substr($0, length(batch) + 2)
      $0 = place[rest + 0] substr(rest, index(rest, ":"))
    }
    # The line numbers beside a quoted line are those of the batch.
    { sub(/^ *[0-9]+ \| /, "      | ") }
    !/ generated\.$/' "$1" -
}

# check_batch NUMBER: unless this very input has passed before.
check_batch() {
  local files flags batch key
  mapfile -t files <"$folder/batches/$1.files"
  mapfile -t flags <"$folder/batches/$1.flags"
  batch=$folder/batches/$1.${files[0]##*.}
  paste_files "${files[@]}" >"$batch"
  # With all that it includes, comments too, wherever the checkout is.
  key=$({ clang-tidy-22 --version && cat .clang-tidy "$batch" && echo "${flags[@]}" &&
    clang-22 "${flags[@]}" -w -E -C -P -dD -dI "$batch"; } | sed "s|$build||g; s|$root||g; s|/batches/$1\.||g" | sha256sum)
  [[ ! -e $cache/tidy/${key%% *} ]] || return 0
  # Version 22 is the first that does not search system headers. GCC 12's stable_sort calls a deprecated function;
  # the build reports such calls in our own code.
  clang-tidy-22 --quiet --config-file .clang-tidy "$batch" -- "${flags[@]}" -Wno-unknown-warning-option \
    -Wno-deprecated-declarations 2>&1 | with_original_places "$batch"
  touch "$cache/tidy/${key%% *}"
}

declare -A unchecked=()
batches=0

# add_batch OPTIONS FILE...: takes those that no batch has yet. OPTIONS has one on each line.
add_batch() {
  local options=$1 file files=()
  shift
  for file; do
    [[ -n ${unchecked[$file]:-} ]] || continue
    unset 'unchecked[$file]'
    files+=("$file")
  done
  ((${#files[@]} > 0)) || return 0
  batches=$((batches + 1))
  printf '%s\n' "${files[@]}" >"$folder/batches/$batches.files"
  { echo "$options" && dirname "${files[@]}" | sort --unique | sed "s|^|-iquote$root/|"; } >"$folder/batches/$batches.flags"
}

make_batches() {
  local source command options members file
  rm -rf "$folder/batches"
  mkdir "$folder/batches"
  while read -r source && read -r command; do
    # Without the compiler before them, and "-o OBJECT -c SOURCE" after.
    options=$(eval "printf '%s\n' $command" | sed 1d | head --lines -4)
    members=("$source")
    [[ $source != */Unity/unity_* ]] || mapfile -t members < <(sed -n 's/^#include "\(.*\)"$/\1/p' "$source")
    add_batch "$options" "${members[@]#"$root/"}"
  done < <(jq --raw-output '.[] | .file, .command' "$folder/compile_commands.json")
  # These belong to no target of ours.
  for file in "${!unchecked[@]}"; do
    case $file in
      *.bpf.c) options=$(cat "$folder/bpf/flags.txt") ;;
      *.c) options=-std=gnu17 ;;
      *) options=-std=c++20 ;;
    esac
    add_batch "$(printf '%s\n' "$options" "-I$root" "-I$root/bpf" "-I$root/runtime/include")" "$file"
  done
}

# In a batch, misc-unused-using-decls takes a use in a later file for one in this file.
check_using_declarations() {
  local file name status=0
  for file; do
    while read -r name; do
      (($(grep --count --word-regexp "$name" "$file") > 1)) || { echo "$file: using $name is unused" && status=1; }
    done < <(sed -En 's/^ *using [A-Za-z0-9_:]*::([A-Za-z0-9_]+);.*/\1/p' "$file")
  done
  return "$status"
}

if [[ ${1:-} == --batch ]]; then
  check_batch "$2"
  exit
fi

cd "$root"
mapfile -t sources < <(git ls-files --cached --others --exclude-standard '*.c' '*.cpp')
(($# == 0)) || mapfile -t sources < <(realpath --relative-to . -- "$@")
for source in "${sources[@]}"; do
  [[ -f $source ]] || fail "there is no file $source"
  unchecked[$source]=1
done

configure "$folder" -DBUILD_TESTING=ON -DPINTRACE_BUILD_BENCHMARKS=ON
compile "$folder" generated_headers
check_using_declarations "${sources[@]}"
make_batches
mkdir -p "$cache/tidy"
seq "$batches" | xargs --max-procs "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --max-args 1 scripts/tidy.sh --batch
echo "clang-tidy passed ${#sources[@]} files, in $batches batches."
