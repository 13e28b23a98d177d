#!/usr/bin/env bash
# compile-classes.sh FOLDER: what the Java tests of aarch64-set.sh would compile, which is slow under emulation.
# shellcheck source=../../../../scripts/common.sh
source "$(dirname "$0")/../../../../scripts/common.sh"

for version in 21 25; do
  jdk=$(find_jdk "$version") || fail "JDK $version is missing; set JAVA${version}_HOME, or install micromamba"
  "$jdk/bin/javac" --source "$version" --enable-preview --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED -nowarn \
    -d "$1/$version" "$root"/tests/e2e/java/{Hang,Incidents,Stacks,Support}.java 2>&1 | { grep -v '^Note: ' || true; }
  for program in Hang Incidents Stacks; do ln -s "$version" "$1/$program$version"; done
done
