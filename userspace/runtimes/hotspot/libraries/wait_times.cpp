#include "runtimes/hotspot/libraries/wait_times.hpp"

namespace pintrace::hotspot {
namespace {

// From JDK 25 on, the timers of a ForkJoinPool have a clock that starts far below zero.
std::uint64_t deadline_of_timer(Objects& objects, Address thread, Address task) {
  if (!objects.has(task, "when")) return objects.number<std::uint64_t>(task, "time");
  const Address timers = objects.follow(objects.follow(thread, "scheduler"), "delayScheduler");
  return objects.number<std::uint64_t>(task, "when") -
         objects.static_number<std::uint64_t>(objects.class_of(timers), "nanoTimeOffset");
}

}  // namespace

void read_wait_times(Objects& objects, Address thread, Address blocker, bool is_parked, Nanos nano_time,
                     Actor& actor) {
  constexpr std::uint64_t kNanosInMilli = 1'000'000;
  // Beyond this, the JDK has cut the timeout short so that its sums do not overflow.
  constexpr std::uint64_t kLongest = INT64_MAX / 4;
  std::uint64_t timeout = 0, deadline = 0;
  if (blocker != 0 && objects.class_name(blocker) == "java.util.concurrent.CompletableFuture$Signaller") {
    timeout = objects.number<std::uint64_t>(blocker, "nanos");
    deadline = objects.number<std::uint64_t>(blocker, "deadline");
  } else if (const Address task =
                 objects.has(thread, "timeoutTask") ? objects.follow(thread, "timeoutTask") : 0) {
    timeout = objects.number<std::uint64_t>(thread, "timeout");
    if (!is_parked) timeout = std::min(timeout, kLongest / kNanosInMilli + 1) * kNanosInMilli;
    deadline = deadline_of_timer(objects, thread, task);
  }
  if (timeout == 0 || timeout > kLongest) return;
  actor.timeout = Nanos(timeout);
  const Nanos age(
      static_cast<std::int64_t>(static_cast<std::uint64_t>(nano_time.count()) - (deadline - timeout)));
  if (age > Nanos() && age <= nano_time) actor.age = age;
}

}  // namespace pintrace::hotspot
