import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.Selector;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Set;
import java.util.Timer;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Threads that are always found in the same wait, and are no problem: `Calm idle|busy virtual|platform`. The idle
 * ones wait for work, and the busy ones get on between two looks. It prints "stuck" once they do.
 */
final class Calm {
  static final Queue<Thread> CONNECTIONS = new ConcurrentLinkedQueue<>();
  static final Set<Thread> HANDLERS = ConcurrentHashMap.newKeySet();
  static Thread.Builder threads;
  static volatile boolean running = true;
  static volatile Object sink;

  private Calm() {}

  static synchronized void several(String name, Support.Body body) {
    for (int count = 0; count < 4; count++) threads.name(name).start(Support.unchecked(body));
  }

  static void handle(Object job) {
    sink = job;
    if (!HANDLERS.contains(Thread.currentThread())) HANDLERS.add(Thread.currentThread());
  }

  static final class Mailbox {
    private final Queue<String> letters = new ArrayDeque<>();

    synchronized String next() throws InterruptedException {
      while (letters.isEmpty()) wait();
      return letters.remove();
    }
  }

  static void consumers(boolean monitorsPin) {
    BlockingQueue<String> jobs = new LinkedBlockingQueue<>();
    several("consumer", () -> { while (running) handle(jobs.take()); });
    several("timed consumer", () -> { while (running) handle(jobs.poll(20, TimeUnit.MILLISECONDS)); });
    several("one job", jobs::take);
    Semaphore signal = new Semaphore(0);
    several("signalled", () -> {
      while (running) {
        signal.acquire();
        handle("job");
      }
    });
    Queue<String> plain = new ConcurrentLinkedQueue<>();
    several("polling consumer", () -> {
      while (running) {
        while (plain.isEmpty()) Thread.sleep(20);
        handle(plain.remove());
      }
    });
    Mailbox mailbox = new Mailbox();
    if (!monitorsPin) several("reader", () -> { while (running) handle(mailbox.next()); });
  }

  static void timers() {
    CountDownLatch stop = new CountDownLatch(1);
    several("ticker", () -> { while (!stop.await(1, TimeUnit.HOURS)) handle("tick"); });
    several("sleeper", () -> { while (running) Thread.sleep(3_600_000); });
    several("parked", LockSupport::park);
    Executors.newScheduledThreadPool(3).scheduleAtFixedRate(() -> {}, 0, 1, TimeUnit.HOURS);
    sink = new Timer();
    ExecutorService pool = Executors.newFixedThreadPool(4, threads.name("pooled").factory());
    for (int count = 0; count < 4; count++) pool.execute(() -> {});
  }

  /** Each connection gets a thread that answers every byte but a `!`. */
  static int serve() throws IOException {
    ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    several("acceptor", () -> {
      while (running) {
        Socket client = server.accept();
        CONNECTIONS.add(Thread.ofPlatform().name("connection").start(Support.unchecked(() -> answer(client))));
      }
    });
    return server.getLocalPort();
  }

  static void answer(Socket client) throws IOException, InterruptedException {
    for (int asked = 0; (asked = client.getInputStream().read()) >= 0; Thread.sleep(25)) {
      if (asked != '!') client.getOutputStream().write(asked);
    }
  }

  static void subscribe(int port, char greeting) throws IOException {
    Socket feed = new Socket(InetAddress.getLoopbackAddress(), port);
    feed.getOutputStream().write(greeting);
    BufferedReader lines = new BufferedReader(new InputStreamReader(feed.getInputStream()));
    for (String line = lines.readLine(); line != null; line = lines.readLine()) handle(line);
  }

  static void idle(boolean isVirtual) throws IOException, InterruptedException {
    consumers(isVirtual && Runtime.version().feature() < 24);
    timers();
    int port = serve();
    several("subscriber", () -> subscribe(port, '!'));
    several("greeted subscriber", () -> subscribe(port, 'x'));
    Thread selector = Thread.ofPlatform().name("selector").start(Support.unchecked(() -> Selector.open().select()));
    several("joiner", selector::join);
    // A thread that waits for a socket counts as runnable.
    Support.awaitQuiet(() -> CONNECTIONS.stream().filter(one -> one.getState() == Thread.State.RUNNABLE).count() == 8);
  }

  static int ask(Socket peer) throws IOException {
    peer.getOutputStream().write('?');
    return peer.getInputStream().read();
  }

  static void busy() throws IOException, InterruptedException {
    int port = serve();
    several("client", () -> {
      Socket peer = new Socket(InetAddress.getLoopbackAddress(), port);
      while (running) handle(ask(peer));
    });
    several("future", () -> {
      while (running) handle(new CompletableFuture<String>().completeOnTimeout("late", 25, TimeUnit.MILLISECONDS).join());
    });
    several("timed future", () -> {
      while (running) handle(new CompletableFuture<String>().completeOnTimeout("late", 25, TimeUnit.MILLISECONDS).get(9, TimeUnit.HOURS));
    });
    BlockingQueue<String> outbox = new ArrayBlockingQueue<>(1);
    several("producer", () -> { while (running) outbox.put("message"); });
    CyclicBarrier round = new CyclicBarrier(5);
    several("player", () -> { while (running) round.await(); });
    Thread.ofPlatform().name("pacer").start(Support.unchecked(() -> {
      for (; running; Thread.sleep(10)) {
        String message = outbox.take();
        round.await();
        handle(message);
      }
    }));
    Support.await(() -> HANDLERS.size() == 13); // the clients, both kinds of futures, and the pacer
  }

  public static void main(String[] arguments) throws Throwable {
    boolean isVirtual = arguments[1].equals("virtual");
    threads = isVirtual ? Thread.ofVirtual() : Thread.ofPlatform();
    if (arguments[0].equals("idle")) {
      idle(isVirtual);
    } else {
      busy();
    }
    Support.handshake("stuck");
    Runtime.getRuntime().halt(0);
  }
}
