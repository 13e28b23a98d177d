import java.util.concurrent.*;

/** Three virtual threads that have waited for 0.2 s of an hour. */
public class Timeouts {
  static void start(String name, Cast.Part part) throws Exception {
    Thread thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, Cast.task(part));
    thread.setName(name);
    Cast.until(() -> Cast.waits(thread));
  }

  public static void main(String[] arguments) throws Exception {
    start("future", () -> new CompletableFuture<>().get(1, TimeUnit.HOURS));
    start("sleep", () -> Thread.sleep(3_600_000));
    start("wait", () -> {
      Object lock = new Object();
      synchronized (lock) {
        lock.wait(3_600_000);
      }
    });
    Thread.sleep(200);
    Cast.ready();
  }
}
