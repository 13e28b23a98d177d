#!/usr/bin/env bash
# aarch64-set.sh FOLDER_OF_PROGRAMS: for each runtime, at least a pin with its stack, a blocked call and a deadlock.
set -euo pipefail
# shellcheck source=passes.sh
source "$(dirname "$0")/passes.sh"
cd "$1"

./pintrace doctor --verbose | tail -n 40
./recording_tests --gtest_brief=1 --gtest_filter='*Version*'
./runtime_tests --gtest_brief=1 --gtest_filter='*Threads.*:*Monitors.*'

passes e2e_tests Events.EveryOperationUnderEveryCause Events.TheStackIsWholeThroughLibcAndNamedAfterAnExit
passes hangs_e2e_tests GreenHolds.ABlockedCallHasItsPathItsStacksAndItsWaker \
  GreenHolds.ABusyThreadHasItsHottestStackAndNothingIsReportedTwice GreenDump.CyclesOfMonitorsAndOfClassesAreDeadlocks
passes kernel_e2e_tests Sockets.WhoSpokeLastIsKnownHoweverPromptly Threads.EachCallHasItsTimeout
passes loops_e2e_tests Python/AsyncioOn.{ADumpGroupsTheTasksAndNamesWhatHoldsTheLoop,ADumpFollowsLocksToTheirOwners}/system_own
for version in 21 25; do
  passes e2e_tests "Jdk/EachJvm.AHangFromBeforeTheAttachIsShownWithItsHolder/$version" \
    "Jdk/EverySupportedJvm.StacksEqualStackWalkersAndNamesMayBeInAnyScript/$version"
  passes hangs_e2e_tests "Jdk/JvmHangs."{ANativePollHasItsPeerAndItsJavaCaller,CyclesOfMonitorsAndOfClassesAreDeadlocks}"/$version"
done

./pintrace record --threshold 0 -o "$TMPDIR/guest.rec" -- ./plain_c
./pintrace export "$TMPDIR/guest.rec" -f json | sha256sum
base64 "$TMPDIR/guest.rec" | sed 's/^/recording: /'
