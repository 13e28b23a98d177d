import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;

/** Hangs in the shapes that public bug reports describe: `Reported NAME`. It prints "stuck" once it hangs. */
final class Reported {
  private Reported() {}

  static final class Delivery {
    private boolean done;

    synchronized void confirm() {
      done = true;
      notifyAll();
    }

    synchronized Delivery sync() throws InterruptedException {
      while (!done) wait();
      return this;
    }
  }

  static void sendAndWait(int entry) throws InterruptedException {
    Delivery delivery = new Delivery();
    if (entry < 10) delivery.confirm();
    delivery.sync();
  }

  /** apache/bookkeeper 3582: every reader waits for a response to be written to a client that has stopped reading. */
  static void unconfirmedWrites() {
    ExecutorService readers = Executors.newFixedThreadPool(4);
    for (int count = 0; count < 100; count++) {
      int entry = count;
      readers.execute(Support.unchecked(() -> sendAndWait(entry)));
    }
  }

  static void admitRead(Semaphore reads, ExecutorService loop) {
    if (!reads.tryAcquire()) reads.acquireUninterruptibly();
    loop.execute(reads::release);
  }

  /** apache/bookkeeper 4730: an event loop waits for a permit that only its own later tasks give back. */
  static void loopAwaitsItself() {
    ExecutorService loop = Executors.newSingleThreadExecutor();
    Semaphore reads = new Semaphore(8);
    loop.execute(() -> {
      for (int count = 0; count < 20; count++) loop.execute(() -> admitRead(reads, loop));
    });
  }

  static byte[] askNode(int port, String path) throws IOException {
    try (InputStream body = URI.create("http://127.0.0.1:" + port + path).toURL().openStream()) {
      return body.readAllBytes();
    }
  }

  /** Graylog2/graylog2-server 2966: every thread of a REST server waits for a request to that same server. */
  static void serverCallsItself() throws IOException, InterruptedException {
    AtomicInteger asking = new AtomicInteger();
    HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    int port = server.getAddress().getPort();
    server.setExecutor(Executors.newFixedThreadPool(4));
    server.createContext("/", exchange -> {
      byte[] body = new byte[1];
      if (exchange.getRequestURI().getPath().equals("/cluster")) {
        asking.incrementAndGet();
        body = askNode(port, "/node");
        asking.decrementAndGet();
      }
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
      exchange.close();
    });
    server.start();
    for (int count = 0; count < 8; count++) Support.virtual("browser", () -> { for (; ; ) askNode(port, "/cluster"); });
    Support.awaitQuiet(() -> asking.get() == 4);
  }

  static final Object FLUSHING = new Object();

  static void flushPeriodically(BlockingQueue<String> events) throws InterruptedException {
    for (; ; Thread.sleep(5)) {
      synchronized (FLUSHING) {
        for (int count = 0; count < 30; count++) events.put("flush");
      }
    }
  }

  static void filter(BlockingQueue<String> events) throws InterruptedException {
    for (; ; Thread.sleep(2)) {
      if (events.take().equals("flush")) {
        synchronized (FLUSHING) {
          FLUSHING.notifyAll();
        }
      }
    }
  }

  /** elastic/logstash 3361: a flusher holds a lock while it puts into a full queue, whose consumer needs that lock. */
  static void flusherAndFullQueue() throws InterruptedException {
    BlockingQueue<String> events = new ArrayBlockingQueue<>(20);
    Thread.ofPlatform().name("input").start(Support.unchecked(() -> { for (; ; ) events.put("line"); }));
    Thread flusher = Thread.ofPlatform().name("flusher").start(Support.unchecked(() -> flushPeriodically(events)));
    Thread filter = Thread.ofPlatform().name("filter").start(Support.unchecked(() -> filter(events)));
    Support.awaitQuiet(() -> flusher.getState() == Thread.State.WAITING && filter.getState() == Thread.State.BLOCKED);
  }

  static byte[] runTool() throws IOException, InterruptedException {
    Process tool = new ProcessBuilder("head", "-c", "1000000", "/dev/zero").start();
    tool.waitFor();
    return tool.getInputStream().readAllBytes();
  }

  /** olivergondza/dumpling 39: threads wait for a child to end before they read the output that fills its pipe. */
  static void childWithFullPipe() {
    for (int count = 0; count < 3; count++) Thread.ofPlatform().name("job").start(Support.unchecked(Reported::runTool));
  }

  public static void main(String[] arguments) throws Throwable {
    switch (arguments[0]) {
      case "unconfirmed-writes" -> unconfirmedWrites();
      case "loop-awaits-itself" -> loopAwaitsItself();
      case "server-calls-itself" -> serverCallsItself();
      case "flusher" -> flusherAndFullQueue();
      default -> childWithFullPipe();
    }
    Support.awaitQuiet();
    Support.handshake("stuck");
    Runtime.getRuntime().halt(0);
  }
}
