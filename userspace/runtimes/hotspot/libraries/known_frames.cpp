// The tables have the ends of functions' names, since shading puts a library into another package.
#include "runtimes/hotspot/libraries/known_frames.hpp"

#include <algorithm>
#include <span>

#include "runtimes/hotspot/stacks/name_lists.hpp"
#include "runtimes/hotspot/stacks/ownership.hpp"

namespace pintrace::hotspot {
namespace {

// These run no job, so whatever they wait in is a wait for the next.
constexpr auto kFetchers = std::to_array<std::string_view>({
    "java.util.concurrent.ThreadPoolExecutor.getTask",
    "java.util.concurrent.ForkJoinPool.awaitWork",
    "java.lang.ref.Reference.waitForReferencePendingList",
    "java.lang.VirtualThread.takeVirtualThreadListToUnblock",
    "sun.nio.ch.EPollPort$EventHandlerTask.poll",
    ".tomcat.util.threads.ThreadPoolExecutor.getTask",
    ".jetty.util.thread.QueuedThreadPool.idleJobPoll",
    ".jetty.util.thread.QueuedThreadPool$Runner.idleJobPoll",
    ".jetty.util.thread.ReservedThreadExecutor$ReservedThread.reservedWait",
    ".jetty.util.thread.ReservedThreadExecutor$ReservedThread.waitForTask",
    ".coroutines.scheduling.CoroutineScheduler$Worker.park",
    ".coroutines.scheduling.CoroutineScheduler$Worker.doPark",
    ".util.concurrent.SingleThreadEventExecutor.takeTask",
    ".util.concurrent.GlobalEventExecutor.takeTask",
    ".util.HashedWheelTimer$Worker.waitForNextTick",
    ".forkjoin.ForkJoinPool.awaitWork",
    ".forkjoin.ForkJoinPool.idleAwaitWork",
    ".actor.LightArrayRevolverScheduler.waitNanos",
    ".dispatch.affinity.AffinityPool$IdleStrategy.idle",
    ".jboss.threads.EnhancedQueueExecutor$PoolThreadNode.park",
    ".jboss.threads.QueueExecutor.takeTask",
});

// These also run the jobs, so only a wait that they have called themselves counts.
constexpr auto kWorkLoops = std::to_array<std::string_view>({
    "java.util.TimerThread.mainLoop",
    "java.util.concurrent.DelayScheduler.loop",
    "java.lang.ref.Finalizer$FinalizerThread.run",
    "jdk.internal.ref.CleanerImpl.run",
    "sun.nio.ch.EPollPort$EventHandlerTask.run",
    "sun.nio.fs.AbstractPoller.run",
    "sun.net.www.http.KeepAliveCache.run",
    ".juli.AsyncFileHandler$LoggerThread.run",
    ".catalina.core.StandardServer.await",
    ".catalina.core.ContainerBase$ContainerBackgroundProcessor.run",
    ".jetty.util.thread.QueuedThreadPool$Runner.run",
    ".jetty.util.thread.QueuedThreadPool.join",
    ".coroutines.DefaultExecutor.run",
    ".util.ThreadDeathWatcher$Watcher.run",
    ".forkjoin.ForkJoinPool.scan",
    ".jboss.threads.EnhancedQueueExecutor$ThreadBody.run",
    ".jboss.threads.EnhancedQueueExecutor$SchedulerTask.run",
    ".quartz.simpl.SimpleThreadPool$WorkerThread.run",
    ".quartz.core.QuartzSchedulerThread.run",
    ".quartz.impl.jdbcjobstore.JobStoreSupport$MisfireHandler.run",
    ".quartz.impl.jdbcjobstore.JobStoreSupport$ClusterManager.run",
    ".common.base.internal.Finalizer.run",
});

struct KnownFuture {
  std::string_view part;  // of the names of its functions
  std::string_view api;
};

constexpr auto kFutures = std::to_array<KnownFuture>({
    {".util.concurrent.AbstractFuture.", "Future"},
    {".util.concurrent.AbstractFuture$TrustedFuture.", "Future"},
    {".util.concurrent.AbstractFutureState.", "Future"},
    {".util.concurrent.OverflowAvoidingLockSupport.", "Future"},
    {".util.concurrent.FluentFuture$TrustedFuture.", "Future"},
    {".util.concurrent.DefaultPromise.", "Promise"},
    {".channel.DefaultChannelPromise.", "Promise"},
    {"scala.concurrent.impl.Promise$DefaultPromise.", "Future"},
    {"reactor.core.publisher.BlockingSingleSubscriber.", "Mono"},
    {"reactor.core.publisher.BlockingOptionalMonoSubscriber.", "Mono"},
    {".kafka.clients.producer.internals.ProduceRequestResult.", "KafkaFuture"},
    {".kafka.clients.producer.internals.FutureRecordMetadata.", "KafkaFuture"},
    {".kafka.common.internals.KafkaFutureImpl", "KafkaFuture"},
    {".coroutines.BlockingCoroutine.joinBlocking", "runBlocking"},
    {".http.concurrent.BasicFuture.", "Future"},
    {".hc.core5.concurrent.BasicFuture.", "Future"},
});

struct KnownPool {
  PoolLibrary library;
  std::string_view part;      // of the name of the function that borrows or creates
  std::string_view waits_in;  // the same, of the one that calls the JDK to wait for a return
};

constexpr auto kPools = std::to_array<KnownPool>({
    {PoolLibrary::hikari, ".hikari.pool.HikariPool.getConnection", ".hikari.util.ConcurrentBag.borrow"},
    {PoolLibrary::hikari, ".hikari.pool.HikariPool$PoolEntryCreator.call", {}},
    {PoolLibrary::commons1, ".pool.impl.GenericObjectPool.borrowObject", ".GenericObjectPool.borrowObject"},
    {PoolLibrary::commons1, ".pool.impl.GenericKeyedObjectPool.borrowObject",
     ".GenericKeyedObjectPool.borrowObject"},
    {PoolLibrary::commons2, ".pool2.impl.GenericObjectPool.borrowObject", ".pool2.impl.LinkedBlockingDeque."},
    {PoolLibrary::commons2, ".pool2.impl.GenericObjectPool.create", ".pool2.impl.GenericObjectPool.create"},
    {PoolLibrary::commons2, ".pool2.impl.GenericObjectPool.create", ".pool2.impl.BaseGenericObjectPool.wait"},
    {PoolLibrary::commons2, ".pool2.impl.GenericKeyedObjectPool.borrowObject",
     ".pool2.impl.LinkedBlockingDeque."},
    {PoolLibrary::tomcat, ".tomcat.jdbc.pool.ConnectionPool.borrowConnection", "FairBlockingQueue.poll"},
    {PoolLibrary::tomcat, ".tomcat.jdbc.pool.ConnectionPool.borrowConnection",
     ".ConnectionPool.borrowConnection"},
    {PoolLibrary::http4, ".http.pool.AbstractConnPool.getPoolEntryBlocking",
     ".AbstractConnPool.getPoolEntryBlocking"},
    {PoolLibrary::http4, ".http.pool.AbstractConnPool.getPoolEntryBlocking",
     ".http.pool.PoolEntryFuture.await"},
    {PoolLibrary::http4, ".http.pool.AbstractConnPool$", {}},
    {PoolLibrary::http5, ".client5.http.impl.io.PoolingHttpClientConnectionManager$",
     ".core5.concurrent.BasicFuture.get"},
    {PoolLibrary::http5, ".core5.pool.StrictConnPool$", ".core5.concurrent.BasicFuture.get"},
});

constexpr auto kWorkers = std::to_array<std::string_view>({
    "java.util.concurrent.ThreadPoolExecutor.runWorker",
    ".tomcat.util.threads.ThreadPoolExecutor.runWorker",
    ".jetty.util.thread.QueuedThreadPool$Runner.run",
    ".coroutines.internal.LimitedDispatcher$Worker.run",
    ".coroutines.internal.LimitedDispatcher.run",
});

constexpr auto kAcceptors = std::to_array<std::string_view>(
    {".tomcat.util.threads.LimitLatch.countUpOrAwait", ".jetty.server.AbstractConnector$Acceptor.run"});

class FrameMatcher {
 public:
  explicit FrameMatcher(const Stack& stack) : frames_(stack.frames), found_{find_jdk_wait(stack)} {
    while (caller_ < frames_.size() && is_in_jdk_package(frames_[caller_].function)) ++caller_;
  }

