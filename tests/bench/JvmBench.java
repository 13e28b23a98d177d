import com.sun.net.httpserver.HttpServer;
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

  /** Prints the short pins per second that so many threads manage, each on a carrier of its own. */
  private static void loop(int threads) throws Throwable {
    int pins = 20_000;
    System.setProperty("jdk.virtualThreadScheduler.parallelism", String.valueOf(threads));
    double best = 0;
    for (int round = 0; round < 4; round++) {
      long start = System.nanoTime();
      Thread[] loopers = new Thread[threads];
      Arrays.setAll(loopers, index -> Support.virtual("looper", () -> {
        for (int count = 0; count < pins / threads; count++) Support.block(1);
      }));
      for (Thread looper : loopers) looper.join();
      best = Math.max(best, pins * 1e9 / (System.nanoTime() - start));
    }
    System.out.println(Math.round(best));
  }

  public static void main(String[] arguments) throws Throwable {
    switch (arguments[0]) {
      case "serve" -> serve();
      case "loop" -> loop(Integer.parseInt(arguments[1]));
      default -> Support.underJfr(() -> {
        for (int count = 0; count <= 50; count++) Support.virtual(count == 0 ? "rehearsal" : "pin-" + count, () -> pin(25)).join();
      });
    }
  }
}
