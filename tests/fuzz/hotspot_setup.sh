# shellcheck shell=bash disable=SC2154 # scripts/fuzz.sh sources it
# Starts the hung JVMs whose memory the fuzzer corrupts. They end with their input, which is the script's to close.
compile "$folder" java_natives
jvms=()
for version in 21 25; do
  jdk=$(find_jdk "$version") || fail "JDK $version is missing; set JAVA${version}_HOME, or install micromamba"
  "$jdk/bin/javac" --enable-preview --source "$version" -d "$folder/$version" "$root"/tests/e2e/java/{Incidents,Support}.java
  for shape in stranded monitors; do
    exec {output}< <(exec "$jdk/bin/java" --enable-preview --enable-native-access=ALL-UNNAMED -Xcomp -XX:TieredStopAtLevel=1 \
      -XX:CompileCommand=quiet '-XX:CompileCommand=compileonly,Incidents::*' -cp "$folder/$version" \
      "-Dnatives=$folder/tests/e2e/libjava_natives.so" -Djdk.virtualThreadScheduler.parallelism=2 Incidents "$shape" \
      < <(exec tail --pid $$ --follow /dev/null))
    jvms+=($!)
    read -r <&"$output"
  done
done
jdk=$(find_jdk 17 || find_jdk 21)
netty=$(paste -sd: "$root/tests/e2e/java/netty/libraries.txt")
"$jdk/bin/javac" -cp "$netty" -d "$folder/netty" "$root/tests/e2e/java/netty/Callbacks.java"
exec {output}< <(exec "$jdk/bin/java" -cp "$folder/netty:$netty" Callbacks own-task < <(exec tail --pid $$ --follow /dev/null))
jvms+=($!)
read -r <&"$output"
export PINTRACE_FUZZ_PIDS=${jvms[*]}
