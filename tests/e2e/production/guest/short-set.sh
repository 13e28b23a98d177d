#!/usr/bin/env bash
# short-set.sh FOLDER_OF_PROGRAMS: what scripts/test-guest.sh runs in its guests on x86-64.
set -euo pipefail
# shellcheck source=passes.sh
source "$(dirname "$0")/passes.sh"
cd "$1"

# Every BPF program is loaded once, so that a refusal comes with the end of the verifier's log.
if ! ./pintrace --verbose --events pinned,blocked,busy,monitor_enter,monitor_wait -- ./plain_c >"$TMPDIR/log" 2>&1; then
  tail -n 60 "$TMPDIR/log"
  exit 1
fi

passes e2e_tests Events.EveryOperationUnderEveryCause Events.TimeLostToARivalIsRunQueueTime \
  Events.TheStackIsWholeThroughLibcAndNamedAfterAnExit Targets.SystemWideTracingFindsOldNewAndLateLoadingProcesses \
  OpenPins.OneIsShownWhenTracingEndsOrItsProcessIsKilled
passes hangs_e2e_tests GreenHolds.ABlockedCallHasItsPathItsStacksAndItsWaker \
  GreenHolds.ABusyThreadHasItsHottestStackAndNothingIsReportedTwice \
  GreenDump.AHolderThatHasNoCarrierIsADeadlockThroughTheCarriers
passes kernel_e2e_tests Sockets.WhoSpokeLastIsKnownHoweverPromptly Sockets.AKernelWithTheFewestFeaturesGivesTheSame \
  Sockets.AConnectionCountsOnceAndKeepsItsPortWithoutItsListener Sockets.AUnixListenerHasItsQueueAndItsUnreadClients \
  Threads.AnAgeIsNeverMoreThanTheTruth Threads.EachCallHasItsTimeout Limits.MemoryIsALimitOnceItHoldsThreadsBack
passes loops_e2e_tests Asyncio.AProcessInAContainerIsTracedAndDumped
passes production_e2e_tests Containers.TheBuildInTheOverlayIsTracedAndNotTheHostsAtTheSamePath \
  Containers.AControlGroupSelectsItsProcessesOldAndNewAndThoseBelowIt \
  Processes.AnExecByAGreenThreadIsFollowedToo PinStarts.APinThatNeverSleepsIsShownWhileItLasts \
  Harmless.KillingTwoTracersInTurnLeavesNothingInTheTargetOrItsForkedChild
# Only Debian's kernels have that level.
[[ $(uname -v) == *Debian* ]] || export GTEST_FILTER='-*.DebiansPerfEventParanoid*'
# Last, since nothing can be traced after them.
./guest_tests
