import java.io.FileInputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** The shapes of real hangs: {@code Incidents NAME [ARGUMENT]}. Each prints "stuck" once it has its shape. */
final class Incidents {
  static final class Logger {}

  static final class Accounts {}

  static final class Ledger {}

  static final class Left {
    static {
      meet();
      Right.use();
    }

    static void use() {}
  }

  static final class Right {
    static {
      meet();
      Left.use();
    }

    static void use() {}
  }

  static final AtomicInteger ARRIVED = new AtomicInteger();
  static final ReentrantLock APPENDER = new ReentrantLock();
  static final List<Object> KEPT = new ArrayList<>();
  static volatile long result;

  private Incidents() {}

  static void awaitIn(Thread thread, Thread.State state) throws InterruptedException {
    Support.await(() -> thread.getState() == state);
  }

  static void meet() {
    for (ARRIVED.incrementAndGet(); ARRIVED.get() < 2; ) Thread.yield();
  }

  static void append() {
    APPENDER.lock();
    APPENDER.unlock();
  }

  static void logSynchronized() {
    synchronized (new Logger()) {
      append();
    }
  }

  /** The lock is released to a thread that has no carrier, since both wait behind it. */
  static void strandSuccessor() throws Throwable {
    APPENDER.lock();
    Thread successor = Support.virtual("successor", Incidents::append);
    awaitIn(successor, Thread.State.WAITING);
    Support.Body pinned = Runtime.version().feature() < 24 ? Incidents::logSynchronized : () -> Support.callBack(Incidents::append);
    for (String name : List.of("victim-1", "victim-2")) awaitIn(Support.virtual(name, pinned), Thread.State.WAITING);
    awaitIn(Thread.ofPlatform().name("platform").daemon().start(Incidents::append), Thread.State.WAITING);
    Support.await(() -> APPENDER.getQueueLength() == 4);
    APPENDER.unlock();
  }

  /** The state that JDK 21 reaches by a race: a thread is queued, one carrier is held, and nobody wakes the other. */
  static void missWakeUp() throws Throwable {
    APPENDER.lock();
    awaitIn(Support.virtual("victim", () -> Support.callBack(Incidents::append)), Thread.State.WAITING);
    Support.await(() -> Support.scheduler().getActiveThreadCount() == 1);
    Support.await(() -> Support.carriers().noneMatch(carrier -> carrier.getState() == Thread.State.RUNNABLE));
    Support.awaitQuiet();
    Support.scheduler().setParallelism(1);
    Thread overlooked = Support.virtual("overlooked", () -> {});
    Support.scheduler().setParallelism(2);
    Support.handshake("stuck");
    Support.repeatMissedWakeUps();
    overlooked.join();
    Support.handshake("woken");
  }

  static void returnConnection() {
    for (; ; result++) Thread.yield();
  }

  /** Until it has been compiled, a yield takes as long as a little real work. */
  static void yieldInStorm() throws InterruptedException {
    for (int count = 0; count < 50; count++) Support.virtual("returner", Incidents::returnConnection);
    Support.await(() -> result > 500_000);
  }

  static void pollNatively() throws Throwable {
    ServerSocket server = new ServerSocket(0, 2, InetAddress.getLoopbackAddress());
    System.out.println(server.getLocalPort());
    for (String name : List.of("reader-1", "reader-2")) {
      Support.virtual(name, () -> Support.awaitInput(server.getLocalPort()));
      KEPT.add(server.accept());
    }
  }

  static void readOutput(String path) throws Throwable {
    try (FileInputStream output = new FileInputStream(path)) {
      ARRIVED.incrementAndGet();
      output.read();
    }
  }

  static void transfer(Object first, Object second) {
    synchronized (first) {
      meet();
      synchronized (second) {
        result++;
      }
    }
  }

  static void crossMonitors() throws InterruptedException {
    Object accounts = new Accounts();
    Object ledger = new Ledger();
    Thread debit = Support.virtual("debit", () -> transfer(accounts, ledger));
    awaitIn(Support.virtual("credit", () -> transfer(ledger, accounts)), Thread.State.BLOCKED);
    awaitIn(debit, Thread.State.BLOCKED);
  }

