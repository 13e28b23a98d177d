package reports;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Main waits on a latch for each round of jobs. The job that the argument numbers throws before it counts down. */
final class IndexRounds {
  static final ExecutorService pool = Executors.newFixedThreadPool(4);

  private IndexRounds() {}

  static Void index(boolean isBroken, CountDownLatch done) throws InterruptedException {
    Thread.sleep(400);
    if (isBroken) throw new IllegalStateException("a repository cannot be read");
    done.countDown();
    return null;
  }

  static void indexAll(int broken) throws InterruptedException {
    CountDownLatch done = new CountDownLatch(4);
    for (int job = 1; job <= 4; job++) {
      boolean isBroken = job == broken;
      pool.submit(() -> index(isBroken, done));
    }
    done.await();
  }

  public static void main(String[] arguments) throws InterruptedException {
    System.out.println("ready");
    while (true) indexAll(Integer.parseInt(arguments[0]));
  }
}
