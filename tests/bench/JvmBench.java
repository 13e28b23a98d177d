import com.sun.net.httpserver.HttpServer;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;

/** The workloads of scripts/bench/jvm.sh, for JDK 21. */
final class JvmBench {
  private JvmBench() {}

  private static void pin(int milliseconds) throws InterruptedException {
    synchronized (Thread.currentThread()) {
      Thread.sleep(milliseconds);
    }
  }

  /** Every hundredth request pins for 25 ms. */
  private static void serve() throws Throwable {
    HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 1024);
    AtomicLong requests = new AtomicLong();
    server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
    server.createContext("/", exchange -> {
      if (requests.incrementAndGet() % 100 == 0) Support.unchecked(() -> pin(25)).run();
      exchange.sendResponseHeaders(204, -1);
      exchange.close();
    });
    server.start();
    System.out.println("listening on http://127.0.0.1:" + server.getAddress().getPort());
  }

  /** Prints the nanoseconds of CPU time for each short pin, and the pins per second. */
  private static void loop(int pins) throws Throwable {
    for (int round = 0; round < 2; round++) {
      var threads = ManagementFactory.getThreadMXBean();
      long start = System.nanoTime();
      long used = Arrays.stream(threads.getAllThreadIds()).map(threads::getThreadCpuTime).sum();
      Support.virtual("looper", () -> {
        for (int count = 0; count < pins; count++) Support.block(1);
      }).join();
      used = Arrays.stream(threads.getAllThreadIds()).map(threads::getThreadCpuTime).sum() - used;
      if (round > 0) System.out.println(used / pins + " " + pins * 1_000_000_000L / (System.nanoTime() - start));
    }
  }

  public static void main(String[] arguments) throws Throwable {
    switch (arguments[0]) {
      case "serve" -> serve();
      case "loop" -> loop(20_000);
      default -> Support.underJfr(() -> {
        for (int count = 0; count <= 50; count++) Support.virtual(count == 0 ? "rehearsal" : "pin-" + count, () -> pin(25)).join();
      });
    }
  }
}
