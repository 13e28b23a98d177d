import java.io.IOException;

/** A service that keeps its carriers in the ways that real ones do. Watch it with: sudo pintrace -p PID */
public final class PinningService {
  private static final class Cache {
    // Pins on JDK 21, and so does whoever waits for it.
    synchronized void refresh() {
      pause(120);
    }

    synchronized void get() {}
  }

  private PinningService() {}

  private static void pause(long milliseconds) {
    try {
      Thread.sleep(milliseconds);
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
    }
  }

  // Reading a pipe blocks the carrier on every JDK, and JFR does not see it.
  private static void renderInvoice() {
    try {
      new ProcessBuilder("sleep", "0.05").start().getInputStream().read();
    } catch (IOException failure) {
      throw new IllegalStateException(failure);
    }
  }

  public static void main(String[] arguments) throws InterruptedException {
    Cache cache = new Cache();
    System.out.println("serving as pid " + ProcessHandle.current().pid());
    for (int round = 1; ; round++) {
      Thread.ofVirtual().name("cache-refresher").start(cache::refresh);
      pause(30);
      Thread.ofVirtual().name("search-" + round).start(cache::get).join();
      Thread.ofVirtual().name("invoice-" + round).start(PinningService::renderInvoice).join();
      pause(800);
    }
  }
}
