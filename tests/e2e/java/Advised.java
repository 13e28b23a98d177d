import static java.util.Map.entry;

import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import jdk.internal.vm.Continuation;

/**
 * For each piece of advice, a problem and the same code once the advice is taken: `Advised CASE...`. They run on
 * threads named "CASE" and "CASE fixed".
 */
final class Advised {
  interface Case {
    void run(boolean fixed) throws Throwable;
  }

  static final int WAIT = 250;
  static final Object MONITOR = new Object();
  static final ReentrantLock LOCK = new ReentrantLock();
  static String name;
  static volatile long sum;

  private Advised() {}

  static void sleep() {
    Support.unchecked(() -> Thread.sleep(WAIT)).run();
  }

  static Thread start(Support.Body body) {
    return Support.virtual(name, body);
  }

  static void onVirtual(Support.Body body) throws InterruptedException {
    start(body).join();
  }

  static void onPlatform(Support.Body body) {
    CompletableFuture.runAsync(Support.unchecked(body), task -> Thread.ofPlatform().start(task)).join();
  }

  static void perhapsOnPlatform(boolean fixed, Support.Body body) throws InterruptedException {
    onVirtual(fixed ? () -> onPlatform(body) : body);
  }

  static void locked(Support.Body body) throws Throwable {
    LOCK.lock();
    try {
      body.run();
    } finally {
      LOCK.unlock();
    }
  }

  static void synchronizedOn(Object monitor, Support.Body body) throws Throwable {
    synchronized (monitor) {
      body.run();
    }
  }

  static void ownMonitor(boolean fixed) throws Throwable {
    onVirtual(fixed ? () -> locked(Advised::sleep) : () -> synchronizedOn(MONITOR, Advised::sleep));
  }

  static void objectWait(boolean fixed) throws Throwable {
    Condition never = LOCK.newCondition();
    onVirtual(fixed ? () -> locked(() -> never.await(WAIT, TimeUnit.MILLISECONDS)) : () -> synchronizedOn(MONITOR, () -> MONITOR.wait(WAIT)));
  }

  /** The main thread has what the body waits for. */
  static Thread startAndKeepWaiting(Support.Body body) throws InterruptedException {
    CountDownLatch started = new CountDownLatch(1);
    Thread thread = start(() -> {
      started.countDown();
      body.run();
    });
    started.await();
    sleep();
    return thread;
  }

  static void lockInMonitor(boolean fixed) throws Throwable {
    LOCK.lock();
    Thread thread = startAndKeepWaiting(fixed ? () -> locked(() -> synchronizedOn(MONITOR, () -> {})) : () -> synchronizedOn(MONITOR, () -> locked(() -> {})));
    LOCK.unlock();
    thread.join();
  }

  static void slowOwner(boolean fixed) throws Throwable {
    Thread[] waiter = {null};
    Support.Body keepWaiting = () -> waiter[0] = startAndKeepWaiting(() -> synchronizedOn(MONITOR, () -> {}));
    synchronizedOn(fixed ? new Object() : MONITOR, keepWaiting);
    waiter[0].join();
  }

  static Integer load(Integer key) {
    sleep();
    return key;
  }

  static void callback(boolean fixed) throws Throwable {
    Map<Integer, Integer> cache = new ConcurrentHashMap<>();
    onVirtual(fixed ? () -> cache.putIfAbsent(1, load(1)) : () -> cache.computeIfAbsent(1, Advised::load));
  }

  static void foreignMonitor(boolean fixed) throws Throwable {
    PipedInputStream in = new PipedInputStream();
    PipedOutputStream out = new PipedOutputStream(in);
    Thread.ofPlatform().start(Support.unchecked(() -> {
      sleep();
      sleep();
      out.close();
    }));
    perhapsOnPlatform(fixed, in::read);
  }

  static final class Late {
    static {
      sleep();
    }

    static void use() {}
  }

  static final class Early {
    static {
      sleep();
    }

    static void use() {}
  }

