package stage;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/** What the Java programs share: starting threads, and saying when they are ready. */
public final class Stage {
  private Stage() {}

  public interface Work {
    void run() throws Exception;
  }

  /** A failure ends the process, so that no dump is taken of a state that was not meant. */
  public static Runnable unchecked(Work work) {
    return () -> {
      try {
        work.run();
      } catch (Exception failure) {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
      }
    };
  }

  public static Thread virtual(String name, Work work) {
    return Thread.ofVirtual().name(name).start(unchecked(work));
  }

  public static Thread platform(String name, Work work) {
    return Thread.ofPlatform().name(name).start(unchecked(work));
  }

  public static List<Thread> several(int count, Thread.Builder kind, Work work) {
    List<Thread> threads = new ArrayList<>();
    while (threads.size() < count) threads.add(kind.start(unchecked(work)));
    return threads;
  }

  public static void await(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) Thread.sleep(10);
  }

  public static void awaitState(Thread.State state, Thread thread) throws InterruptedException {
    await(() -> thread.getState() == state);
  }

  public static List<Thread> awaitState(Thread.State state, List<Thread> threads) throws InterruptedException {
    for (Thread thread : threads) awaitState(state, thread);
    return threads;
  }

  /** Says "stalled" once the count has stood still for two seconds. */
  public static void reportStall(AtomicLong done) throws InterruptedException {
    for (long before = -1; before != done.get(); Thread.sleep(2000)) before = done.get();
    System.out.println("stalled");
    stay();
  }

  /** Says so, and never returns. */
  public static void ready() throws InterruptedException {
    ready(List.of());
  }

  /** The same for a batch program, which waits for its jobs. */
  public static void ready(List<Thread> jobs) throws InterruptedException {
    System.out.println("ready");
    for (Thread job : jobs) job.join();
    stay();
  }

  public static void stay() throws InterruptedException {
    Thread.sleep(Long.MAX_VALUE);
  }

  public static int upstreamPort() {
    return Integer.parseInt(System.getenv("UPSTREAM_PORT"));
  }

  public static String upstream(String path) {
    return "http://127.0.0.1:" + upstreamPort() + path;
  }
}
