package threads;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import stage.Stage;

/** Pairs of programs that differ in the name of one method, which is the argument. A name must not change a verdict. */
final class Renamed {
  private final Queue<String> jobs = new ArrayDeque<>();
  private int free;
  private volatile boolean isOpen;
  private volatile int retries;
  private volatile String last;

  synchronized void obtainSlot() throws InterruptedException {
    while (free == 0) wait();
    free--;
  }

  synchronized void takeSlot() throws InterruptedException {
    while (free == 0) wait();
    free--;
  }

  final class Logging {
    void logRetry() {
      retries++;
    }

    void submitOrder() throws InterruptedException {
      while (!isOpen) {
        logRetry();
        Thread.sleep(100);
      }
      handle("order");
    }
  }

  final class Counting {
    void countRetry() {
      retries++;
    }

    void submitOrder() throws InterruptedException {
      while (!isOpen) {
        countRetry();
        Thread.sleep(100);
      }
      handle("order");
    }
  }

  synchronized String takeJob() throws InterruptedException {
    while (jobs.isEmpty()) wait();
    return jobs.remove();
  }

  synchronized String nextJob() throws InterruptedException {
    while (jobs.isEmpty()) wait();
    return jobs.remove();
  }

  void handle(String job) {
    last = job;
  }

  static List<Thread> start(Thread.State state, Stage.Work work) throws InterruptedException {
    return Stage.awaitState(state, Stage.several(20, Thread.ofPlatform().name("worker-", 0), work));
  }

  public static void main(String[] arguments) throws Exception {
    Renamed shop = new Renamed();
    Stage.ready(switch (arguments[0]) {
      case "obtainSlot" -> start(Thread.State.WAITING, () -> { shop.obtainSlot(); shop.handle("order"); });
      case "takeSlot" -> start(Thread.State.WAITING, () -> { shop.takeSlot(); shop.handle("order"); });
      case "logRetry" -> start(Thread.State.TIMED_WAITING, shop.new Logging()::submitOrder);
      case "countRetry" -> start(Thread.State.TIMED_WAITING, shop.new Counting()::submitOrder);
      case "takeJob" -> start(Thread.State.WAITING, () -> { for (; ; ) shop.handle(shop.takeJob()); });
      case "nextJob" -> start(Thread.State.WAITING, () -> { for (; ; ) shop.handle(shop.nextJob()); });
      default -> throw new IllegalArgumentException(arguments[0]);
    });
  }
}
