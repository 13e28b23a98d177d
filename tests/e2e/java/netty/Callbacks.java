import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.util.concurrent.DefaultEventExecutorGroup;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.Selector;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/** Tasks that hold a loop and tasks that do not. The argument is "tour", "first", "brief", or the shape of a hang. */
public class Callbacks {
  static final class Ledger {}

  static final Ledger ledger = new Ledger();
  static final ReentrantLock lock = new ReentrantLock();
  static volatile Object kept;

  static final java.lang.management.ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();

  // On one line and with no call of our own, since running compiled code is placed only by the nearest safepoint.
  static Void crunch(long milliseconds) { long sum = 0; for (long end = CLOCK.getCurrentThreadCpuTime() + milliseconds * 1_000_000; CLOCK.getCurrentThreadCpuTime() < end; ) for (int step = 0; step < 100_000; step++) sum = sum * 31 + step; kept = sum; return null; } // crunch

  static Void nap(long milliseconds) throws InterruptedException {
    Thread.sleep(milliseconds); // nap
    return null;
  }

  static Void post() {
    synchronized (ledger) { // post
      return null;
    }
  }

  static Void take() {
    lock.lock(); // take
    lock.unlock();
    return null;
  }

  static Void query(ServerSocket server) throws Exception {
    try (Socket socket = new Socket(server.getInetAddress(), server.getLocalPort())) {
      socket.setSoTimeout(300);
      socket.getInputStream().read(); // query
    } catch (java.net.SocketTimeoutException expected) {
      kept = expected;
    }
    return null;
  }

  static Void pollElsewhere() throws Exception {
    try (Selector selector = Selector.open()) {
      selector.select(300); // poll
    }
    return null;
  }

  static Void drip() throws InterruptedException {
    for (int count = 0; count < 100; count++) Thread.sleep(4); // drip
    return null;
  }

  static void waitBehindOwner(EventLoop loop, Callable<Void> task, boolean onMonitor) throws Exception {
    Thread thread = loop.submit(Thread::currentThread).get();
    java.util.concurrent.Future<Void> waiter;
    lock.lock();
    synchronized (ledger) {
      waiter = loop.submit(task);
      while (onMonitor ? thread.getState() != Thread.State.BLOCKED : !lock.hasQueuedThreads()) Thread.onSpinWait();
      Thread.sleep(300);
    }
    lock.unlock();
    waiter.get();
  }

  static void behaveWell(EventLoop loop) throws Exception {
    CountDownLatch done = new CountDownLatch(400);
    for (int count = 0; count < 400; count++) {
      loop.execute(() -> {
        crunch(1);
        done.countDown();
      });
    }
    done.await();

    Object[] many = new Object[4_000_000];
    for (int index = 0; index < many.length; index++) many[index] = new int[1];
    kept = many;
    java.util.concurrent.Future<?> ticker = loop.scheduleAtFixedRate(() -> {}, 0, 1, TimeUnit.MILLISECONDS);
    System.gc();
    System.gc();
    ticker.cancel(false);

    new DefaultEventExecutorGroup(1, Callbacks::daemon).submit(() -> nap(300)).get();
  }

  static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "plain");
    thread.setDaemon(true);
    return thread;
  }

  static void tour() throws Exception {
    ServerSocket silent = new ServerSocket(0, 5, InetAddress.getLoopbackAddress());
    EventLoopGroup group = new NioEventLoopGroup(1);
    EventLoop loop = group.next();
    EventLoop plain = new NioEventLoopGroup(1, (ThreadFactory) Callbacks::daemon).next();
    EventLoop pooled = new NioEventLoopGroup(1, Executors.newCachedThreadPool(Callbacks::daemon)).next();
    // These load their classes.
    for (EventLoop one : new EventLoop[] {loop, plain, pooled}) one.submit(() -> crunch(1)).get();
    new Socket(silent.getInetAddress(), silent.getLocalPort()).close();
    await("ready");
    for (EventLoop one : new EventLoop[] {loop, plain, pooled}) one.submit(() -> nap(300)).get();
    waitBehindOwner(loop, Callbacks::post, true);
    waitBehindOwner(loop, Callbacks::take, false);
    loop.submit(() -> query(silent)).get();
    loop.submit(Callbacks::pollElsewhere).get();
    loop.submit(() -> crunch(400)).get();
    loop.submit(Callbacks::drip).get();
    behaveWell(loop);
    group.shutdownGracefully(400, 5000, TimeUnit.MILLISECONDS).sync();
  }

  static Void waitBriefly(ServerSocket silent) throws Exception {
    nap(2);
    try (Socket socket = new Socket(silent.getInetAddress(), silent.getLocalPort())) {
      socket.setSoTimeout(5);
      socket.getInputStream().read(); // brief read
    } catch (java.net.SocketTimeoutException expected) {
      kept = expected;
    }
    try {
      new CompletableFuture<>().get(5, TimeUnit.MILLISECONDS); // brief result
    } catch (java.util.concurrent.TimeoutException expected) {
      kept = expected;
    }
    return null;
  }

  static void brief() throws Exception {
    ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    EventLoop loop = new NioEventLoopGroup(1).next();
    for (int round = 0; round < 20; round++) loop.schedule(() -> waitBriefly(silent), 20, TimeUnit.MILLISECONDS).get();
  }

  static Void awaitOwnTask(EventLoop loop) throws Exception {
    CompletableFuture<Void> result = new CompletableFuture<>();
    loop.execute(() -> result.complete(null));
    return result.get(); // own task
  }

  static Void awaitOther(EventLoop other, CountDownLatch bothBegun) throws Exception {
    bothBegun.countDown();
    bothBegun.await();
    other.submit(() -> {}).sync(); // other loop
    return null;
  }

  static void hang(String shape) throws Exception {
    EventLoopGroup group = new NioEventLoopGroup(3);
    EventLoop first = group.next();
    EventLoop second = group.next();
    for (var loop : group) loop.submit(() -> {}).get();
    Thread firstThread = first.submit(Thread::currentThread).get();
    CountDownLatch bothBegun = new CountDownLatch(2);
    switch (shape) {
      case "sleep" -> first.submit(() -> nap(3_600_000));
      case "spin" -> first.submit(() -> crunch(3_600_000));
      case "own-task" -> first.submit(() -> awaitOwnTask(first));
      case "each-other" -> {
        first.submit(() -> awaitOther(second, bothBegun));
        second.submit(() -> awaitOther(first, bothBegun));
      }
      default -> kept = shape;
    }
    // JDK 17 has no such method.
    if (Boolean.getBoolean("virtual"))
      ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, (Runnable) () -> {})).join();
    if (shape.equals("spin")) {
      while (Arrays.stream(firstThread.getStackTrace()).noneMatch(frame -> frame.getMethodName().equals("crunch"))) Thread.sleep(1);
    } else {
      Ready.awaitQuiet();
    }
    await("stuck");
  }

  static void await(String word) throws java.io.IOException {
    System.out.println(word);
    System.in.read();
  }

  public static void main(String[] arguments) throws Exception {
    switch (arguments[0]) {
      case "tour" -> tour();
      case "first" -> new NioEventLoopGroup(1).submit(() -> nap(1500)).get();
      case "brief" -> brief();
      default -> hang(arguments[0]);
    }
    System.exit(0);
  }
}