  static void lockBoth(Lock first, Lock second, boolean timed) throws InterruptedException {
    first.lock();
    meet();
    if (timed) second.tryLock(1, TimeUnit.HOURS);
    second.lock();
  }

  /** One thread is an executor's, and the other is a platform thread. */
  static void crossLocks(boolean timed) throws InterruptedException {
    ReentrantReadWriteLock table = new ReentrantReadWriteLock();
    var executor = Executors.newThreadPerTaskExecutor(Thread.ofVirtual().name("debit").factory());
    KEPT.add(executor);
    executor.execute(Support.unchecked(() -> lockBoth(table.readLock(), APPENDER, timed)));
    Thread credit = Thread.ofPlatform().name("credit").daemon().start(Support.unchecked(() -> lockBoth(APPENDER, table.writeLock(), false)));
    Support.await(() -> table.hasQueuedThreads() && APPENDER.hasQueuedThreads());
    awaitIn(credit, Thread.State.WAITING);
  }

  static void refreshSlowly() throws InterruptedException {
    APPENDER.lock();
    Thread.sleep(3_600_000);
  }

  static void queueBehindSleeper(int victims) throws InterruptedException {
    awaitIn(Support.virtual("refresher", Incidents::refreshSlowly), Thread.State.TIMED_WAITING);
    List<Thread> threads = new ArrayList<>();
    for (int count = 0; count < victims; count++) threads.add(Support.virtual("request-" + count, Incidents::append));
    for (Thread thread : threads) awaitIn(thread, Thread.State.WAITING);
    for (String name : List.of("native-1", "native-2"))
      awaitIn(Support.virtual(name, () -> Support.callBack(Incidents::append)), Thread.State.WAITING);
  }

  static void crunch(long milliseconds) {
    for (long end = System.nanoTime() + milliseconds * 1_000_000; System.nanoTime() < end; ) result += end;
  }

  static void spinOnEveryCarrier() throws InterruptedException {
    for (int count = 0; count < 3; count++) {
      Support.virtual("spinner", () -> {
        ARRIVED.incrementAndGet();
        crunch(3_600_000);
      });
    }
    Support.await(() -> ARRIVED.get() >= 2 && result != 0);
  }

  static void compute() throws InterruptedException {
    Support.virtual("polite", () -> {
      for (int count = 0; count < 200; count++) {
        crunch(5);
        Thread.yield();
      }
    }).join();
    Support.virtual("cruncher", () -> crunch(1500)).join();
  }

  /** In steps that are too long for the kernel to read ahead. */
  static void scanIndex(MemorySegment pages) {
    for (long at = 0; at < pages.byteSize(); at += 1 << 20) result += pages.get(ValueLayout.JAVA_BYTE, at);
  }

