// Every number that a verdict depends on, with its reason. Shares are fractions of 1.
#pragma once

#include <chrono>
#include <cstdint>

namespace pintrace::threshold {

using std::chrono::milliseconds;

// Watching

// Long enough for the kernel's CPU accounting and a scheduler's queue to settle.
inline constexpr milliseconds kTimeToJudgeLoad{300};
// Long enough to tell a spell of pauses, of a crowded machine or of computing from chance. A trace's dump
// watches no longer, since its periodic checks have done the watching.
inline constexpr milliseconds kTimeToJudgeSpell{850};
// A trace takes a dump once every carrier of a scheduler has been held for this long.
inline constexpr milliseconds kStall{1000};

// Carriers

// Holds take most of the carriers' time. It is over a half, so that one held carrier of two is not enough.
inline constexpr double kMostlyHeld = 0.55;
// Holds take a real share of the carriers' time, or most of one carrier's. One short pin does neither.
inline constexpr double kPartlyHeld = 0.25;
inline constexpr double kOneCarrierHeld = 0.75;
// A queue is a backlog if it is there in this share of the readings, since a burst of work is none...
inline constexpr double kMostOfTheTime = 0.75;
// ...and has this many threads for each carrier, or keeps a thread waiting this long or for the threshold.
inline constexpr double kQueuedPerCarrier = 1.5;
inline constexpr milliseconds kLongWaitInQueue{20};
// The same for a queue that snapshots count, which also has the threads that are only passing through.
inline constexpr std::uint64_t kListedPerCarrier = 2;
// A loop's queue cannot be counted, so it has a backlog if it is hardly ever idle.
inline constexpr double kLoopNeverIdle = 0.9;
inline constexpr std::size_t kLeastLoopReadings = 5;
// Threads only yield if this share of the queue has just done so, and a turn is too short for real work.
inline constexpr double kMostlyYielding = 1.0 / 3;
inline constexpr std::chrono::microseconds kEmptyTurn{10};

// Pauses, as shares of the time watched

inline constexpr double kPaused = 1.0 / 3;
// Enough to be worth a longer watch.
inline constexpr double kOftenPaused = 0.1;

// CPU time, in CPUs

// Below this, a process is too idle to be short of CPU time.
inline constexpr double kWantsCpu = 0.5;
// Under a quota it is throttled if its threads queue this much, and get less than this share of their wish.
inline constexpr double kQueuedUnderQuota = 0.3;
inline constexpr double kShareUnderQuota = 0.8;
// Without one it takes more, and almost no idle CPU: threads that wake each other queue even beside one.
inline constexpr double kQueuedOnCrowdedHost = 0.4;
inline constexpr double kShareOnCrowdedHost = 0.6;
inline constexpr double kNoIdleCpu = 0.25;
// Busy carriers lack CPU time if they queue this many times as long as they run, and the process gets less
// than this share of its CPUs. Above that share they only queue behind each other.
inline constexpr double kCarriersMostlyQueued = 2;
inline constexpr double kShareOfBusyCarriers = 0.4;
// The runtime's own threads, such as a collector's, are busy; and the process takes this many times the CPU
// time of the program's threads.
inline constexpr double kBusyRuntime = 0.25;
inline constexpr double kMostlyRuntime = 3;
// Enough idle time that another carrier would get some.
inline constexpr double kFreeCpu = 0.5;

// Lines of waiting threads

// With one snapshot to go by, a shorter line may be chance.
inline constexpr std::uint64_t kLongLine = 16;
// Those who time out leave a line too, so it moves only if more than this share of it has left.
inline constexpr double kHighTurnover = 0.5;

// The structure of code

// A loop whose call leads to the wait through no more frames than this is what waits, even if it takes no
// result.
inline constexpr std::size_t kNearLoop = 4;
// A thread with no more frames of the program's than this has done nothing but wait.
inline constexpr std::size_t kShallowStack = 2;
// A runtime calls a thread's first function through fewer frames than this.
inline constexpr std::size_t kEntryFrames = 4;
// A loop that sleeps longer than this does a periodic job, and does not poll.
inline constexpr milliseconds kLongestPoll{2000};

// Clients

// The clocks of sockets and of the scheduler can differ by this much.
inline constexpr milliseconds kClockSlack{250};
// A handler falls asleep within this time of its request.
inline constexpr milliseconds kHandlerDelay{1000};
// Without ages, a group is taken for the handlers if the smaller of the two counts is this share of the
// larger.
inline constexpr double kLikeCount = 0.5;
// A handler that waits for news with a timeout up to this serves a long poll.
inline constexpr std::chrono::minutes kLongestLongPoll{5};
// Fewer unread bytes on a connection that the process has opened may be TLS tickets or a greeting. From the
// second on, the sender may have been stopped by a full window.
inline constexpr std::uint64_t kUnreadPile = 4096;
inline constexpr std::uint64_t kFullWindow = 65'536;

// What a trace learns

// A wait is normal up to this many times its usual length.
inline constexpr int kTimesUsual = 2;
// A length is usual once waits have had it this many times. An outage comes once.
inline constexpr std::size_t kTimesToBeUsual = 3;
// A port answers promptly if it has left a client waiting in less than this share of the checks at which it
// was answering. HTTP/2 and long polls leave one nearly always.
inline constexpr double kSeldomWaiting = 0.25;
// A port is mute if it sends less than this share of what it used to for each byte received, unless it
// receives this many times as much as it used to, as in an upload, or only this share, as when idle clients
// ping.
inline constexpr double kMute = 0.05;
inline constexpr double kUpload = 2;
inline constexpr double kOnlyPings = 0.1;

// Recordings

// Any service has stray short waits. They count from this share of the time recorded.
inline constexpr double kManyShortHolds = 0.05;
inline constexpr milliseconds kStarvedByShortHolds{500};

}  // namespace pintrace::threshold
