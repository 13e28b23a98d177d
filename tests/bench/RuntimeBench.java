import java.util.Locale;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/** The rows of harness.hpp, on virtual threads. The row `lock` is the hand-off with a ReentrantLock. */
public final class RuntimeBench {
  private static final int OPERATIONS = 128_000;
  private static final int YIELDERS = 64;
  private static final int BATCH = 1000;

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();
  private int turn;

  private interface Body {
    void run(int index) throws InterruptedException;
  }

  private static void runTogether(int count, Body body) throws InterruptedException {
    Thread[] threads = new Thread[count];
    for (int index = 0; index < count; index++) {
      int own = index;
      threads[index] = Thread.startVirtualThread(() -> {
        try {
          body.run(own);
        } catch (InterruptedException unexpected) {
          throw new IllegalStateException(unexpected);
        }
      });
    }
    for (Thread thread : threads) thread.join();
  }

  private synchronized void takeTurnWithMonitor(int player) throws InterruptedException {
    while (turn != player) wait();
    turn = 1 - player;
    notify();
  }

  private void takeTurnWithLock(int player) throws InterruptedException {
    lock.lock();
    try {
      while (turn != player) changed.await();
      turn = 1 - player;
      changed.signal();
    } finally {
      lock.unlock();
    }
  }

  private static void repeat(int times, Body body) throws InterruptedException {
    for (int count = 0; count < times; count++) body.run(count);
  }

  private void run(String row) throws InterruptedException {
    switch (row) {
      case "yield" -> runTogether(YIELDERS, index -> repeat(OPERATIONS / YIELDERS, count -> Thread.yield()));
      case "serial" -> repeat(OPERATIONS, count -> runTogether(1, index -> {}));
      case "batch" -> repeat(OPERATIONS / BATCH, count -> runTogether(BATCH, index -> {}));
      case "lock" -> runTogether(2, player -> repeat(OPERATIONS / 2, count -> takeTurnWithLock(player)));
      default -> runTogether(2, player -> repeat(OPERATIONS / 2, count -> takeTurnWithMonitor(player)));
    }
  }

  public static void main(String[] arguments) throws InterruptedException {
    System.setProperty("jdk.virtualThreadScheduler.parallelism", arguments[1]);
    RuntimeBench bench = new RuntimeBench();
    runTogether(1, only -> {
      for (int sample = -4; sample < 5; sample++) { // the JIT compiler needs a longer warm-up
        long start = System.nanoTime();
        bench.run(arguments[0]);
        double each = (double) (System.nanoTime() - start) / OPERATIONS;
        if (sample >= 0) System.out.printf(Locale.ROOT, "%.1f%n", each);
      }
    });
  }
}