  static void initializer(boolean fixed) throws Throwable {
    if (fixed) Early.use();
    onVirtual(fixed ? Early::use : Late::use);
  }

  static void loader(boolean fixed) throws Throwable {
    ClassLoader slow = new ClassLoader(Advised.class.getClassLoader()) {
      @Override
      protected Class<?> loadClass(String wanted, boolean resolve) throws ClassNotFoundException {
        sleep();
        return super.loadClass(wanted, resolve);
      }
    };
    if (fixed) Class.forName("java.util.UUID", false, slow);
    onVirtual(() -> Class.forName("java.util.UUID", false, slow));
  }

  static void reflection(boolean fixed) throws Throwable {
    var handle = MethodHandles.lookup().findStatic(Advised.class, "sleep", MethodType.methodType(void.class));
    onVirtual(fixed ? () -> handle.invoke() : () -> Advised.class.getDeclaredMethod("sleep").invoke(null));
  }

  static void criticalSection(boolean fixed) throws Throwable {
    onVirtual(() -> {
      Continuation.pin();
      if (!fixed) sleep();
      Continuation.unpin();
      if (fixed) sleep();
    });
  }

  static void selector(boolean fixed) throws Throwable {
    try (Selector selector = Selector.open()) {
      perhapsOnPlatform(fixed, () -> selector.select(WAIT));
    }
  }

  static void compute(boolean yields) {
    long hash = 1;
    for (int round = 0; round < 400; round++) {
      for (int step = 0; step < 1_000_000; step++) hash = hash * 31 + (hash >>> 7);
      if (yields) Thread.yield();
    }
    sum = hash;
  }

  /** The two threads of the problem never end, and each keeps a carrier. */
  static void lockOrder(boolean fixed) throws Throwable {
    Object first = new Object();
    Object second = new Object();
    CountDownLatch both = new CountDownLatch(fixed ? 0 : 2);
    Support.Body meet = () -> {
      both.countDown();
      while (both.getCount() > 0) Thread.onSpinWait();
    };
    List<Thread> threads = new ArrayList<>();
    for (boolean forward : new boolean[] {true, fixed}) {
      threads.add(start(() -> synchronizedOn(forward ? first : second, () -> {
        meet.run();
        synchronizedOn(forward ? second : first, () -> {});
      })));
    }
    for (Thread thread : threads) {
      if (fixed) thread.join();
      while (!fixed && thread.getState() != Thread.State.BLOCKED) Thread.yield();
    }
    sleep();
  }

  static final Map<String, Case> CASES = Map.ofEntries(
      entry("own-monitor", Advised::ownMonitor),
      entry("object-wait", Advised::objectWait),
      entry("lock-in-monitor", Advised::lockInMonitor),
      entry("slow-owner", Advised::slowOwner),
      entry("callback", Advised::callback),
      entry("foreign-monitor", Advised::foreignMonitor),
      entry("initializer", Advised::initializer),
      entry("loader", Advised::loader),
      entry("reflection", Advised::reflection),
      entry("native-frame", fixed -> perhapsOnPlatform(fixed, () -> Support.callBack(Advised::sleep))),
      entry("critical-section", Advised::criticalSection),
      entry("native-call", fixed -> perhapsOnPlatform(fixed, () -> Support.block(1000 * WAIT))),
      entry("selector", Advised::selector),
      entry("yield", fixed -> onVirtual(() -> compute(fixed))),
      entry("compute-in-monitor", fixed -> perhapsOnPlatform(fixed, () -> synchronizedOn(MONITOR, () -> compute(false)))),
      entry("lock-order", Advised::lockOrder));

  public static void main(String[] arguments) throws Throwable {
    Support.virtual("rehearsal", () -> Thread.sleep(1)).join();
    Support.repeatMissedWakeUps();
    for (String chosen : arguments) {
      for (boolean fixed : new boolean[] {true, false}) {
        name = fixed ? chosen + " fixed" : chosen;
        CASES.get(chosen).run(fixed);
      }
    }
    Support.handshake("done");
  }
}
