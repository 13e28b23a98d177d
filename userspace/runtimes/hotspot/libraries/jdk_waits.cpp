#include "runtimes/hotspot/libraries/jdk_waits.hpp"

#include <algorithm>

#include "runtimes/hotspot/stacks/name_lists.hpp"
#include "runtimes/hotspot/stacks/ownership.hpp"

namespace pintrace::hotspot {
namespace {

struct KnownWait {
  std::string_view type;    // how the class's name ends
  std::string_view method;  // how the method's name starts
  WaitKind kind;
  bool sends = false;
};

// The first that matches counts.
constexpr auto kKnownWaits = std::to_array<KnownWait>({
    {".Unsafe", "park", WaitKind::park},
    {".LockSupport", "parkNanos", WaitKind::sleep},
    {".LockSupport", "parkUntil", WaitKind::sleep},
    {".LockSupport", "park", WaitKind::park},
    {".Thread", "sleep", WaitKind::sleep},
    {".TimeUnit", "sleep", WaitKind::sleep},
    {".Object", "wait", WaitKind::condition},
    {".TimeUnit", "timedWait", WaitKind::condition},
    {"$ConditionObject", "await", WaitKind::condition},
    {".ProcessImpl", "waitFor", WaitKind::child},
    {".FileChannelImpl", "lock", WaitKind::file_lock},
    {".Thread", "join", WaitKind::thread},
    {"Executor", "awaitTermination", WaitKind::thread},
    {".ThreadFlock", "awaitAll", WaitKind::thread},
    {"Synchronizer", "acquireShared", WaitKind::latch},
    {"Synchronizer", "tryAcquireShared", WaitKind::latch},
    {"Synchronizer", "acquire", WaitKind::lock},
    {"Lock", "lock", WaitKind::lock},
    {"Lock", "tryLock", WaitKind::lock},
    {".StampedLock", "", WaitKind::lock},
    {".Semaphore", "", WaitKind::semaphore},
    {".CountDownLatch", "await", WaitKind::latch},
    {".CyclicBarrier", "await", WaitKind::latch},
    {".Phaser", "", WaitKind::latch},
    {".Exchanger", "exchange", WaitKind::queue},
    {".FutureTask", "get", WaitKind::future},
    {".CompletableFuture", "get", WaitKind::future},
    {".CompletableFuture", "join", WaitKind::future},
    {".ForkJoinTask", "awaitDone", WaitKind::future},
    {".ExecutorCompletionService", "", WaitKind::future},
    {".DelayQueue", "", WaitKind::timer},
    {"$DelayedWorkQueue", "", WaitKind::timer},
    {".DelayScheduler", "loop", WaitKind::timer},
    {".TimerThread", "mainLoop", WaitKind::timer},
    {".ForkJoinPool", "awaitWork", WaitKind::queue},
    {"ReferenceQueue", "remove", WaitKind::queue},
    {".PipedInputStream", "read", WaitKind::queue},
    {"Queue", "take", WaitKind::queue},
    {"Queue", "poll", WaitKind::queue},
    {"Deque", "take", WaitKind::queue},
    {"Deque", "poll", WaitKind::queue},
    {"Queue", "put", WaitKind::queue_room},
    {"Queue", "offer", WaitKind::queue_room},
    {"Queue", "transfer", WaitKind::queue_room},
    {"Deque", "put", WaitKind::queue_room},
    {"Deque", "offer", WaitKind::queue_room},
    {".SelectorImpl", "lockAndDoSelect", WaitKind::selector},
    {".NioSocketImpl", "accept", WaitKind::connection},
    {".ServerSocketChannelImpl", "accept", WaitKind::connection},
    {".ServerSocketChannelImpl", "blockingAccept", WaitKind::connection},
    {".DatagramChannelImpl", "park", WaitKind::connection},
    {".NioSocketImpl", "connect", WaitKind::socket, true},
    {".NioSocketImpl", "write", WaitKind::socket, true},
    {".NioSocketImpl", "", WaitKind::socket},
    {"ChannelImpl", "connect", WaitKind::socket, true},
    {"ChannelImpl", "blockingConnect", WaitKind::socket, true},
    {"ChannelImpl", "write", WaitKind::socket, true},
    {"ChannelImpl", "blockingWrite", WaitKind::socket, true},
    {"ChannelImpl", "read", WaitKind::socket},
    {"ChannelImpl", "blockingRead", WaitKind::socket},
});

}  // namespace

JdkWait find_jdk_wait(const Stack& stack) {
  JdkWait found;
  for (std::size_t depth = 0; depth < stack.frames.size(); ++depth) {
    const std::string_view function = stack.frames[depth].function;
    if (!is_in_jdk_package(function)) {
      const auto has = [&](std::string_view part) { return function.find(part) != std::string_view::npos; };
      found.is_of_idle_loop = found.kind == WaitKind::selector
                                  ? has(".channel.nio.")
                                  : has(".channel.epoll.Native.epoll") && has("Wait");
      break;
    }
    const std::string_view type = function.substr(0, function.rfind('.'));
    const std::string_view method = function.substr(function.rfind('.') + 1);
    found.timed |= starts_with_any(method, {"parkNanos", "parkUntil", "timedRead", "timedAccept",
                                            "timedFinishConnect", "finishTimedConnect"});
    const auto known = std::ranges::find_if(kKnownWaits, [&](const KnownWait& wait) {
      return type.ends_with(wait.type) && method.starts_with(wait.method);
    });
    if (known == kKnownWaits.end()) continue;
    const std::string_view api = type.substr(type.rfind('.') + 1);
    found = {known->kind, std::string(api.ends_with("$ConditionObject") ? "Condition" : api),
             depth + 1,   known->sends,
             found.timed, false};
  }
  return found;
}

}  // namespace pintrace::hotspot