  /** The first fault is the first thing that a carrier does after the handshake. */
  static void faultInFile(Path path) throws Throwable {
    Files.write(path, new byte[16 << 20], StandardOpenOption.CREATE, StandardOpenOption.SYNC);
    new ProcessBuilder("dd", "if=" + path, "iflag=nocache", "count=0").start().waitFor();
    try (FileChannel file = FileChannel.open(path)) {
      MemorySegment pages = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size(), Arena.global());
      scanIndex(Arena.global().allocate(1));
      Support.handshake("ready");
      Support.virtual("scanner", () -> scanIndex(pages)).join();
    }
  }

  /** The order of two locks keeps changing, under a third, so that reads at different times fit together as a cycle. */
  static void workHealthily() {
    Lock[] locks = {new ReentrantLock(), new ReentrantLock()};
    for (int count = 0; count < 16; count++) {
      int first = count % 2;
      Support.virtual("worker", () -> {
        for (; ; APPENDER.unlock()) {
          APPENDER.lock();
          locks[first].lock();
          Thread.yield();
          locks[1 - first].lock();
          for (Lock lock : locks) lock.unlock();
        }
      });
      Support.virtual("visitor", () -> {
        for (; ; Thread.sleep(1)) {
          locks[first].lock();
          KEPT.clear();
          KEPT.add(new byte[10_000]);
          locks[first].unlock();
        }
      });
    }
  }

  /** A platform thread and a pinned one wait to enter a monitor, and main waits on it. The pinned one is distracted. */
  static void contend() throws Throwable {
    Object ledger = new Ledger();
    Support.Body enter = () -> transfer(ledger, ledger);
    ARRIVED.set(2);
    List<Thread> threads = new ArrayList<>();
    AtomicInteger carrier = new AtomicInteger();
    synchronized (ledger) {
      threads.add(Thread.ofPlatform().name("platform").start(Support.unchecked(enter)));
      threads.add(Support.virtual("pinned", () -> Support.callBack(() -> {
        carrier.set(Support.osThreadId());
        enter.run();
      })));
      for (Thread thread : threads) awaitIn(thread, Thread.State.BLOCKED);
      Thread.sleep(300);
      Support.distract(carrier.get());
      Thread.sleep(300);
      ledger.wait(300);
    }
    for (Thread thread : threads) thread.join();
  }

  /** A pinned thread waits for a monitor whose owner sleeps, unmounted, and then ends. */
  static void waitForSleeper(Object ledger, String owner, String waiter, long milliseconds) throws InterruptedException {
    Thread sleeper = Support.virtual(owner, () -> {
      synchronized (ledger) {
        // After a wait the monitor has its owner's id. Otherwise only the owner knows that it has the lock.
        if (owner.equals("known")) ledger.wait(1);
        ARRIVED.incrementAndGet();
        Support.await(() -> ARRIVED.get() == 0);
        Thread.sleep(milliseconds);
      }
    });
    Support.await(() -> ARRIVED.get() == 1);
    awaitIn(sleeper, Thread.State.TIMED_WAITING);
    Thread pinned = Support.virtual(waiter, () -> Support.callBack(() -> {
      synchronized (ledger) {
        result++;
      }
    }));
    awaitIn(pinned, Thread.State.BLOCKED);
    ARRIVED.set(0);
    pinned.join();
  }

  public static void main(String[] arguments) throws Throwable {
    // Loading classes on a virtual thread makes real pins of its own.
    Support.virtual("rehearsal", () -> Support.callBack(() -> Thread.sleep(1))).join();
    if (!arguments[0].equals("missed-wake-up")) Support.repeatMissedWakeUps();
    switch (arguments[0]) {
      case "missed-wake-up" -> missWakeUp();
      case "stranded" -> strandSuccessor();
      case "yield-storm" -> yieldInStorm();
      case "poll" -> pollNatively();
      case "pipe" -> {
        Support.virtual("reader", () -> readOutput(arguments[1]));
        Support.await(() -> ARRIVED.get() == 1);
      }
      case "monitors" -> crossMonitors();
      case "locks" -> crossLocks(arguments.length > 1);
      case "classes" -> {
        Support.virtual("left", () -> Left.use());
        Support.virtual("right", () -> Right.use());
        Support.await(() -> ARRIVED.get() == 2);
      }
      case "sleeper" -> queueBehindSleeper(Integer.parseInt(arguments[1]));
      case "spin" -> spinOnEveryCarrier();
      case "compute" -> compute();
      case "faults" -> faultInFile(Path.of(arguments[1]));
      case "idle" -> awaitIn(Support.virtual("waiter", new CountDownLatch(1)::await), Thread.State.WAITING);
      case "consumer" -> awaitIn(Support.virtual("consumer", new LinkedBlockingQueue<>()::take), Thread.State.WAITING);
      case "healthy" -> workHealthily();
      case "contend" -> contend();
      case "away" -> {
        waitForSleeper(new Ledger(), "hidden", "first", 100);
        waitForSleeper(new Ledger(), "known", "second", 100);
        waitForSleeper(new Ledger(), "lasting", "third", 2000);
      }
      default -> throw new IllegalArgumentException(arguments[0]);
    }
    if (!List.of("yield-storm", "spin", "healthy").contains(arguments[0])) Support.awaitQuiet();
    Support.handshake("stuck");
  }
}