  KnownFrames match() && {
    const std::size_t depth = found_.wait.depth;
    found_.awaits_work = find_any(kFetchers) < frames_.size() ||
                         (depth > 0 && (is_any_of(depth, kWorkLoops) || is_any_of(depth - 1, kWorkLoops)));
    found_.shuts_down = std::ranges::any_of(frames_, [](const Frame& frame) {
      return is_any(frame.function, {"java.lang.Shutdown.exit", "java.lang.Shutdown.shutdown"});
    });
    if (is_plain_wait() && is_any_of(caller_, kAcceptors)) found_.of_acceptor = around(caller_);
    const std::size_t worker = find_any(kWorkers);
    if (worker < frames_.size()) found_.of_executor = around(worker);
    found_.is_lent_worker = has(worker, ".LimitedDispatcher");
    match_pool();
    if (is_plain_wait() && !found_.awaits_work) match_future();
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool has(std::size_t depth, std::string_view part) const {
    return depth < frames_.size() && !part.empty() && frames_[depth].function.find(part) != std::string::npos;
  }
  [[nodiscard]] bool is_any_of(std::size_t depth, std::span<const std::string_view> endings) const {
    return depth < frames_.size() &&
           std::ranges::any_of(
               endings, [&](std::string_view ending) { return frames_[depth].function.ends_with(ending); });
  }
  [[nodiscard]] std::size_t find_any(std::span<const std::string_view> endings) const {
    std::size_t depth = 0;
    while (depth < frames_.size() && !is_any_of(depth, endings)) ++depth;
    return depth;
  }
  // Compiled code may have dropped an object that its caller still needs.
  [[nodiscard]] KnownFrames::Span around(std::size_t depth) const {
    return {depth, std::min(depth + 3, frames_.size())};
  }

  // One of those from which libraries build their own.
  [[nodiscard]] bool is_plain_wait() const {
    const WaitKind kind = found_.wait.kind;
    return kind == WaitKind::park || kind == WaitKind::sleep || kind == WaitKind::condition ||
           kind == WaitKind::latch || kind == WaitKind::queue;
  }

  void become(WaitKind kind, std::string_view api, std::size_t depth) {
    found_.wait.kind = kind;
    found_.wait.api = api;
    found_.wait.depth = depth;
  }

  void match_pool() {
    constexpr std::size_t kMostHelpers = 4;
    for (std::size_t depth = caller_; depth < frames_.size(); ++depth) {
      if (!has(depth, "Pool")) continue;
      for (const KnownPool& pool : kPools) {
        if (!has(depth, pool.part)) continue;
        found_.pool = pool.library;
        found_.of_pool = around(depth);
        if (!is_plain_wait() || !has(caller_, pool.waits_in) || depth > caller_ + kMostHelpers) continue;
        found_.of_pool.first = caller_;
        return become(WaitKind::pool, name_of(pool.library), depth + 1);
      }
      if (found_.pool != PoolLibrary::none) return;
    }
  }

  void match_future() {
    for (std::size_t depth = caller_;; ++depth) {
      const auto known =
          std::ranges::find_if(kFutures, [&](const KnownFuture& one) { return has(depth, one.part); });
      if (known == kFutures.end()) return;
      become(WaitKind::future, known->api, depth + 1);
      // Netty's pool hands out a plain promise, and has no frame of its own.
      if (known->api != "Promise") continue;
      found_.pool = PoolLibrary::netty;
      found_.of_pool = around(depth + 1);
    }
  }

  std::span<const Frame> frames_;
  KnownFrames found_;
  std::size_t caller_ = 0;  // the innermost frame that is not the JDK's
};

}  // namespace

KnownFrames find_known_frames(const Stack& stack) { return FrameMatcher(stack).match(); }

std::string_view name_of(PoolLibrary library) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"", "HikariPool", "GenericObjectPool", "GenericObjectPool",
                                       "Tomcat JDBC", "HttpClient", "HttpClient", "FixedChannelPool"});
  return kNames.at(static_cast<std::size_t>(library));
}

}  // namespace pintrace::hotspot
